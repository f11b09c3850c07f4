"""LU factors of a band matrix whose diagonal is strong enough to need no pivoting.

Friction makes the tangent unsymmetric, and LAPACK's banded LU is slow on bands as narrow as those of a 2D mesh.
"""

import math

import numpy as np

from simjury.problems.fem.compiled import kernel

PANEL = 4  # columns that are eliminated together
_LANES = 16  # updates are padded with zeros to a multiple of this, so that they are all vector instructions


class BandMatrix:
    """A square matrix, zero at first, whose entry (i, j) is `values[i * stride + j]` for |i - j| <= `width`."""

    def __init__(self, size: int, width: int) -> None:
        self.size = size
        self.width = width
        self.stride = 2 * (width + PANEL)
        rows = size + width + 2 * PANEL  # with spare rows, the kernels need no special case at the end
        self.values = np.zeros(rows * (self.stride + 1) + _LANES)

    def diagonal(self) -> np.ndarray:
        return self.values[:: self.stride + 1][: self.size]

    def clear(self, first: int) -> None:
        """Zero the rows from `first` on, which is a multiple of `PANEL`."""
        self.values[max(0, first * (self.stride + 1) - self.stride // 2) :] = 0.0

    def add_blocks(self, places: np.ndarray, blocks: np.ndarray) -> None:
        """Add `blocks` (n, k, k) on the diagonal. `places` count in blocks, and are all different."""
        unknowns = places[:, None] * blocks.shape[1] + np.arange(blocks.shape[1])
        self.values[unknowns[:, :, None] * self.stride + unknowns[:, None, :]] += blocks

    def solve(self, load: np.ndarray, first: int = 0) -> np.ndarray:
        """Solve for `load`, and overwrite the matrix with its factors. If it is singular, the result is not finite.

        A row's factors depend on no later row, so those before `first` are kept from the last solve.
        """
        padded = math.ceil(self.size / PANEL) * PANEL
        padding_diagonal = np.arange(self.size, padded) * (self.stride + 1)
        self.values[padding_diagonal] = 1.0
        _factorise(self.values, first, padded, self.width, self.stride)
        return _substitute(self.values, self.width, self.stride, load.flatten()).reshape(load.shape)


@kernel
def _factorise(a: np.ndarray, first: int, size: int, width: int, stride: int) -> None:
    """Overwrite the rows of the band `a`, from `first` on, with L (whose diagonal is 1) and U, a panel at a time."""
    span = -(-width // _LANES) * _LANES  # the width, rounded up
    upper = np.zeros((PANEL, span))  # the panel's rows of U, to the right of its diagonal block
    for k in range(max(0, first - width) // PANEL * PANEL, size, PANEL):
        # Where each of the panel's four rows starts in its diagonal block.
        d0 = k * stride + k
        d1 = d0 + stride
        d2 = d0 + 2 * stride
        d3 = d0 + 3 * stride
        # Factorise the panel's own rows, unless they are kept from the last solve.
        for p in range(PANEL):
            pivot = np.uint64(d0 + p * (stride + 1))  # unsigned, so that numba does not look for negative indices
            for i in range(1, PANEL - p if k >= first else 0):
                row = pivot + np.uint64(i * stride)
                a[row] = factor = a[row] / a[pivot]
                for j in range(np.uint64(1), np.uint64(width + 1)):
                    a[row + j] -= factor * a[pivot + j]
            for j in range(np.uint64(width)):
                upper[p, j] = a[np.uint64(d0 + p * stride + PANEL) + j]
        # The diagonal block of U: the reciprocals of its pivots, and the entries above them.
        r0 = 1 / a[d0]
        r1 = 1 / a[d1 + 1]
        r2 = 1 / a[d2 + 2]
        r3 = 1 / a[d3 + 3]
        u01 = a[d0 + 1]
        u02 = a[d0 + 2]
        u03 = a[d0 + 3]
        u12 = a[d1 + 2]
        u13 = a[d1 + 3]
        u23 = a[d2 + 3]
        # Each row below gets its four entries of L, and one update from all four rows of U.
        for i in range(max(PANEL, first - k), PANEL + width):
            at = d0 + i * stride
            a[at] = l0 = a[at] * r0
            a[at + 1] = l1 = (a[at + 1] - l0 * u01) * r1
            a[at + 2] = l2 = (a[at + 2] - l0 * u02 - l1 * u12) * r2
            a[at + 3] = l3 = (a[at + 3] - l0 * u03 - l1 * u13 - l2 * u23) * r3
            row = np.uint64(at + PANEL)
            for j in range(np.uint64(span)):
                a[row + j] = a[row + j] - l0 * upper[0, j] - l1 * upper[1, j] - l2 * upper[2, j] - l3 * upper[3, j]


@kernel
def _substitute(a: np.ndarray, width: int, stride: int, x: np.ndarray) -> np.ndarray:
    """Overwrite the load `x` with the solution, by forward and back substitution in the factors `a`."""
    for i in range(len(x)):
        row = np.uint64(i * stride)
        total = 0.0
        for j in range(np.uint64(max(0, i - width)), np.uint64(i)):
            total += a[row + j] * x[j]
        x[i] -= total
    for i in range(len(x) - 1, -1, -1):
        row = np.uint64(i * stride)
        total = 0.0
        for j in range(np.uint64(i + 1), np.uint64(min(len(x), i + width + 1))):
            total += a[row + j] * x[j]
        x[i] = (x[i] - total) / a[i * stride + i]
    return x
