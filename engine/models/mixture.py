"""A trained jury: several kinds of member, and the weight that each has in each output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from simjury.engine.models.base_ensemble import BaseEnsemble
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.formulas import Array
from simjury.engine.space.variables import relative_error

_SHARPNESS = 4  # a kind's weight goes as its error to minus this power
_FADING = 0.5  # of a test's say, for each later one
_LEAST_WEIGHT = 0.03  # a kind below this gets none, so that it cannot spoil the mean where it goes wild
_ERROR_RANGE = (1e-14, 1e6)  # within which errors are told apart


@dataclass(frozen=True, eq=False)
class Mixture:
    """It predicts as an ensemble of one kind does. A kind with no weight is kept, since each round tests them all."""

    kinds: tuple[BaseEnsemble, ...]  # any networks come first
    weights: np.ndarray  # (kinds, outputs); each column adds up to 1

    def __len__(self) -> int:
        return sum(len(kind) for kind, _ in self.weighted)

    @property
    def weighted(self) -> list[tuple[BaseEnsemble, np.ndarray]]:
        """The kinds that have any weight, each with its weights."""
        return [(kind, weight) for kind, weight in zip(self.kinds, self.weights, strict=True) if weight.any()]

    @property
    def work(self) -> int:
        return sum(kind.work for kind, _ in self.weighted)

    def first(self, count: int) -> Self:
        return replace(self, kinds=tuple(kind.first(count) for kind in self.kinds))

    def mean(self, unit: np.ndarray) -> np.ndarray:
        """The weighted mean (points, outputs) at points of the unit cube (points, inputs)."""
        return np.asarray(sum(weight * kind.mean(unit) for kind, weight in self.weighted))

    def trace_mean(self, unit: Array, xp: Any) -> Array:
        """`mean` for an export's tracer, with points as columns."""
        return sum(weight[:, None] * kind.trace_mean(unit, xp) for kind, weight in self.weighted)

    def has_shape(self, inputs: int, outputs: int) -> bool:
        if self.weights.shape != (len(self.kinds), outputs) or not np.allclose(self.weights.sum(axis=0), 1):
            return False
        return all(kind.has_shape(inputs, outputs) for kind in self.kinds)


def network_weight(ensemble: BaseEnsemble | Mixture) -> np.ndarray:
    """The weight that networks have in each output. For members of one kind it is one number, 1 or 0."""
    if not isinstance(ensemble, Mixture):
        return np.array(float(isinstance(ensemble, Ensemble)))
    is_network = [isinstance(kind, Ensemble) for kind in ensemble.kinds]
    return np.asarray(ensemble.weights[is_network].sum(axis=0))


def score_kinds(kinds: Sequence[BaseEnsemble], unit: np.ndarray, y: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The logarithm of each kind's root-mean-square error at rows that it has not seen, as (kinds, outputs)."""
    with np.errstate(over="ignore", invalid="ignore"):
        errors = np.array([relative_error(kind.mean(unit), y, floor) for kind in kinds])
        typical = np.sqrt(np.mean(errors**2, axis=1))
    return np.log(np.nan_to_num(typical, nan=np.inf).clip(*_ERROR_RANGE))


def weigh_kinds(scores: Sequence[np.ndarray], eligible: np.ndarray) -> np.ndarray:
    """A jury's weights, from the results of `score_kinds` in earlier rounds, the latest first."""
    score = np.average(scores, axis=0, weights=_FADING ** np.arange(len(scores)))
    score = np.where(eligible, score, np.inf)
    weights = np.exp(-_SHARPNESS * (score - score.min(axis=0)))
    weights[weights < _LEAST_WEIGHT * weights.sum(axis=0)] = 0
    return np.asarray(weights / weights.sum(axis=0))
