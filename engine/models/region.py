"""The part of the box where the solver fails, which a claim leaves out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

REACH = 1.2  # a failure counts from this many times as far as a success, so that doubtful ground is left out too

# A tree is not worth building for a few points, and is slower than trying every pair where many inputs matter.
_FEW_POINTS = 16
_TREE_DIMENSIONS = 11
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
    known_share: float | None = None  # a model's file keeps `share`, which is dear to find

    def contains(self, unit: np.ndarray) -> np.ndarray:
        points = unit * self.weights
        known = (self.failed, self.succeeded)
        if len(unit) <= _FEW_POINTS or np.sum(self.weights > 0.2 * self.weights.max()) > _TREE_DIMENSIONS:
            to_failure, to_success = (_distance_to_nearest(points, each * self.weights) for each in known)
        else:
            to_failure, to_success = (tree.query(points)[0] for tree in self._trees)
        return np.asarray(to_failure <= REACH * to_success)

    def surrounds(self, unit: np.ndarray) -> np.ndarray:
        """Whether two failures are nearer than any success. One alone may have been chance."""
        failures, successes = self._trees
        return np.asarray(failures.query(unit * self.weights, [2])[0][:, 0] < successes.query(unit * self.weights)[0])

    def with_failures(self, unit: np.ndarray) -> "FailingRegion":
        return replace(self, failed=np.vstack([self.failed, unit]), known_share=None)

    @cached_property
    def share(self) -> float:
        """Of the box's volume, to about 0.005."""
        if self.known_share is not None:
            return self.known_share
        return float(self.contains(np.random.default_rng(0).random((10_000, len(self.weights)))).mean())

    @cached_property
    def _trees(self) -> list[Any]:
        from scipy.spatial import KDTree  # a model without failures is spared this import

        return [KDTree(points * self.weights) for points in (self.failed, self.succeeded)]


def _distance_to_nearest(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A product finds the nearest. Its distance is then taken directly, since the product cancels badly."""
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
