"""Automatic scaling of the training data."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from simjury.engine.models.formulas import Array, Link
from simjury.engine.space.variables import relative_error

_SHIFTS = (0.0, 0.3, 3.0)  # in units of an output's range: from a logarithm to nearly a straight line
_LINEAR = 1e5  # a shift under which the logarithm is a straight line
_NEGATIVE_MARGIN = 3  # a shift is at least this many times the furthest that an output goes below zero
_LEAST_EXTENT = 1e-9  # of an output's range, over its size, so that a constant output has one
_LEAST_DEVIATION = 1e-3  # of an output, over its range
_PENALTIES = np.logspace(-4, 3, 8)  # tried for the ridge regression of a trend

# The Gaussian kernel that compares shifts
_KERNEL_ROWS = 400
_KERNEL_LENGTHS = (0.1, 0.2, 0.4, 0.8, 1.6)
_KERNEL_NUGGET = 1e-8
_PLANE_VARIANCE = 100  # large, so that a plane costs almost nothing


class ScaledData(NamedTuple):
    """What networks learn, with rows on the last axis. weight x (prediction - target) is the error, to first order."""

    x: Array  # (inputs, rows), in [-1, 1]
    target: Array  # (outputs, rows)
    weight: Array  # (outputs, rows)

    def padded(self, rows: int) -> "ScaledData":
        """Rows of zero weight are added, so that similar sizes share one compiled program."""
        return ScaledData(*(np.pad(part, ((0, 0), (0, rows - part.shape[1]))) for part in self))


class OutputRange(NamedTuple):
    """What a shifted logarithm of each output must allow for. Each field is (outputs,)."""

    sign: np.ndarray  # which makes most of the output positive
    extent: np.ndarray  # from its least value to its greatest
    least_shift: np.ndarray  # which keeps it well above zero

    @classmethod
    def of(cls, y: np.ndarray, floor: np.ndarray) -> "OutputRange":
        sign = np.where(y.max(axis=0) + y.min(axis=0) < 0, -1.0, 1.0)
        extent = np.maximum(np.ptp(y, axis=0), _LEAST_EXTENT * np.maximum(np.abs(y).max(axis=0), floor))
        return cls(sign, extent, floor + _NEGATIVE_MARGIN * np.maximum(0, -(sign * y).min(axis=0)))


def scale_data(
    unit: np.ndarray, y: np.ndarray, floor: np.ndarray, linear: bool, trend: bool = False
) -> tuple[ScaledData, Link]:
    """Standardise log(y + shift), with each output's shift chosen from the data unless it is to be `linear`.

    `trend` says that `remove_trend` follows, so that what is a plane under a shift costs nothing.
    """
    sign, extent, least = OutputRange.of(y, floor)
    if linear:
        return scale_with_shift(unit, y, floor, least + _LINEAR * extent)
    options = (*_SHIFTS, _LINEAR) if trend else _SHIFTS
    shift = _smoothest_shift(unit, sign * y, floor, least + np.outer(options, extent), trend)
    return scale_with_shift(unit, y, floor, shift)


def scale_with_shift(unit: np.ndarray, y: np.ndarray, floor: np.ndarray, shift: np.ndarray) -> tuple[ScaledData, Link]:
    """Standardise log(y + shift), or log(shift - y) for an output that is mostly negative."""
    sign, extent, _ = OutputRange.of(y, floor)
    positive = sign * y
    logarithm = np.log(positive + shift)
    gain = np.exp(logarithm.mean(axis=0))
    rate = np.maximum(logarithm.std(axis=0), _LEAST_DEVIATION * extent / gain)
    target = (logarithm - np.log(gain)) / rate
    weight = rate * (positive + shift) / np.maximum(np.abs(y), floor)
    link = Link((sign * (gain - shift))[:, None], (sign * gain)[:, None], rate[:, None])
    return ScaledData(2 * unit.T - 1, target.T, weight.T), link


def scale_weighted_data(unit: np.ndarray, y: np.ndarray, weight: np.ndarray) -> tuple[ScaledData, Link]:
    """Standardise `y`, for absolute errors times `weight`. Where it is NaN, it has no weight."""
    known = ~np.isnan(y)
    filled = np.where(known, y, np.nanmean(y, axis=0))
    data, link = scale_data(unit, filled, np.ones(y.shape[1]), linear=True)
    return data._replace(weight=np.abs(link.gain) * link.rate * (weight * known).T), link


def remove_trend(data: ScaledData) -> tuple[ScaledData, np.ndarray]:
    """Leave the networks only what a plane misses. Returns that, and the plane's slopes (outputs, inputs).

    A good low fidelity makes the target nearly a plane in its features, which a network would learn only roughly.
    Features are often many and alike, so this is ridge regression. Leaving rows out chooses each output's penalty.
    """
    x = data.x - data.x.mean(axis=1, keepdims=True)
    u, s, vt = np.linalg.svd(x.T, full_matrices=False)
    kept = s**2 / (s**2 + _PENALTIES[:, None])
    leverage = 1 / x.shape[1] + kept @ (u**2).T
    projected = data.target @ u
    misses = (data.target - (projected * kept[:, None]) @ u.T) / np.maximum(1 - leverage[:, None], 1e-12)
    penalty = _PENALTIES[np.sum((data.weight * misses) ** 2, axis=2).argmin(axis=0), None]
    slopes = (projected * s / (s**2 + penalty)) @ vt
    return data._replace(target=data.target - slopes @ data.x), slopes


def _smoothest_shift(unit: np.ndarray, y: np.ndarray, floor: np.ndarray, shifts: np.ndarray, trend: bool) -> np.ndarray:
    """Of `shifts` (options, outputs), those under which a Gaussian kernel best predicts left-out rows.

    A product of powers is simplest as a logarithm, a sum of terms as it stands.
    """
    unit = unit[:_KERNEL_ROWS]
    y = y[:_KERNEL_ROWS]
    distance = cdist(unit, unit, "sqeuclidean") / unit.shape[1]
    logarithm = np.log(y + shifts[:, None])
    errors = []
    planes = _PLANE_VARIANCE * unit @ unit.T if trend else 0
    for length in _KERNEL_LENGTHS:
        inverse = np.linalg.inv(np.exp(-0.5 * distance / length**2) + planes + _KERNEL_NUGGET * np.eye(len(unit)))
        miss = inverse @ (logarithm - logarithm.mean(axis=1, keepdims=True)) / np.diag(inverse)[:, None]
        errors.append(np.mean(relative_error(y + miss * (y + shifts[:, None]), y, floor) ** 2, axis=1))
    best = np.min(errors, axis=0).argmin(axis=0)
    return shifts[best, np.arange(y.shape[1])]
