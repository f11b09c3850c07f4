"""A whole config, as values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from simjury.engine.execute.files import freeze
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.models.stack import Feature
from simjury.engine.problem import ProblemSpec
from simjury.engine.space.variables import Input, Output

FEWEST_CHECKS = 8
_LARGEST_POOL = 4_000_000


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
    rule: str = "default"  # the name of a module in `active/rules/`
    grid: tuple[int, ...] | None = None  # for the paper's rule: intervals along each input of the first design
    pool: tuple[int, ...] | None = None  # and of the grid in which it looks for queries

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
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise ValueError(f"{name} must lie between {low} and {high:,}, not {value}")
        if self.initial is not None and self.initial > self.budget - FEWEST_CHECKS:
            raise ValueError(f"initial must leave {FEWEST_CHECKS} of the budget, {self.budget}, to check the model")
        for name, most in (("grid", self.budget - FEWEST_CHECKS), ("pool", _LARGEST_POOL)):
            intervals = getattr(self, name)
            if (intervals is None) == (self.rule == "paper"):
                raise ValueError(
                    f'rule = "paper" needs {name}, a list of intervals for each input; no other rule takes it'
                )
            if intervals is not None and (min(intervals, default=0) < 1 or math.prod(n + 1 for n in intervals) > most):
                raise ValueError(f"{name} needs at least one interval for each input, and at most {most:,} points")
        if self.pool and math.prod(n + 1 for n in self.pool) < self.budget:
            raise ValueError(f"pool must have at least as many points as the budget, {self.budget}")
        if self.rule == "paper" and (self.initial or self.lag or self.order != "repeatable"):
            raise ValueError(
                'rule = "paper" starts from its grid and waits for every result; remove initial, lag and order'
            )


@dataclass(frozen=True)
class Fidelity:
    """A cheaper problem, and what the next dearer one takes from its model."""

    config: "Config"
    features: Mapping[str, Feature]


@dataclass(frozen=True)
class Config:
    problem: ProblemSpec
    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    campaign: CampaignSettings = field(default_factory=CampaignSettings)
    committee: CommitteeSettings = field(default_factory=CommitteeSettings)
    path: Path = Path("config.toml")
    fidelities: Mapping[str, Fidelity] = field(default_factory=dict)  # from cheap to dear; `problem` is the dearest

    @property
    def levels(self) -> dict[str, "Config"]:
        """From cheap to dear. The last is this config, which has no name."""
        return {name: fidelity.config for name, fidelity in self.fidelities.items()} | {"": self}

    @property
    def learnt(self) -> dict[str, Output]:
        """The scalar outputs."""
        return {name: output for name, output in self.outputs.items() if not output.shape}

    def freeze(self) -> FrozenProblem:
        """Read the problem's files, once for the whole run."""
        return FrozenProblem(self.problem, self.inputs, self.outputs, freeze(self.problem, self.path))
