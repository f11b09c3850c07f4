"""What an inverse model says about one specimen, and what it may be told about it."""

from dataclasses import dataclass

import numpy as np

HALF_BAND = 1.645  # standard deviations in half of a 90% band


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value for each target, and the edges of a band that should hold the true value nine times in ten."""

    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True, eq=False)
class Agreement:
    """How well the repeats of one specimen agree. Distances are from their median, in half-widths of the band."""

    ordinary: np.ndarray  # for each repeat: false if it is an outlier
    scatter: float  # the distance within which about three quarters of them lie


@dataclass(frozen=True)
class Known:
    """A target that was measured in another way."""

    name: str
    value: float
    error: float  # a standard deviation, which is relative if the target is log-scaled
