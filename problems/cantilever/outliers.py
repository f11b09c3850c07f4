"""Specimens whose toughness is so far from the rest that a unit or a decimal point must be wrong."""

import numpy as np

FAR = 8.0  # a slipped decimal point gives a factor of ten, less the scatter


def find_outliers(toughness: np.ndarray) -> np.ndarray:
    """Mark the values that are more than `FAR` times above or below the median. NaN is never marked.

    If that is half of them or more, nothing tells which are right, and all are marked.

    >>> find_outliers(np.array([1.1, 1.2, 1150.0])).tolist()
    [False, False, True]
    """
    known = ~np.isnan(toughness)
    if not known.any():
        return known
    median = np.quantile(toughness[known], 0.5, method="lower")
    is_far = (toughness > FAR * median) | (toughness < median / FAR)
    return is_far if 2 * is_far.sum() < known.sum() else known
