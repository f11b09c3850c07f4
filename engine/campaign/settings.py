"""A whole config, as values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from simjury.engine.committee.settings import CommitteeSettings
from simjury.engine.problem import ProblemSpec
from simjury.engine.solver.files import freeze
from simjury.engine.solver.setup import Setup
from simjury.engine.variables import Input, Output

FEWEST_CHECKS = 8


@dataclass(frozen=True)
class CampaignSettings:
    tolerance: float | None = None  # without one, the whole budget is spent
    budget: int = 400  # every simulation counts, those for assessment too
    seed: int = 0
    initial: int | None = None  # this, `batch` and `lag` follow the number of inputs and results unless given
    batch: int | None = None
    lag: int | None = None  # rows that may still be running when the committee starts to train
    order: Literal["repeatable", "arrival"] = "repeatable"
    checks: int = 32  # unseen simulations behind a final claim

    def __post_init__(self) -> None:
        if self.tolerance is not None and not 0 < self.tolerance < 1:
            raise ValueError(f"tolerance is a fraction between 0 and 1 (0.01 is 1%), not {self.tolerance:g}")
        for name, low, high in (
            ("budget", FEWEST_CHECKS + 2, 10**6),
            ("seed", 0, 2**63 - 1),
            ("initial", 2, 10**6),
            ("batch", 1, 10**4),
            ("lag", 0, 10**4),
            ("checks", FEWEST_CHECKS, 10**4),
        ):
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise ValueError(f"{name} must lie between {low} and {high:,}, not {value}")
        if self.initial is not None and self.initial > self.budget - FEWEST_CHECKS:
            raise ValueError(f"initial must leave {FEWEST_CHECKS} of the budget, {self.budget}, to check the model")


@dataclass(frozen=True)
class Config:
    problem: ProblemSpec
    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    campaign: CampaignSettings = field(default_factory=CampaignSettings)
    committee: CommitteeSettings = field(default_factory=CommitteeSettings)
    path: Path = Path("config.toml")

    @property
    def learnt(self) -> dict[str, Output]:
        """The scalar outputs."""
        return {name: output for name, output in self.outputs.items() if not output.shape}

    def freeze(self) -> Setup:
        """Read the problem's files, once for the whole run."""
        return Setup(self.problem, self.inputs, self.outputs, freeze(self.problem, self.path))
