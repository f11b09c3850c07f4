"""Points that differ, and yet give nearly the same outputs: Chen, arXiv 2311.10278, Figs. 4B and 4C.

Departure: the paper does not say how far apart siblings must be, and without that every point is its own. Here one
input at least must differ by a share of its range. What is left of the cube is then a union of boxes, one beyond each
side of each input, so every search has plain bounds.

The largest of several differences has kinks, so BFGS minimises their p-norm, with p rising from stage to stage.
After each stage, the searches that cannot beat a point's best sibling are dropped.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from simjury.engine.analysis.bfgs import minimise
from simjury.engine.space.design import scatter
from simjury.engine.space.variables import relative_error

Function = Callable[[np.ndarray], np.ndarray]  # (points, outputs) from points of the unit cube; NaN where unknown


class _Stage(NamedTuple):
    power: int  # p, of the norm
    searches: int  # the most for one point
    steps: int


_STAGES = (_Stage(4, 24, 20), _Stage(8, 4, 15), _Stage(40, 3, 10), _Stage(200, 2, 10), _Stage(1000, 1, 10))
_LEAST_GAIN = 0.002  # a search goes on only if it may lower its point's ratio by this share
_POOL = 4096  # scattered points, among which the searches start
_OTHER_VALLEY = 0.12  # the distance, in sides of the cube, from which a start may lead to another minimum
_SAME_PLACE_DECIMALS = 2  # searches that agree to so many have met
_ROUND_OFF = 1e-9
_AT_ONCE = 256  # points, which bounds the memory
_NUDGE = 1e-6  # the step of the finite differences
_ALIKE = 1e-7  # a further difference in each norm, so that a search ends once the outputs agree
_RIDGE_PER_NORM = 0.03
_RIDGE_PER_SLOPE = 1e-10  # keeps the Hessian invertible where the norm is nearly zero


def distinguishing_ratio(sibling: np.ndarray, point: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The largest relative difference between the outputs of two points, which lie along the last axis."""
    return relative_error(sibling, point, floor).max(axis=-1)


def non_unique_ratio(ratios: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """The share of the points whose sibling is within each of the `limits`. NaN marks a point that has none."""
    return np.searchsorted(np.sort(ratios), limits, side="right") / len(ratios)


def spread_sample(ratios: np.ndarray, count: int) -> np.ndarray:
    """The rows of the closest pair, the median, the quartiles and so on. A larger sample holds a smaller one."""
    ranked = np.argsort(ratios, kind="stable")[: np.isfinite(ratios).sum()]
    if not len(ranked):
        return ranked
    quantiles = qmc.Sobol(1, scramble=False).random_base2(len(ranked).bit_length())[:, 0]
    ranks = (quantiles * len(ranked)).astype(int)
    return ranked[list(dict.fromkeys(ranks.tolist()))[:count]]


def find_siblings(
    function: Function,
    points: np.ndarray,
    floor: np.ndarray,
    separation: float,
    apart: Sequence[int],
    rough: Function | None = None,
    report: Callable[[int], None] = lambda _: None,
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's most alike sibling, and their distinguishing ratio. Both are NaN if it has nowhere to lie.

    A sibling differs by `separation` or more in one of the inputs `apart`. `rough` is a quick approximation of
    `function`, known in the same places, that chooses among the starts. `report` is told how many points are done.
    """
    rough = rough or function
    pool = scatter(points.shape[1], _POOL, 0)
    pool_outputs = rough(pool)
    siblings = np.full_like(points, np.nan)
    ratios = np.full(len(points), np.nan)
    for first in range(0, len(points), _AT_ONCE):
        rows = slice(first, first + _AT_ONCE)
        batch = points[rows]
        target = rough(batch)
        searches = _starts(batch, _pool_ratios(pool_outputs, target, floor), pool, separation, apart)
        at_starts = distinguishing_ratio(rough(searches.x), target[searches.owner], floor)
        siblings[rows], ratios[rows] = _descend(function, rough, batch, floor, searches, at_starts)
        report(first + len(batch))
    return siblings, ratios


@dataclass(frozen=True, eq=False)
class _Searches:
    """Local searches, with a row for each."""

    owner: np.ndarray  # the point whose sibling is sought
    x: np.ndarray  # where the search stands
    low: np.ndarray  # its bounds
    high: np.ndarray

    def select(self, rows: np.ndarray) -> "_Searches":
        return _Searches(self.owner[rows], self.x[rows], self.low[rows], self.high[rows])

    def have_met(self) -> np.ndarray:
        """Which of them have met an earlier one of the same point and box."""
        places = np.column_stack([self.owner, self.x.round(_SAME_PLACE_DECIMALS), self.low, self.high])
        _, firsts = np.unique(places, axis=0, return_index=True)
        return ~np.isin(np.arange(len(self.x)), firsts)


def _descend(
    function: Function,
    rough: Function,
    points: np.ndarray,
    floor: np.ndarray,
    searches: _Searches,
    reachable: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's best sibling and its ratio. `reachable` is the ratio that each search is expected to reach."""
    siblings = np.full_like(points, np.nan)
    ratios = np.full(len(points), np.nan)
    for number, stage in enumerate(_STAGES):
        kept = _best_of_each(searches.owner, reachable, stage.searches)
        if not len(kept):
            break
        searches = searches.select(kept)
        owner = searches.owner
        is_rough = number == 0
        evaluate = rough if is_rough else function
        target = evaluate(points)[owner]
        mismatch = _Mismatch(evaluate, target, floor, stage.power)
        searches = replace(searches, x=minimise(mismatch, searches.x, searches.low, searches.high, stage.steps))
        differences = relative_error(evaluate(searches.x), target, floor)
        reachable = np.where(searches.have_met(), np.inf, _least_within_reach(differences, stage.power))
        if is_rough:
            continue
        reached = differences.max(axis=1)
        best = _best_of_each(owner, reached, 1)
        improved = best[~(ratios[owner[best]] <= reached[best])]  # also where a point has no ratio yet
        siblings[owner[improved]] = searches.x[improved]
        ratios[owner[improved]] = reached[improved]
        reachable[reachable > (1 - _LEAST_GAIN) * ratios[owner] - _ALIKE] = np.inf
    return siblings, ratios


def _pool_ratios(pool_outputs: np.ndarray, target: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The distinguishing ratio of each point of the pool from each target, as (targets, pool)."""
    by_output = np.ascontiguousarray(pool_outputs.T)
    ratios = np.array([relative_error(by_output, each[:, None], floor[:, None]).max(axis=0) for each in target])
    return np.where(np.isnan(ratios), np.inf, ratios)


def _starts(
    points: np.ndarray, pool_ratios: np.ndarray, pool: np.ndarray, separation: float, apart: Sequence[int]
) -> _Searches:
    """Three searches in each box in which a sibling may lie.

    They start at the box's nearest point, at the pool's most alike, and at the most alike that is far from that one.
    """
    found = []
    for column in apart:
        for side in (-1, 1):
            edge = points[:, column] + side * separation
            owner = np.flatnonzero(np.abs(edge - 0.5) <= 0.5 + _ROUND_OFF)
            edge = edge[owner].clip(0, 1)
            low = np.zeros_like(points[owner])
            high = np.ones_like(points[owner])
            if side > 0:
                low[:, column] = edge
            else:
                high[:, column] = edge
            inside = side * pool[:, column] >= side * edge[:, None]
            ratios = np.where(inside, pool_ratios[owner], np.inf)
            alike = pool[ratios.argmin(axis=1)]
            is_far = cdist(alike, pool, "chebyshev") > _OTHER_VALLEY
            other = pool[np.where(is_far, ratios, np.inf).argmin(axis=1)]
            found += [(owner, start.clip(low, high), low, high) for start in (points[owner], alike, other)]
    return _Searches(*(np.concatenate(part) for part in zip(*found, strict=True)))


def _least_within_reach(differences: np.ndarray, power: int) -> np.ndarray:
    """At a minimum of the p-norm, this mean bounds the largest difference from below, if the function is linear."""
    weights = (differences / (differences.max(axis=1, keepdims=True) + _ALIKE)) ** (power - 1)
    return np.sum(weights * differences, axis=1) / (weights.sum(axis=1) + _ALIKE)


def _best_of_each(owner: np.ndarray, ratio: np.ndarray, most: int) -> np.ndarray:
    """The rows of the `most` smallest finite ratios of each owner."""
    order = np.lexsort((ratio, owner))
    rank = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])
    return order[(rank < most) & np.isfinite(ratio[order])]


@dataclass(frozen=True)
class _Mismatch:
    """Half the squared p-norm of the relative differences from each search's target."""

    function: Function
    target: np.ndarray
    floor: np.ndarray
    power: int

    def value(self, x: np.ndarray, which: np.ndarray) -> np.ndarray:
        differences = self._differences(x[:, None], which)[:, 0]
        return np.nan_to_num(self._norm(differences)[:, 0] ** 2 / 2, nan=np.inf)

    def gradient(self, x: np.ndarray, which: np.ndarray) -> np.ndarray:
        norm, share, slopes = self._linearise(x, which)
        return norm * np.einsum("sio,so->si", slopes, share ** (self.power - 1))

    def curvature(self, x: np.ndarray, which: np.ndarray) -> np.ndarray:
        """The Gauss-Newton approximation, with a ridge for the function's own curvature."""
        p = self.power
        norm, share, slopes = self._linearise(x, which)
        rise = slopes @ (share ** (p - 1))[..., None]
        hessian = (p - 1) * (slopes * share[:, None] ** (p - 2)) @ slopes.mT - (p - 2) * rise @ rise.mT
        ridge = _RIDGE_PER_NORM * norm[:, 0] + _RIDGE_PER_SLOPE * p * np.sum(slopes**2, axis=(1, 2))
        return hessian + ridge[:, None, None] * np.eye(x.shape[1])

    def _linearise(self, x: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The norm, each difference over it, and their slopes (searches, inputs, outputs)."""
        nudge = np.where(x > 0.5, -_NUDGE, _NUDGE)[..., None]
        around = np.concatenate([x[:, None], x[:, None] + nudge * np.eye(x.shape[1])], axis=1)
        differences = self._differences(around, which)
        norm = self._norm(differences[:, 0])
        return norm, differences[:, 0] / norm, np.nan_to_num((differences[:, 1:] - differences[:, :1]) / nudge)

    def _differences(self, x: np.ndarray, which: np.ndarray) -> np.ndarray:
        target = self.target[which, None]
        y = self.function(x.reshape(-1, x.shape[2])).reshape(*x.shape[:2], target.shape[2])
        return (y - target) / np.maximum(np.abs(target), self.floor)

    def _norm(self, differences: np.ndarray) -> np.ndarray:
        sizes = np.column_stack([np.abs(differences), np.full(len(differences), _ALIKE)])
        largest = sizes.max(axis=1, keepdims=True)
        return largest * np.sum((sizes / largest) ** self.power, axis=1, keepdims=True) ** (1 / self.power)
