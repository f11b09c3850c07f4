"""A whole config, as values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Interval

from simjury.engine.execute.freezing import freeze
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.models.stack import Feature
from simjury.engine.problem import ProblemSpec
from simjury.engine.space.variables import Input, Output

FEWEST_CHECKS = 8
MISS_PROBABILITY = 0.05  # that the uniform points all miss a part of the box as large as the stated unseen share
_LARGEST_POOL = 4_000_000


@dataclass(frozen=True)
class CampaignSettings:
    """The `[campaign]` table. `initial`, `batch` and `lag` follow the number of inputs and results unless given.

    Attributes:
        tolerance: The worst relative error to reach. Without one, the whole budget is spent.
        budget: The most simulations to run, including those that check the model.
        seed: Starts the design and the committees.
        initial: The size of the first, space-filling design.
        batch: How many points each model proposes.
        lag: How many rows may still be running when the committee starts to train.
        order: Whether a model waits for fixed rows, so that the campaign repeats, or takes results as they arrive.
        checks: How many unseen simulations stand behind a final claim.
        unseen: The largest share of the box that may have gone unseen when the campaign ends.
        rule: The name of a module in `active/rules/`.
        grid: For the paper's rule, the intervals along each input of the first design.
        pool: For the paper's rule, the intervals along each input of the grid in which it looks for queries.
    """

    tolerance: float | None = None
    budget: Annotated[int, Interval(ge=FEWEST_CHECKS + 2, le=10**6)] = 400
    seed: Annotated[int, Interval(ge=0, le=2**63 - 1)] = 0
    initial: Annotated[int, Interval(ge=2, le=10**6)] | None = None
    batch: Annotated[int, Interval(ge=1, le=10**4)] | None = None
    lag: Annotated[int, Interval(ge=0, le=10**4)] | None = None
    order: Literal["repeatable", "arrival"] = "repeatable"
    checks: Annotated[int, Interval(ge=FEWEST_CHECKS, le=10**4)] = 16
    unseen: Annotated[float, Interval(gt=0, lt=1)] | None = None
    rule: str = "default"
    grid: tuple[int, ...] | None = None
    pool: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if self.tolerance is not None and not 0 < self.tolerance < 1:
            raise ValueError(f"tolerance is a fraction between 0 and 1 (0.01 is 1%), not {self.tolerance:g}")
        most_initial = self.budget - FEWEST_CHECKS
        if self.initial is not None and self.initial > most_initial:
            raise ValueError(f"initial must leave {FEWEST_CHECKS} of the budget, {self.budget}, to check the model")
        if 2 * self.uniform_points > self.budget:
            raise ValueError(
                f"unseen = {self.unseen:g} takes {self.uniform_points:,} space-filling simulations; "
                f"raise the budget to at least {2 * self.uniform_points:,}"
            )
        self._check_grid("grid", self.grid, most_initial)
        self._check_grid("pool", self.pool, _LARGEST_POOL)
        if self.pool and _count_points(self.pool) < self.budget:
            raise ValueError(f"pool must have at least as many points as the budget, {self.budget}")
        if self.rule == "paper" and (self.initial or self.lag or self.unseen or self.order != "repeatable"):
            raise ValueError(
                'rule = "paper" starts from its grid and waits for every result; remove initial, lag, unseen and order'
            )

    @property
    def uniform_points(self) -> int:
        """How many uniform points leave no more than the share `unseen`."""
        if self.unseen is None:
            return 0
        return math.ceil(math.log(MISS_PROBABILITY) / math.log1p(-self.unseen))

    def _check_grid(self, name: str, intervals: tuple[int, ...] | None, most_points: int) -> None:
        is_needed = self.rule == "paper"
        is_given = intervals is not None
        if is_given != is_needed:
            raise ValueError(f'rule = "paper" needs {name}, a list of intervals for each input; no other rule takes it')
        if intervals is None:
            return
        if min(intervals, default=0) < 1 or _count_points(intervals) > most_points:
            raise ValueError(f"{name} needs at least one interval for each input, and at most {most_points:,} points")


def _count_points(intervals: tuple[int, ...]) -> int:
    """The number of points in a grid with so many intervals along each input."""
    return math.prod(count + 1 for count in intervals)


@dataclass(frozen=True)
class Fidelity:
    """A lower-fidelity problem, and the features that the next higher fidelity takes from its model."""

    config: "Config"
    features: Mapping[str, Feature]


@dataclass(frozen=True)
class Config:
    """A forward campaign. `problem` is its highest fidelity, and `fidelities` holds any others, the lowest first."""

    problem: ProblemSpec
    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    campaign: CampaignSettings = field(default_factory=CampaignSettings)
    committee: CommitteeSettings = field(default_factory=CommitteeSettings)
    path: Path = Path("config.toml")
    fidelities: Mapping[str, Fidelity] = field(default_factory=dict)

    @property
    def levels(self) -> dict[str, "Config"]:
        """The config of each fidelity, the lowest first. The last is this config, under an empty name."""
        return {name: fidelity.config for name, fidelity in self.fidelities.items()} | {"": self}

    @property
    def learnt(self) -> dict[str, Output]:
        """The outputs that the model learns, which are the scalar ones."""
        return {name: output for name, output in self.outputs.items() if not output.shape}

    def freeze(self) -> FrozenProblem:
        """Read the problem's files, once for the whole run."""
        return FrozenProblem(self.problem, self.inputs, self.outputs, freeze(self.problem, self.path))
