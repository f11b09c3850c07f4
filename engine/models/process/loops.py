"""The kernel of `Process.forward` as compiled loops, with its gradient.

Points are columns of warped and scaled inputs. All arrays are C arrays of doubles.
"""

import numba
import numpy as np

from simjury.engine.compiling import compile_cached
from simjury.engine.models.exponential import compile_loop, exp


@compile_loop
def cross_covariance(rows: np.ndarray, points: np.ndarray, joint: np.ndarray, alone: np.ndarray) -> np.ndarray:
    """The kernel between each of `rows` and each of `points`, as (rows, points)."""
    count = points.shape[1]
    covariance = np.zeros((rows.shape[1], count))
    bell = np.empty(count)
    product = np.empty(count)
    for row in range(rows.shape[1]):
        total = covariance[row]
        product[:] = 1.0
        for axis in range(len(rows)):
            _add_input(rows[axis, row], points[axis], joint[axis], alone[axis], bell, product, total)
        for point in range(count):
            total[point] += product[point]
    return covariance


@compile_loop
def lower_covariance(
    rows: np.ndarray, joint: np.ndarray, alone: np.ndarray, bells: np.ndarray, products: np.ndarray
) -> np.ndarray:
    """The lower triangle of the kernel among `rows`.

    It leaves in `bells` (rows, inputs, rows) and `products` (rows, rows) what `covariance_gradient` needs.
    """
    inputs, count = rows.shape
    covariance = np.zeros((count, count))
    for row in range(count):
        total = covariance[row]
        product = products[row]
        product[: row + 1] = 1.0
        for axis in range(inputs):
            earlier = rows[axis, : row + 1]
            _add_input(rows[axis, row], earlier, joint[axis], alone[axis], bells[row, axis], product, total)
        for point in range(row + 1):
            total[point] += product[point]
    return covariance


@numba.njit(inline="always")
def _add_input(
    centre: float,
    points: np.ndarray,
    joint: float,
    alone: float,
    bell: np.ndarray,
    product: np.ndarray,
    total: np.ndarray,
) -> None:
    for point in range(len(points)):
        gap = points[point] - centre
        bell[point] = exp(-gap * gap)
    for point in range(len(points)):
        product[point] *= 1 - joint + joint * bell[point]
        total[point] += alone * bell[point]


def _covariance_gradient(
    rows: np.ndarray, joint: np.ndarray, alone: np.ndarray, bells: np.ndarray, products: np.ndarray, adjoint: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The gradient of sum(adjoint x kernel) for `rows`, `joint` and `alone`. It reads `adjoint`'s lower triangle."""
    inputs, count = rows.shape
    by_rows = np.zeros((inputs, count))
    by_joint = np.zeros(inputs)
    by_alone = np.zeros(inputs)
    for row in range(count):
        weight = adjoint[row]
        product = products[row]
        for axis in range(inputs):
            bell = bells[row, axis]
            points = rows[axis]
            by_points = by_rows[axis]
            centre = points[row]
            share = joint[axis]
            own = alone[axis]
            joint_sum = 0.0
            alone_sum = 0.0
            centre_sum = 0.0
            for point in range(row):
                other_factors = weight[point] * product[point] / (1 - share + share * bell[point])
                joint_sum += other_factors * (bell[point] - 1)
                alone_sum += weight[point] * bell[point]
                slope = 4 * (other_factors * share + weight[point] * own) * bell[point] * (points[point] - centre)
                centre_sum += slope
                by_points[point] -= slope
            by_points[row] += centre_sum
            by_joint[axis] += 2 * joint_sum
            by_alone[axis] += 2 * alone_sum + weight[row]
    return by_rows, by_joint, by_alone


covariance_gradient = compile_cached(_covariance_gradient, nogil=True, error_model="numpy", fastmath=True)
