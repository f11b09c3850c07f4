"""The part of the box where the solver fails, which a claim leaves out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

REACH = 1.2  # a failure counts from this many times as far as a success, so that doubtful ground is left out too


@dataclass(frozen=True, eq=False)
class FailingRegion:
    """A point is inside if its nearest failure is at most `REACH` times as far as its nearest success.

    Points are rows in the unit cube. Distances are Euclidean once each input is multiplied by its `weights`.
    """

    weights: np.ndarray  # (inputs,)
    failed: np.ndarray
    succeeded: np.ndarray

    def contains(self, unit: np.ndarray) -> np.ndarray:
        to_failure, to_success = (tree.query(unit * self.weights)[0] for tree in self._trees)
        return np.asarray(to_failure <= REACH * to_success)

    def surrounds(self, unit: np.ndarray) -> np.ndarray:
        """Whether two failures are nearer than any success. One alone may have been chance."""
        failures, successes = self._trees
        return np.asarray(failures.query(unit * self.weights, [2])[0][:, 0] < successes.query(unit * self.weights)[0])

    def with_failures(self, unit: np.ndarray) -> "FailingRegion":
        return replace(self, failed=np.vstack([self.failed, unit]))

    @cached_property
    def share(self) -> float:
        """Of the box's volume, to about 0.005."""
        return float(self.contains(np.random.default_rng(0).random((10_000, len(self.weights)))).mean())

    @cached_property
    def _trees(self) -> list[Any]:
        from scipy.spatial import KDTree  # a model without failures is spared this import

        return [KDTree(points * self.weights) for points in (self.failed, self.succeeded)]
