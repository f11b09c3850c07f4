"""Space-filling points in the unit cube."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from scipy.spatial import KDTree

_OVERHANG = 0.15  # of each side, folded onto the face: errors are largest on faces and corners
SAME_POINT = 1e-6
_LONGEST_SEARCH = 2**19  # for points that need not be avoided

Avoid = Callable[[np.ndarray], np.ndarray]  # says which of some points


def scatter(dimensions: int, count: int, seed: int | np.random.Generator) -> np.ndarray:
    """The first points of a scrambled Sobol sequence, with a share of them on the faces."""
    from scipy.stats import qmc  # a second, which resuming a finished campaign is spared

    sobol = qmc.Sobol(dimensions, rng=seed).random_base2(max(count - 1, 1).bit_length())[:count]
    return np.clip(sobol * (1 + 2 * _OVERHANG) - _OVERHANG, 0, 1)


def grid(intervals: Sequence[int]) -> np.ndarray:
    """A uniform grid with so many intervals along each input. The last input varies fastest."""
    axes = np.meshgrid(*(np.arange(count + 1) / count for count in intervals), indexing="ij")
    return np.stack(axes, axis=-1).reshape(-1, len(intervals))


def corners(dimensions: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """All corners, or `most` random ones where there are more."""
    if 2**dimensions <= most:
        return np.array(list(product((0.0, 1.0), repeat=dimensions)))
    return rng.integers(0, 2, (most, dimensions)).astype(float)


def unseen(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The indices of the `points` that repeat neither a known point nor an earlier one."""
    first = np.sort(np.unique(points, axis=0, return_index=True)[1])
    distance, _ = KDTree(known).query(points[first], distance_upper_bound=SAME_POINT)
    return first[np.isinf(distance)]


def fill_space(known: np.ndarray, count: int, seed: int, avoid: Avoid | None = None) -> np.ndarray:
    """The next `count` points of the seed's sequence that are not yet `known`."""
    length = len(known) + count
    while True:
        length = 2 * length
        points = scatter(known.shape[1], length, seed)
        fresh = points[unseen(points, known)]
        if avoid and length < _LONGEST_SEARCH:
            fresh = fresh[~avoid(fresh)]
        if len(fresh) >= count:
            return fresh[:count]
