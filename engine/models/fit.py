"""A request to train a model, and its outcome. Both are plain values, so any process can carry the request out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from simjury.engine.models.correlation import ErrorCorrelation
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.models.stack import Stack
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Input, Output

# From (points, inputs) in the unit cube, the furthest member's relative distance from the mean, as (points, outputs).
Disagreement = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class FitResult:
    model: Surrogate  # with no claim yet
    queries: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # new points, the most telling first
    disagreement: np.ndarray = field(default_factory=lambda: np.empty(0))  # the greatest that was found, by output


class QuerySelector(Protocol):
    """Chooses where to simulate next. It is called where the committee was trained, which may be on a GPU."""

    def select_queries(
        self,
        stage: "Fit",
        model: Surrogate,
        disagreement: Disagreement,
        correlation: ErrorCorrelation,
        rng: np.random.Generator,
    ) -> FitResult: ...


@dataclass(frozen=True, eq=False)
class Fit:
    """Train a committee from some columns to others.

    Without `weight`, the rows are exact and errors are relative. With it, the rows may be noisy and `y` may hold NaN,
    the weighted absolute errors are minimised, and the inputs' ranges only scale them.
    """

    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    x: np.ndarray  # (rows, inputs)
    y: np.ndarray  # (rows, outputs)
    committee: CommitteeSettings
    seed: tuple[int, ...]
    stack: Stack | None = None  # a lower fidelity, whose predictions are further inputs
    weight: np.ndarray | None = None  # (rows, outputs)
    selector: QuerySelector | None = None  # without one, the result has no queries
    scores: tuple[np.ndarray, ...] = ()  # of the kinds of member in earlier rounds, as `weigh_kinds` takes them
