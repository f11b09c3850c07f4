"""Find the separate local maxima of a score (Liu et al., 2021, Eq. 4) in the closed unit cube.

The paper scans a fixed grid, which grows exponentially with the inputs. Here scattered points only give the starts,
and a pattern search climbs from them. It needs no gradient, since Eq. 3b has kinks, and it slides along faces into
corners.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.active.spreading import spread_batch
from simjury.engine.models.correlation import ErrorCorrelation
from simjury.engine.space.design import Avoid, corners, scatter, unseen

Score = Callable[[np.ndarray], np.ndarray]  # of points as rows

_USUAL_EFFORT = 8
_SCATTERED_PER_EFFORT = 1024
_SCATTERED_PER_QUERY = 8
_STARTS_PER_EFFORT = 8
_STARTS_PER_QUERY = 2
_MOST_NEIGHBOURS = 12  # that a scattered point must overtop in order to be a start
_TREE_DIMENSIONS = 12  # with more, neighbours are slow to find, and only the highest points are tried as starts
_TRIED_PER_START = 8
_CLIMBING_STEPS = 14
_OVERFLOW = 1e6  # stands for a score that overflowed, or was taken about a mean of zero


def find_queries(
    score: Score,
    known: np.ndarray,
    count: int,
    rng: np.random.Generator,
    pending: np.ndarray | None = None,
    avoid: Avoid | None = None,
    effort: int = _USUAL_EFFORT,
    taken: np.ndarray | None = None,
    correlation: ErrorCorrelation | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """`count` new points in the order in which to simulate them, and each output's highest score.

    `score` gives (points, outputs), and counts as zero where `avoid` says so. The first query is the highest maximum
    that is not `known`. A point's worth then falls with its nearness to earlier queries, so each peak is visited once
    before any is visited again. `pending` points count as earlier queries, and `taken` ones are only not repeated.
    """
    no_points = known[:0]
    pending = no_points if pending is None else pending
    taken = no_points if taken is None else taken
    highest = []

    def height(points: np.ndarray) -> np.ndarray:
        scores = finite_scores(score, points, avoid)
        highest.append(scores.max(axis=0))
        return scores.max(axis=1)

    points, heights = _explore(height, known.shape[1], count, effort, rng)
    fresh = unseen(points, np.vstack([known, pending, taken]))
    greatest = np.max(highest, axis=0)
    correlation = correlation or ErrorCorrelation()
    return spread_batch(points[fresh], heights[fresh], count, known, pending, correlation, greatest), greatest


def finite_scores(score: Score, points: np.ndarray, avoid: Avoid | None) -> np.ndarray:
    """The scores at `points`: never NaN or infinite, and zero where `avoid` says so."""
    scores = np.nan_to_num(score(points), nan=_OVERFLOW).clip(max=_OVERFLOW)
    if avoid:
        scores[avoid(points)] = 0
    return scores


def _explore(
    height: Score, dimensions: int, count: int, effort: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Points with their heights: first the tops of the highest peaks, and then the scattered points."""
    size = effort * _SCATTERED_PER_EFFORT
    inside = scatter(dimensions, max(size, _SCATTERED_PER_QUERY * count), rng)
    scattered = np.unique(np.vstack([inside, corners(dimensions, size // 2, rng)]), axis=0)
    heights = height(scattered)
    neighbour_count = min(2 * dimensions + 2, _MOST_NEIGHBOURS)
    most_starts = max(effort * _STARTS_PER_EFFORT, _STARTS_PER_QUERY * count)
    ranked = np.argsort(-heights, kind="stable")
    if dimensions > _TREE_DIMENSIONS:
        ranked = ranked[: _TRIED_PER_START * most_starts]
    distance, neighbours = KDTree(scattered).query(scattered[ranked], k=neighbour_count + 1, eps=1.0)
    peaks = np.flatnonzero(heights[ranked] >= heights[neighbours].max(axis=1))[:most_starts]
    starts = ranked[peaks]
    first_step = distance[peaks, -1] / dimensions**0.5
    tops, top_heights = _climb(height, scattered[starts], heights[starts], first_step)
    return np.vstack([tops, scattered]), np.concatenate([top_heights, heights])


def _climb(height: Score, points: np.ndarray, heights: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move each point to its highest neighbour, or halve its step if it has none that is higher.

    The neighbours lie along each axis, and one more combines all those moves that lead up.
    """
    count, dimensions = points.shape
    moves = np.vstack([np.eye(dimensions), -np.eye(dimensions)])
    each = np.arange(count)
    for _ in range(_CLIMBING_STEPS):
        trials = np.clip(points[:, None] + step[:, None, None] * moves, 0, 1)
        trial_heights = height(trials.reshape(-1, dimensions)).reshape(count, -1)
        forward, backward = np.split(trial_heights, 2, axis=1)
        direction = np.sign(forward - backward) * (np.maximum(forward, backward) > heights[:, None])
        combined = np.clip(points + step[:, None] * direction, 0, 1)
        trials = np.concatenate([trials, combined[:, None]], axis=1)
        trial_heights = np.column_stack([trial_heights, height(combined)])
        best = trial_heights.argmax(axis=1)
        higher = trial_heights[each, best] > heights
        points = np.where(higher[:, None], trials[each, best], points)
        heights = np.where(higher, trial_heights[each, best], heights)
        step = np.where(higher, step, step / 2)
    return points, heights
