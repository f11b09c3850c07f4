"""Find the separate local maxima of a score (Liu et al., Eq. 4) in the closed unit cube.

The paper scans a fixed grid, which grows exponentially with the inputs. In `find_queries` a scattered pool only
gives the starts, and a pattern search climbs from them. It needs no gradient, since Eq. 3b has kinks, and it slides
along faces into corners.
"""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.spatial import KDTree

from simjury.engine.campaign.design import Avoid, corners, grid, scatter, unseen
from simjury.engine.campaign.settings import FEWEST_CHECKS
from simjury.engine.campaign.stages import Pool

Score = Callable[[np.ndarray], np.ndarray]  # of points as rows

_POOL, _STARTS = 1024, 8  # for each unit of effort
_CLIMBS = 16
_WILD = 1e6  # stands for a disagreement that overflowed, or was taken about a mean of zero


def find_queries(
    score: Score,
    known: np.ndarray,
    count: int,
    rng: np.random.Generator,
    pending: np.ndarray | None = None,
    avoid: Avoid | None = None,
    effort: int = 8,
    taken: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """`count` new points in the order in which to simulate them, and each output's highest score.

    `score` gives (points, outputs). The first query is the highest maximum that is not `known`. A point's worth
    then falls with its nearness to earlier queries, so each peak is visited once before any is visited again.
    `pending` points count as earlier queries, and `taken` ones are only not repeated.
    The score is zero where `avoid` says so.
    """
    dimensions = known.shape[1]
    highest, pending = [], known[:0] if pending is None else pending

    def height(points: np.ndarray) -> np.ndarray:
        scores = _tame(score, points, avoid)
        highest.append(scores.max(axis=0))
        return scores.max(axis=1)

    size = effort * _POOL
    pool = np.vstack([scatter(dimensions, max(size, 8 * count), rng), corners(dimensions, size // 2, rng)])
    pool = np.unique(pool, axis=0)
    heights = height(pool)
    distance, neighbours = KDTree(pool).query(pool, k=min(2 * dimensions + 2, 12) + 1, eps=1.0)
    peaks = np.flatnonzero(heights >= heights[neighbours].max(axis=1))
    peaks = peaks[np.argsort(-heights[peaks], kind="stable")][: max(effort * _STARTS, 2 * count)]
    tops, top_heights = _climb(height, pool[peaks], heights[peaks], distance[peaks, -1] / dimensions**0.5)

    weighed = np.vstack([tops, pool])
    fresh = unseen(weighed, np.vstack([known, pending, known[:0] if taken is None else taken]))
    points, worth = weighed[fresh], np.r_[top_heights, heights][fresh] + 1e-300
    # The committee is pinned at the known points, so a peak is about as wide as the gap that it stands in.
    gaps = KDTree(known)

    def discount(point: np.ndarray) -> np.ndarray:
        reach = max(gaps.query(point, eps=0.5)[0], 0.3 * len(known) ** (-1 / dimensions))
        return -np.expm1(-np.sum((points - point) ** 2, axis=1) / reach**2)

    for point in pending:
        worth *= discount(point)
    chosen = []
    for _ in range(count):
        chosen.append(best := worth.argmax())
        worth *= discount(points[best])
        worth[chosen] = -1
    return points[chosen], np.max(highest, axis=0)


def scan_pool(score: Score, pool: Pool, known: np.ndarray, avoid: Avoid | None) -> tuple[np.ndarray, np.ndarray]:
    """The paper's search: the grid's new local maxima above the threshold, highest first, and each output's peak.

    The paper does not say what happens when there are hardly any. The next highest then make up the fewest checks.
    """
    points = grid(pool.intervals)
    scores = _tame(score, points, avoid)
    heights = scores.max(axis=1)
    peaks = heights >= maximum_filter(heights.reshape(np.add(pool.intervals, 1)), size=3, mode="nearest").ravel()
    ranked = np.lexsort((-heights, ~peaks))[: peaks.sum() + len(known) + FEWEST_CHECKS]
    ranked = ranked[unseen(points[ranked], known)]
    wanted = np.sum(peaks[ranked] & (heights[ranked] > pool.threshold))
    return points[ranked[: max(wanted, FEWEST_CHECKS)]], scores.max(axis=0)


def _tame(score: Score, points: np.ndarray, avoid: Avoid | None) -> np.ndarray:
    scores = np.nan_to_num(score(points), nan=_WILD).clip(max=_WILD)
    if avoid:
        scores[avoid(points)] = 0
    return scores


def _climb(height: Score, points: np.ndarray, heights: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count, dimensions = points.shape
    moves, each = np.vstack([np.eye(dimensions), -np.eye(dimensions)]), np.arange(count)
    for _ in range(_CLIMBS + dimensions):
        trials = np.clip(points[:, None] + step[:, None, None] * moves, 0, 1)
        trial_heights = height(trials.reshape(-1, dimensions)).reshape(count, -1)
        best = trial_heights.argmax(axis=1)
        higher = trial_heights[each, best] > heights
        points = np.where(higher[:, None], trials[each, best], points)
        heights = np.where(higher, trial_heights[each, best], heights)
        step = np.where(higher, step, step / 2)
    return points, heights
