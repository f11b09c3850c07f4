"""An inverse campaign's config, as values. The names and order of the fields are stored in models and hashed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from annotated_types import Interval, Len

from simjury.engine.models.settings import CommitteeSettings

# Errors of measurement. Each mode is one normal variable, with the standard deviation by which it moves each feature.
Modes = Mapping[str, Mapping[str, float]]

# The names of a campaign's tables begin with these.
LOW_FIDELITY = "cheap"
HIGH_FIDELITY = "dear"

_WEIGHT_LIMIT = 1e6


@dataclass(frozen=True)
class InverseColumn:
    """A feature or a target. Errors of a log-scaled one are relative."""

    scale: Literal["linear", "log"] = "linear"
    proportional: bool = False  # all such columns scale together, so only their ratios are learnt
    family: str = ""  # for a target that has a meaning in only one family
    weight: float = 1.0  # of a target's error in training

    def __post_init__(self) -> None:
        if self.proportional and self.scale != "log":
            raise ValueError('proportional needs scale = "log"')
        if not 0 < self.weight < _WEIGHT_LIMIT:  # checked here, since model files are read without pydantic
            raise ValueError(f"weight must be positive, not {self.weight:g}")


@dataclass(frozen=True)
class InverseSettings:
    """The `[inverse]` table.

    Attributes:
        cheap_simulations: How many low-fidelity simulations to run.
        simulations: How many high-fidelity simulations to run at the first variant.
        further_simulations: How many high-fidelity simulations to run at each other variant.
        variants: Sets of values for the inputs that are neither known nor sought, such as friction.
        lift: Whether to learn the discrepancy between the fidelities, and train on the corrected low-fidelity rows too.
        seed: Starts the designs, the noise and the networks.
    """

    cheap_simulations: Annotated[int, Interval(le=10**6)] = 4000
    simulations: Annotated[int, Interval(ge=20)] = 200
    further_simulations: Annotated[int, Interval(ge=5)] = 50
    variants: Annotated[tuple[dict[str, float], ...], Len(1, 64)] = ({},)
    lift: bool = True
    seed: Annotated[int, Interval(ge=0, le=2**63 - 1)] = 0

    def __post_init__(self) -> None:
        if any(variant.keys() != self.variants[0].keys() for variant in self.variants):
            raise ValueError("all variants must have the same keys")
        for name in self.variants[0]:
            if len({variant[name] for variant in self.variants}) == 1:
                raise ValueError(f"{name} is the same in all variants; set it in [problem]")
        if self.cheap_simulations < sum(self.counts):
            raise ValueError(
                f"cheap_simulations must be at least {sum(self.counts):,}, since each high-fidelity simulation "
                "repeats a low-fidelity one"
            )

    @property
    def counts(self) -> list[int]:
        """The number of high-fidelity simulations at each variant."""
        return [self.simulations] + [self.further_simulations] * (len(self.variants) - 1)


@dataclass(frozen=True)
class InverseSpec:
    """All that training needs, beside the rows. A model keeps it, so that it can be calibrated."""

    features: Mapping[str, InverseColumn]
    targets: Mapping[str, InverseColumn]
    inverse: InverseSettings = field(default_factory=InverseSettings)
    committee: CommitteeSettings = field(default_factory=CommitteeSettings)
    noise: Modes = field(default_factory=dict)  # drawn anew for each measurement
    scatter: Modes = field(default_factory=dict)  # drawn once for each specimen
    bias: Modes = field(default_factory=dict)  # drawn once for each laboratory; calibration removes it
