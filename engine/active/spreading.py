"""Choose a batch from scored candidates, so that its points do not all tell the same."""

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.models.correlation import ErrorCorrelation

_NARROWEST_PEAK = 0.3  # as a share of the usual spacing of the known points
_LEAST_RELEVANCE = 0.1  # so that points which differ only in idle inputs are still told apart
_LEAST_SHARE_OF_NEARNESS = 0.25  # a covariance that is all round-off must not let a batch gather at one place
_LEAST_WORTH = 1e-300  # so that points of no score are still spread out
_MOST_CONDITIONED = 256  # points; each costs more than the one before, so further ones are spread by distance
_CONDITIONED_CANDIDATES = 4096
_CANDIDATES_PER_QUERY = 4


def spread_batch(
    points: np.ndarray,
    heights: np.ndarray,
    count: int,
    known: np.ndarray,
    pending: np.ndarray,
    correlation: ErrorCorrelation,
    importance: np.ndarray,
) -> np.ndarray:
    """Take the worthiest of the `points`, lower the worth of those that it tells about, and repeat.

    A kind that knows the covariance of its errors lowers the worth by what it would learn, as far as its weight goes.
    For the rest of the weight, nearness does. `pending` points count as taken already.

    Args:
        importance: Of each output, for the kinds' weights.
    """
    if correlation.kinds:
        most = max(_CONDITIONED_CANDIDATES, _CANDIDATES_PER_QUERY * count)
        highest = np.argsort(-heights, kind="stable")[:most]
        points = points[highest]
        heights = heights[highest]
    candidates = np.vstack([pending, points])
    nearness = _Nearness(candidates, known, correlation.relevance)
    conditionings = [kind.conditioning(candidates) for kind, _ in correlation.kinds]
    shares = correlation.shares(importance)

    worth = np.concatenate([np.zeros(len(pending)), heights]) + _LEAST_WORTH
    taken: list[int] = []
    while len(taken) < len(pending) + count:
        if len(taken) == _MOST_CONDITIONED:
            conditionings = []
            shares = []
        best = len(taken) if len(taken) < len(pending) else int(worth.argmax())
        taken.append(best)
        worth *= nearness.discount(best) ** max(_LEAST_SHARE_OF_NEARNESS, 1 - sum(shares))
        for conditioning, share in zip(conditionings, shares, strict=True):
            worth *= conditioning.choose(best) ** share
        worth[taken] = -1
    return candidates[taken[len(pending) :]]


class _Nearness:
    """The committee is pinned at the known points, so a peak is about as wide as the gap that it stands in."""

    def __init__(self, candidates: np.ndarray, known: np.ndarray, relevance: np.ndarray | None) -> None:
        weights = np.ones(known.shape[1]) if relevance is None else relevance.clip(min=_LEAST_RELEVANCE)
        self._candidates = candidates * weights
        self._known = KDTree(known * weights)
        self._narrowest = _NARROWEST_PEAK * len(known) ** (-1 / max(1, np.sum(weights**2)))

    def discount(self, index: int) -> np.ndarray:
        """The share of each candidate's worth that is left when this one has been taken."""
        point = self._candidates[index]
        gap, _ = self._known.query(point, eps=0.5)
        width = max(gap, self._narrowest)
        return -np.expm1(-np.sum((self._candidates - point) ** 2, axis=1) / width**2)
