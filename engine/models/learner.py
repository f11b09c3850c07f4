"""The interface of the part that trains a committee, and how a config's `committee.trainer` chooses one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from simjury.engine.models import members
from simjury.engine.models.base_ensemble import BaseEnsemble
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.plugins import load_plugin
from simjury.engine.space.variables import relative_error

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

    @cached_property
    def x(self) -> np.ndarray:
        """What the members take at each row: its point in the unit cube, and then any features."""
        return self.with_features(self.unit)

    def with_features(self, unit: np.ndarray) -> np.ndarray:
        """What the members take at other points of the unit cube."""
        return self.extend(unit) if self.extend else unit


class Committee(Protocol):
    """Trained members, in the process that trained them. They may be on a GPU."""

    def ensemble(self) -> BaseEnsemble:
        """The members as plain arrays, which can be sent, stored and exported."""

    def disagreement(self, unit: np.ndarray) -> np.ndarray:
        """The furthest member's relative distance from the mean, as (points, outputs): Liu et al. (2021), Eq. 3b.

        `unit` has the columns of `TrainingSet.x`.
        """


class Learner(Protocol):
    def train(self, rows: TrainingSet, seed: int, threads: int) -> Committee:
        """Train the members, and keep those that are fit to serve.

        `seed` is the only source of chance, and `threads` never changes the result, so that a resumed campaign repeats.
        """


@dataclass(frozen=True, eq=False)
class NumpyCommittee:
    """A `Committee` of any kind of member, for a learner that has no faster way to find the disagreement."""

    members: BaseEnsemble
    floor: np.ndarray

    def ensemble(self) -> BaseEnsemble:
        return self.members

    def disagreement(self, unit: np.ndarray) -> np.ndarray:
        tiles = 1 + len(unit) * len(self.members) // _PREDICTIONS_AT_ONCE
        furthest = []
        for tile in np.array_split(unit, tiles):
            predicted = self.members.members(tile)
            distance = relative_error(predicted, predicted.mean(axis=0), self.floor[:, None])
            furthest.append(distance.max(axis=0).T)
        return np.vstack(furthest)


def load_learner(settings: CommitteeSettings) -> Learner:
    """The learner that `settings.trainer` names. Those of the MLPs import JAX."""
    learner: Learner = load_plugin(members, settings.trainer, "committee.trainer").build_learner(settings)
    return learner
