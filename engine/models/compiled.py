"""`Ensemble.forward`, summed over the members, for SiLU networks at many points.

NumPy takes a float64 exponential one value at a time on most processors, and that is most of a prediction. This one
is plain arithmetic, which the compiler vectorises. The results agree to round-off.
"""

import math
from functools import partial

import numba
import numpy as np
import scipy.linalg.cython_blas  # noqa: F401  (numba's products; its threads can be limited only once it is loaded)

from simjury.engine.compiling import compile_cached
from simjury.engine.models.formulas import SILU_CUTOFF, warp

_compile = partial(compile_cached, nogil=True, error_model="numpy", fastmath={"contract"})
_warp = numba.njit(inline="always")(warp)

_LN2_HEAD = 0.693145751953125  # the leading bits of ln 2, so few that a whole multiple of it is exact
_LN2_TAIL = 1.4286068203094173e-06  # the rest of ln 2
_LEAST_EXPONENT = -700.0  # below this, the power of two would not be a normal number
_OVERFLOWING_EXPONENT = 710.0
_ROUNDER = 1.5 * 2**52 + 1023  # adding it leaves a whole number, with the exponent's bias, in the lowest bits


@_compile
def sum_members(
    centred: np.ndarray, bend: np.ndarray, kernels: tuple[np.ndarray, ...], offset: np.ndarray, rate: np.ndarray
) -> np.ndarray:
    """The sum of expm1(rate (t + offset)) over the members' outputs t, as (outputs, points). All are C arrays."""
    inputs, points = centred.shape
    height = inputs
    for kernel in kernels:
        height = max(height, kernel.shape[1])
    x = np.empty((height + 1, points))
    y = np.empty((height + 1, points))
    total = np.zeros(offset.shape)
    for member in range(len(bend)):
        for i in range(inputs):
            own = bend[member, i, 0]
            for point in range(points):
                x[i, point] = _warp(centred[i, point], own, np)
        for layer, kernel in enumerate(kernels):
            width, columns = kernel.shape[1:]
            if layer:
                _silu(x[: columns - 1].ravel())
            x[columns - 1] = 1.0  # for the bias
            np.dot(kernel[member], x[:columns], y[:width])
            x, y = y, x  # the two buffers take turns
        for i in range(len(total)):
            factor = rate[i, 0]
            for point in range(points):
                total[i, point] += _expm1(factor * (x[i, point] + offset[i, point]))
    return total


@numba.njit(inline="always")
def _silu(values: np.ndarray) -> None:
    for i in range(len(values)):
        power, even, odd = _exp(min(-values[i], SILU_CUTOFF))
        values[i] *= (even - odd) / (even - odd + power * (even + odd))


@numba.njit(inline="always")
def _expm1(x: float) -> float:
    power, even, odd = _exp(min(x, _OVERFLOWING_EXPONENT))
    return power - 1 + power * (2 * odd / (even - odd)) if power < math.inf else power


@numba.njit(inline="always")
def _exp(x: float) -> tuple[float, float, float]:
    """exp x = 2^k (even + odd) / (even - odd), by Cody and Waite's reduction and the (6, 6) Padé approximant."""
    x = max(x, _LEAST_EXPONENT)
    rounded = x * (1 / math.log(2)) + _ROUNDER
    k = rounded - _ROUNDER
    r = x - k * _LN2_HEAD - k * _LN2_TAIL
    s = r * r
    power = np.int64(np.float64(rounded).view(np.int64) << 52).view(np.float64)
    even = 1 + s * (5 / 44 + s * (1 / 792 + s * (1 / 665280)))
    odd = r * (1 / 2 + s * (1 / 66 + s * (1 / 15840)))
    return power, even, odd
