"""Feature importance from results alone: Liu et al. (2021), Eq. 10, and Eq. 13 for several inputs together.

It is the greatest relative change of an output between two rows that differ only in some inputs. That is the error of
neglecting those inputs, and a finer grid can only raise it. The paper takes the maximum over all pairs. The worst
partner of any row is the least or the greatest of its group, so here the cost is that of sorting the rows.
"""

from collections.abc import Sequence

import numpy as np

from simjury.engine.space.variables import relative_error

_ROUND_OFF = 1e-9  # of a value
_ROUND_OFF_AT_ZERO = 1e-15  # of a column's largest magnitude


class Neighbours:
    """Rows of (points, inputs), in groups within which only the `varied` inputs differ. The grid may have holes."""

    def __init__(self, x: np.ndarray, varied: Sequence[int]) -> None:
        self._group = np.zeros(len(x), int)
        for column in np.delete(x, list(varied), axis=1).T:
            self._group = np.unique(self._group * len(x) + number_levels(column), return_inverse=True)[1]

    def extremes(self, values: np.ndarray) -> np.ndarray:
        """The least and the greatest value in each row's group, as (2, points). NaN where there are not two."""
        low = np.full(len(values), np.nan)
        high = np.full(len(values), np.nan)
        np.fmin.at(low, self._group, values)
        np.fmax.at(high, self._group, values)
        known = np.bincount(self._group, ~np.isnan(values), len(values))
        return np.where(known >= 2, [low, high], np.nan)[:, self._group]

    def merged(self, values: np.ndarray) -> np.ndarray:
        """One row of (points, columns) for each group, with the greatest value of each column."""
        rows = np.full((self._group.max() + 1, values.shape[1]), np.nan)
        np.fmax.at(rows, self._group, values)
        return rows


def feature_importance(neighbours: Neighbours, y: np.ndarray, floor: float = 0.0) -> float:
    """The greatest relative change of the output `y` between two neighbours.

    A failed row, whose `y` is NaN, takes no part. The answer is NaN if no two rows are left to compare.
    """
    return greatest(relative_error(neighbours.extremes(y), y, np.array(floor)))


def greatest(values: np.ndarray) -> float:
    """The greatest of the values that are not NaN, or NaN if there is none."""
    return float(np.fmax.reduce(values, axis=None, initial=np.nan))


def number_levels(column: np.ndarray) -> np.ndarray:
    """Each value's place among the distinct ones. Values that differ by round-off are the same."""
    values, index = np.unique(column, return_inverse=True)
    largest = np.abs(values).max(initial=0)
    same = np.isclose(values[1:], values[:-1], rtol=_ROUND_OFF, atol=_ROUND_OFF_AT_ZERO * largest)
    return np.r_[0, np.cumsum(~same)][index]
