"""Space-filling points in the unit cube."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from scipy.spatial import KDTree

_OVERHANG = 0.15  # of each side, folded onto the face: errors are largest on faces and corners
SAME_POINT = 1e-6  # points that are closer than this count as one
_LONGEST_SEARCH = 2**19  # points of a sequence; beyond so many, those that were to be avoided are taken too

Avoid = Callable[[np.ndarray], np.ndarray]  # takes points as rows, and gives true for each one to avoid


def scatter(dimensions: int, count: int, seed: int | np.random.Generator, overhang: float = _OVERHANG) -> np.ndarray:
    """The first points of a scrambled Sobol sequence, with a share of them on the faces, by `overhang`."""
    from scipy.stats import qmc  # it takes a second to import, and a finished campaign does not need it

    exponent = max(count - 1, 1).bit_length()  # the sequence is drawn in a power of two
    sobol = qmc.Sobol(dimensions, rng=seed).random_base2(exponent)[:count]
    return np.clip(sobol * (1 + 2 * overhang) - overhang, 0, 1)


def grid(intervals: Sequence[int]) -> np.ndarray:
    """A uniform grid with so many intervals along each input. The last input varies fastest."""
    axes = [np.arange(count + 1) / count for count in intervals]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(intervals))


def corners(dimensions: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """All corners, or `most` random ones where there are more."""
    if 2**dimensions <= most:
        return np.array(list(product((0.0, 1.0), repeat=dimensions)))
    return rng.integers(0, 2, (most, dimensions)).astype(float)


def unseen(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The indices of the `points` that repeat neither a known point nor an earlier one."""
    _, first_occurrences = np.unique(points, axis=0, return_index=True)
    distinct = np.sort(first_occurrences)
    distance, _ = KDTree(known).query(points[distinct], distance_upper_bound=SAME_POINT)
    return distinct[np.isinf(distance)]


def fill_space(
    known: np.ndarray, count: int, seed: int, avoid: Avoid | None = None, uniform: bool = True
) -> np.ndarray:
    """The next `count` points of the seed's sequence that are not yet `known` and, if possible, not to be avoided.

    Unless they are to be `uniform`, they come from another sequence, which has many on the faces.
    """
    length = len(known) + count
    while True:
        length = 2 * length
        if uniform:
            points = scatter(known.shape[1], length, np.random.default_rng([seed, 1]), overhang=0)
        else:
            points = scatter(known.shape[1], length, seed)
        fresh = points[unseen(points, known)]
        if avoid and length < _LONGEST_SEARCH:
            fresh = fresh[~avoid(fresh)]
        if len(fresh) >= count:
            return fresh[:count]
