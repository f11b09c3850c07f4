"""An inverse campaign's config, as values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from simjury.engine.models.settings import CommitteeSettings

Modes = Mapping[str, Mapping[str, float]]  # each is one normal variable, and the features that it moves
LOW_FIDELITY = "cheap"
HIGH_FIDELITY = "dear"
_MOST_VARIANTS = 64


@dataclass(frozen=True)
class InverseColumn:
    """A feature or a target. Errors of a log-scaled one are relative."""

    scale: Literal["linear", "log"] = "linear"
    proportional: bool = False  # to all the others that are, so that only ratios are learnt
    family: str = ""  # a target that has a meaning in only one
    weight: float = 1.0  # of a target's error

    def __post_init__(self) -> None:
        if self.proportional and self.scale != "log":
            raise ValueError('proportional needs scale = "log"')
        if not 0 < self.weight < 1e6:
            raise ValueError(f"weight must be positive, not {self.weight:g}")


@dataclass(frozen=True)
class InverseSettings:
    cheap_simulations: int = 4000
    simulations: int = 200  # of the dear problem, at the first variant
    further_simulations: int = 50  # at each other variant
    variants: tuple[dict[str, float], ...] = ({},)  # values of the inputs that are not known and not sought
    lift: bool = True  # carry the cheap rows over to the dear problem, and train on those too
    seed: int = 0

    def __post_init__(self) -> None:
        if not 1 <= len(self.variants) <= _MOST_VARIANTS:
            raise ValueError(f"variants must list between 1 and {_MOST_VARIANTS} tables")
        if any(variant.keys() != self.variants[0].keys() for variant in self.variants):
            raise ValueError("all variants must have the same keys")
        for name in self.variants[0]:
            if len({variant[name] for variant in self.variants}) == 1:
                raise ValueError(f"{name} is the same in all variants; set it in [problem]")
        if self.simulations < 20 or self.further_simulations < 5:
            raise ValueError("simulations must be at least 20, and further_simulations 5")
        if not sum(self.counts) <= self.cheap_simulations <= 10**6:
            raise ValueError(
                f"cheap_simulations must lie between {sum(self.counts):,}, since each dear one repeats a cheap one, "
                "and 1,000,000"
            )
        if not 0 <= self.seed < 2**63:
            raise ValueError("seed must not be negative")

    @property
    def counts(self) -> list[int]:
        """Of dear simulations, for each variant."""
        return [self.simulations] + [self.further_simulations] * (len(self.variants) - 1)


@dataclass(frozen=True)
class InverseSpec:
    """All that training needs, beside the rows. A model keeps it, so that it can be calibrated."""

    features: Mapping[str, InverseColumn]
    targets: Mapping[str, InverseColumn]
    inverse: InverseSettings = field(default_factory=InverseSettings)
    committee: CommitteeSettings = field(default_factory=CommitteeSettings)
    noise: Modes = field(default_factory=dict)  # drawn anew for each measurement
    scatter: Modes = field(default_factory=dict)  # for each specimen
    bias: Modes = field(default_factory=dict)  # for each laboratory; calibration removes it
