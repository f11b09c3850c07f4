"""The interface of the part that trains a committee, and how a config's `committee.trainer` chooses one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from simjury.engine.models import members
from simjury.engine.models.base_ensemble import BaseEnsemble
from simjury.engine.models.correlation import ErrorCorrelation
from simjury.engine.models.mixture import Mixture
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.plugins import load_plugin

_PREDICTIONS_AT_ONCE = 2**16  # members x points


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The rows that a committee learns.

    Without `weight`, the rows are exact and the errors to minimise are relative. With it, the rows may be noisy, `y` is
    NaN where it is not known, and the errors are absolute ones times `weight`.
    """

    unit: np.ndarray  # (rows, inputs), in the unit cube
    y: np.ndarray  # (rows, outputs)
    floor: np.ndarray  # (outputs,), under the denominator of a relative error
    weight: np.ndarray | None = None  # (rows, outputs)
    extend: Callable[[np.ndarray], np.ndarray] | None = None  # puts a lower fidelity's features beside such points
    scores: Sequence[np.ndarray] = ()  # how each kind of member fared in earlier rounds, the latest first
    # What another kind of member has found out already:
    relevance: np.ndarray | None = None  # of each column of `x`, from 0 to 1
    shift: np.ndarray | None = None  # (outputs,), under which the logarithm of each output is simplest

    @cached_property
    def x(self) -> np.ndarray:
        """What the members take at each row: its point in the unit cube, and then any features."""
        return self.with_features(self.unit)

    def with_features(self, unit: np.ndarray) -> np.ndarray:
        """What the members take at other points of the unit cube."""
        return self.extend(unit) if self.extend else unit


class Committee(ABC):
    """Trained members, in the process that trained them. They may be on a GPU.

    Points are rows with the columns of `TrainingSet.x`.
    """

    floor: np.ndarray  # (outputs,), under the denominator of a relative error

    @abstractmethod
    def ensemble(self) -> BaseEnsemble | Mixture:
        """The members as plain arrays, which can be sent, stored and exported."""

    @abstractmethod
    def spread(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The members' mean, and the furthest one's distance from it, each as (points, outputs)."""

    def disagreement(self, unit: np.ndarray) -> np.ndarray:
        """The furthest member's relative distance from the mean, as (points, outputs): Liu et al. (2021), Eq. 3b."""
        mean, distance = self.spread(unit)
        return np.asarray(distance / np.maximum(np.abs(mean), self.floor))

    def correlation(self) -> ErrorCorrelation:
        return ErrorCorrelation()


class Learner(Protocol):
    def train(self, rows: TrainingSet, seed: int, threads: int) -> Committee:
        """Train the members, and keep those that are fit to serve.

        `seed` is the only source of chance, and `threads` never changes the result, so that a resumed campaign repeats.
        """


@dataclass(frozen=True, eq=False)
class NumpyCommittee(Committee):
    """A `Committee` of any kind of member, for a learner that has no faster way to find the disagreement."""

    members: BaseEnsemble
    floor: np.ndarray

    def ensemble(self) -> BaseEnsemble:
        return self.members

    def spread(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tiles = 1 + len(unit) * len(self.members) // _PREDICTIONS_AT_ONCE
        means = []
        distances = []
        for tile in np.array_split(unit, tiles):
            predicted = self.members.members(tile)
            mean = predicted.mean(axis=0)
            means.append(mean.T)
            distances.append(np.abs(predicted - mean).max(axis=0).T)
        return np.vstack(means), np.vstack(distances)


def load_learner(settings: CommitteeSettings) -> Learner:
    """The learner that `settings.trainer` names. Those of the MLPs import JAX."""
    learner: Learner = load_plugin(members, settings.trainer, "committee.trainer").build_learner(settings)
    return learner
