"""A trained committee as plain arrays."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from simjury.engine.surrogate.formulas import ACTIVATIONS, Link, warp

_TILE = 2**14  # values of one layer that are held at once, so that they stay in the cache


@dataclass(frozen=True, eq=False)
class Ensemble:
    kernels: tuple[np.ndarray, ...]  # (members, width, inputs + 1) for each layer; the last column is the bias
    bend: np.ndarray  # (members, inputs, 1)
    activation: str
    link: Link
    trend: np.ndarray | None = None  # (outputs, inputs): a linear path beside the layers, the same for all members

    def __len__(self) -> int:
        return len(self.bend)

    def first(self, count: int) -> "Ensemble":
        """A smaller committee, where the shape of the mean matters more than its last digits."""
        return replace(self, kernels=tuple(kernel[:count] for kernel in self.kernels), bend=self.bend[:count])

    def mean(self, unit: np.ndarray) -> np.ndarray:
        """The members' mean (points, outputs) at points of the unit cube (points, inputs)."""
        width = max(kernel.shape[1] for kernel in self.kernels)
        rows = max(1, min(len(unit), _TILE // width))
        count = max(1, _TILE // (width * rows))
        total = np.zeros((self.kernels[-1].shape[1], len(unit)))
        for start, first in product(range(0, len(unit), rows), range(0, len(self), count)):
            tile = self.members(unit[start : start + rows], slice(first, first + count))
            total[:, start : start + rows] += tile.sum(axis=0)
        return total.T / len(self)

    def members(self, unit: np.ndarray, which: slice = slice(None)) -> np.ndarray:
        """Each member's prediction, as (members, outputs, points)."""
        centred = np.ascontiguousarray(2 * unit.T - 1)
        x = warp(centred, self.bend[which], np)
        for layer, kernel in enumerate(self.kernels):
            if layer:
                x = ACTIVATIONS[self.activation](x, np)
            x = kernel[which, :, :-1] @ x
            x += kernel[which, :, -1:]
        return self.link.physical(x if self.trend is None else x + self.trend @ centred, np)
