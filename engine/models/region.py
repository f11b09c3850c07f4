"""The part of the box where the solver fails, which a claim leaves out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

REACH = 1.2  # a failure counts from this many times as far as a success, so that doubtful ground is left out too

# A tree is not worth building for a few points, and is slower than trying every pair where many inputs matter.
_FEW_POINTS = 16
_TREE_DIMENSIONS = 11
_MATTERS = 0.2  # an input matters if its weight is above this share of the greatest
_SHARE_SAMPLES = 10_000
_TILE_POINTS = 128
_TILE_KNOWN = 1024


@dataclass(frozen=True, eq=False)
class FailingRegion:
    """A point is inside if its nearest failure is at most `REACH` times as far as its nearest success.

    Points are rows in the unit cube. Distances are Euclidean once each input is multiplied by its `weights`.
    """

    weights: np.ndarray  # (inputs,)
    failed: np.ndarray
    succeeded: np.ndarray
    known_share: float | None = None  # a model's file keeps `share`, which is slow to find

    def contains(self, unit: np.ndarray) -> np.ndarray:
        """Whether each point is inside."""
        points = unit * self.weights
        dimensions = np.sum(self.weights > _MATTERS * self.weights.max())
        if len(unit) <= _FEW_POINTS or dimensions > _TREE_DIMENSIONS:
            to_failure = _distance_to_nearest(points, self.failed * self.weights)
            to_success = _distance_to_nearest(points, self.succeeded * self.weights)
        else:
            failures, successes = self._trees
            to_failure, _ = failures.query(points)
            to_success, _ = successes.query(points)
        return np.asarray(to_failure <= REACH * to_success)

    def surrounds(self, unit: np.ndarray) -> np.ndarray:
        """Whether two failures are nearer than any success. One alone may have been chance."""
        failures, successes = self._trees
        to_second_failure, _ = failures.query(unit * self.weights, k=[2])
        to_success, _ = successes.query(unit * self.weights)
        return np.asarray(to_second_failure[:, 0] < to_success)

    def with_failures(self, unit: np.ndarray) -> "FailingRegion":
        """The region once the solver has failed at these points too."""
        return replace(self, failed=np.vstack([self.failed, unit]), known_share=None)

    @cached_property
    def share(self) -> float:
        """The share of the box's volume that is inside, to about 0.005."""
        if self.known_share is not None:
            return self.known_share
        samples = np.random.default_rng(0).random((_SHARE_SAMPLES, len(self.weights)))
        return float(self.contains(samples).mean())

    @cached_property
    def _trees(self) -> list[Any]:
        from scipy.spatial import KDTree  # a model without failures is spared this import

        return [KDTree(points * self.weights) for points in (self.failed, self.succeeded)]


def _distance_to_nearest(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    """From each of `points` to the nearest of `known`.

    A matrix product finds the nearest. Its distance is then taken directly, since the product cancels badly.
    """
    least = np.full(len(points), np.inf)
    nearest = np.zeros(len(points), int)
    extended = np.column_stack([points, np.ones(len(points))])
    for first in range(0, len(known), _TILE_KNOWN):
        tile = known[first : first + _TILE_KNOWN]
        factors = np.vstack([-2 * tile.T, np.einsum("ij,ij->i", tile, tile)])
        for start in range(0, len(points), _TILE_POINTS):
            rows = slice(start, start + _TILE_POINTS)
            scores = extended[rows] @ factors
            best = scores.argmin(axis=1)
            score = scores[np.arange(len(best)), best]
            np.copyto(nearest[rows], first + best, where=score < least[rows])
            np.minimum(least[rows], score, out=least[rows])
    return np.asarray(np.linalg.norm(points - known[nearest], axis=1))
