"""Space-filling points in the unit cube."""

from itertools import product

import numpy as np
from scipy.spatial import KDTree
from scipy.stats import qmc

_OVERHANG = 0.15  # of each side, folded onto the face: errors are largest on faces and corners
_SAME_POINT = 1e-6


def scatter(dimensions: int, count: int, seed: int | np.random.Generator) -> np.ndarray:
    """The first points of a scrambled Sobol sequence, with a share of them on the faces."""
    sobol = qmc.Sobol(dimensions, rng=seed).random_base2(max(count - 1, 1).bit_length())[:count]
    return np.clip(sobol * (1 + 2 * _OVERHANG) - _OVERHANG, 0, 1)


def corners(dimensions: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """All corners, or `most` random ones where there are more."""
    if 2**dimensions <= most:
        return np.array(list(product((0.0, 1.0), repeat=dimensions)))
    return rng.integers(0, 2, (most, dimensions)).astype(float)


def unseen(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The indices of the `points` that repeat neither a known point nor an earlier one."""
    first = np.sort(np.unique(points, axis=0, return_index=True)[1])
    distance, _ = KDTree(known).query(points[first], distance_upper_bound=_SAME_POINT)
    return first[np.isinf(distance)]


def fill_space(known: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The next `count` points of the seed's sequence that are not yet `known`."""
    length = len(known) + count
    while True:
        points = scatter(known.shape[1], length := 2 * length, seed)
        if len(fresh := unseen(points, known)) >= count:
            return points[fresh[:count]]
