"""The exponential function for compiled loops.

NumPy and the C library take a float64 exponential one value at a time on most processors, and that is most of a
prediction. These are plain arithmetic, which the compiler vectorises. The results agree to round-off.

numba renews a cached loop only when its own file changes, so after editing this file, delete `__pycache__`.
"""

import math
from functools import partial

import numba
import numpy as np

from simjury.engine.compiling import compile_cached

# For a loop that calls these. Their arithmetic must not be reordered, as the other `fastmath` flags would allow.
compile_loop = partial(compile_cached, nogil=True, error_model="numpy", fastmath={"contract"})

_LN2_HEAD = 0.693145751953125  # the leading bits of ln 2, so few that a whole multiple of it is exact
_LN2_TAIL = 1.4286068203094173e-06  # the rest of ln 2
_LEAST_EXPONENT = -700.0  # below this, the power of two would not be a normal number
_OVERFLOWING_EXPONENT = 710.0
_ROUNDER = 1.5 * 2**52 + 1023  # adding it leaves a whole number, with the exponent's bias, in the lowest bits


@numba.njit(inline="always")
def exp(x: float) -> float:
    """For `x` up to 709."""
    power, even, odd = exp_parts(x)
    return power * (even + odd) / (even - odd)


@numba.njit(inline="always")
def expm1(x: float) -> float:
    power, even, odd = exp_parts(min(x, _OVERFLOWING_EXPONENT))
    return power - 1 + power * (2 * odd / (even - odd)) if power < math.inf else power


@numba.njit(inline="always")
def exp_parts(x: float) -> tuple[float, float, float]:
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
