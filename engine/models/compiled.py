"""`Ensemble.forward`, summed over the members, for SiLU networks at many points."""

import numba
import numpy as np
import scipy.linalg.cython_blas  # noqa: F401  (numba's products; its threads can be limited only once it is loaded)

from simjury.engine.models.exponential import compile_loop, exp_parts, expm1
from simjury.engine.models.formulas import SILU_CUTOFF, warp

_warp = numba.njit(inline="always")(warp)


@compile_loop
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
                total[i, point] += expm1(factor * (x[i, point] + offset[i, point]))
    return total


@numba.njit(inline="always")
def _silu(values: np.ndarray) -> None:
    for i in range(len(values)):
        power, even, odd = exp_parts(min(-values[i], SILU_CUTOFF))
        values[i] *= (even - odd) / (even - odd + power * (even + odd))
