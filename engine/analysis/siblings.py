"""Points that differ, and yet give nearly the same outputs: Chen, arXiv 2311.10278, Figs. 4B and 4C.

Departure: the paper does not say how far apart siblings must be, and without that every point is its own. Here one
input at least must differ by a share of its range. What is left of the cube is then a union of boxes, one beyond each
side of each input, so every search has plain bounds.

The largest of several differences has kinks, so BFGS minimises their p-norm, with p rising from stage to stage.
After each stage, the searches that cannot beat a point's best sibling are dropped.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from simjury.engine.analysis.bfgs import minimise
from simjury.engine.space.design import scatter
from simjury.engine.space.variables import relative_error

Function = Callable[[np.ndarray], np.ndarray]  # (points, outputs) from points of the unit cube; NaN where unknown

# For each stage: p, the most searches for a point, and their steps.
_STAGES = ((4, 24, 20), (8, 4, 15), (40, 3, 10), (200, 2, 10), (1000, 1, 10))
_WORTH = 0.002  # of the ratio: a search goes on only if it may gain so much
_POOL = 4096
_OTHER_VALLEY = 0.12  # of the cube's side
_AT_ONCE = 256  # points, which bounds the memory
_NUDGE = 1e-6
_ALIKE = 1e-7  # a further difference in each norm, so that a search ends once the outputs agree


def distinguishing_ratio(sibling: np.ndarray, point: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The largest relative difference between their outputs, which lie along the last axis."""
    return relative_error(sibling, point, floor).max(axis=-1)


def non_unique_ratio(ratios: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """The share of the points whose sibling is within each of the `limits`. NaN marks a point that has none."""
    return np.searchsorted(np.sort(ratios), limits, side="right") / len(ratios)


def spread_sample(ratios: np.ndarray, count: int) -> np.ndarray:
    """The rows of the closest pair, the median, the quartiles and so on. A larger sample holds a smaller one."""
    ranked = np.argsort(ratios, kind="stable")[: np.isfinite(ratios).sum()]
    if not len(ranked):
        return ranked
    ranks = (qmc.Sobol(1, scramble=False).random_base2(len(ranked).bit_length())[:, 0] * len(ranked)).astype(int)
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

    A sibling differs by `separation` or more in one of the inputs `apart`. `rough` is a cheaper likeness of `function`,
    known in the same places, that chooses among the starts. `report` is told how many points are done.
    """
    rough = rough or function
    pool = scatter(points.shape[1], _POOL, 0)
    known = rough(pool)
    siblings = np.full_like(points, np.nan)
    ratios = np.full(len(points), np.nan)
    for first in range(0, len(points), _AT_ONCE):
        some = points[first : first + _AT_ONCE]
        target = rough(some)
        owner, x, low, high = _starts(some, _pool_ratios(known, target, floor), pool, separation, apart)
        hope = distinguishing_ratio(rough(x), target[owner], floor)
        for stage, (power, most, steps) in enumerate(_STAGES):
            kept = _best_of_each(owner, hope, most)
            if not len(kept):
                break
            owner, x, low, high = (each[kept] for each in (owner, x, low, high))
            asked = function if stage else rough
            target = asked(some)[owner]
            x = minimise(_Mismatch(asked, target, floor, power), x, low, high, steps)
            differences = relative_error(asked(x), target, floor)
            hope = np.where(_repeats(owner, x, low, high), np.inf, _least_within_reach(differences, power))
            if stage:
                ratio = differences.max(axis=1)
                rows = first + owner
                best = _best_of_each(owner, ratio, 1)
                best = best[~(ratios[rows[best]] <= ratio[best])]
                siblings[rows[best]] = x[best]
                ratios[rows[best]] = ratio[best]
                hope[hope > (1 - _WORTH) * ratios[rows] - _ALIKE] = np.inf
        report(first + len(some))
    return siblings, ratios


def _pool_ratios(known: np.ndarray, target: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """(points, pool)."""
    by_output = np.ascontiguousarray(known.T)
    ratios = np.array([relative_error(by_output, each[:, None], floor[:, None]).max(axis=0) for each in target])
    return np.where(np.isnan(ratios), np.inf, ratios)


def _starts(
    points: np.ndarray, pool_ratios: np.ndarray, pool: np.ndarray, separation: float, apart: Sequence[int]
) -> list[np.ndarray]:
    """Whose each start is, where it is, and its lower and upper bounds.

    Each box has three: its nearest point, the pool's most alike, and the most alike that is far from that one.
    """
    found = []
    for column in apart:
        for side in (-1, 1):
            edge = points[:, column] + side * separation
            owner = np.flatnonzero(np.abs(edge - 0.5) <= 0.5 + 1e-9)
            low = np.zeros_like(points[owner])
            high = np.ones_like(points[owner])
            (low if side > 0 else high)[:, column] = edge = edge[owner].clip(0, 1)
            inside = side * pool[:, column] >= side * edge[:, None]
            ratios = np.where(inside, pool_ratios[owner], np.inf)
            alike = pool[ratios.argmin(axis=1)]
            other = pool[np.where(cdist(alike, pool, "chebyshev") > _OTHER_VALLEY, ratios, np.inf).argmin(axis=1)]
            found += [(owner, start.clip(low, high), low, high) for start in (points[owner], alike, other)]
    return [np.concatenate(part) for part in zip(*found, strict=True)]


def _least_within_reach(differences: np.ndarray, power: int) -> np.ndarray:
    """At a minimum of the p-norm, this mean bounds the largest difference from below, if the function is linear."""
    weights = (differences / (differences.max(axis=1, keepdims=True) + _ALIKE)) ** (power - 1)
    return np.sum(weights * differences, axis=1) / (weights.sum(axis=1) + _ALIKE)


def _repeats(owner: np.ndarray, x: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Which searches have met an earlier one of the same point and box."""
    firsts = np.unique(np.column_stack([owner, x.round(2), low, high]), axis=0, return_index=True)[1]
    return ~np.isin(np.arange(len(x)), firsts)


def _best_of_each(owner: np.ndarray, ratio: np.ndarray, most: int) -> np.ndarray:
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
        return np.nan_to_num(self._norm(self._differences(x[:, None], which)[:, 0])[:, 0] ** 2 / 2, nan=np.inf)

    def gradient(self, x: np.ndarray, which: np.ndarray) -> np.ndarray:
        norm, share, slopes = self._linearise(x, which)
        return norm * np.einsum("sio,so->si", slopes, share ** (self.power - 1))

    def curvature(self, x: np.ndarray, which: np.ndarray) -> np.ndarray:
        """Gauss and Newton's, with a ridge for the function's own bending."""
        p = self.power
        (norm, share, slopes) = self._linearise(x, which)
        rise = slopes @ (share ** (p - 1))[..., None]
        hessian = (p - 1) * (slopes * share[:, None] ** (p - 2)) @ slopes.mT - (p - 2) * rise @ rise.mT
        ridge = 0.03 * norm[:, 0] + 1e-10 * p * np.sum(slopes**2, axis=(1, 2))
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
