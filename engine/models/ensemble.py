"""A trained committee as plain arrays."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from simjury.engine.models.formulas import ACTIVATIONS, Link, warp

_TILE = 2**14  # values of one layer that are held at once, so that they stay in the cache
_WORTH_THREADS = 2e6
_WORTH_COMPILING = 1e8  # values of all layers; loading the compiled code takes half a second
_MOST_THREADS = 8


@dataclass(frozen=True, eq=False)
class Ensemble:
    kernels: tuple[np.ndarray, ...]  # (members, width, inputs + 1) for each layer; the last column is the bias
    bend: np.ndarray  # (members, inputs, 1)
    activation: str
    link: Link
    trend: np.ndarray | None = None  # (outputs, inputs): a linear path beside the layers, the same for all members

    def __len__(self) -> int:
        return len(self.bend)

    def has_shape(self, inputs: int, outputs: int) -> bool:
        """Whether all its arrays fit each other and these sizes. Compiled code does not check its indices."""
        widths = [inputs, *(kernel.shape[1] for kernel in self.kernels[:-1] if kernel.ndim == 3), outputs]
        return (
            [kernel.shape for kernel in self.kernels] == [(len(self), b, a + 1) for a, b in pairwise(widths)]
            and self.bend.shape == (len(self), inputs, 1)
            and all(part.shape == (outputs, 1) for part in self.link)
            and (self.trend is None or self.trend.shape == (outputs, inputs))
        )

    def first(self, count: int) -> "Ensemble":
        """A smaller committee, where the shape of the mean matters more than its last digits."""
        return replace(self, kernels=tuple(kernel[:count] for kernel in self.kernels), bend=self.bend[:count])

    def mean(self, unit: np.ndarray) -> np.ndarray:
        """The members' mean (points, outputs) at points of the unit cube (points, inputs).

        How it is computed depends on the number of points, but a point's result does not, beyond round-off.
        """
        widths = [kernel.shape[1] for kernel in self.kernels]
        values = len(unit) * len(self) * sum(widths)
        rows = max(1, _TILE // max(widths))
        mean = np.empty((widths[-1], len(unit)))
        tile_mean: Callable[[np.ndarray], np.ndarray] = self._mean
        if self.activation == "silu" and values > _WORTH_COMPILING:
            tile_mean = self._compiled_mean()
            rows = rows + 8  # rows of a power of two would collide in the cache

        def fill(start: int) -> None:
            mean[:, start : start + rows] = tile_mean(unit[start : start + rows])

        with _threaded_map() if values > _WORTH_THREADS else nullcontext(map) as each:
            list(each(fill, range(0, len(unit), rows)))
        return mean.T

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

    def _mean(self, unit: np.ndarray) -> np.ndarray:
        count = max(1, _TILE // (max(kernel.shape[1] for kernel in self.kernels) * len(unit)))
        tiles = (self.members(unit, slice(first, first + count)) for first in range(0, len(self), count))
        return np.asarray(sum(tile.sum(axis=0) for tile in tiles)) / len(self)

    def _compiled_mean(self) -> Callable[[np.ndarray], np.ndarray]:
        from simjury.engine.models.compiled import sum_members

        # Copies, so that one compiled version serves arrays of any type, order and writability.
        bend, rate, *kernels = (np.array(part, float, order="C") for part in (self.bend, self.link.rate, *self.kernels))

        def tile_mean(unit: np.ndarray) -> np.ndarray:
            centred = np.ascontiguousarray(2 * unit.T - 1, float)
            offset = np.zeros((len(rate), len(unit))) if self.trend is None else self.trend @ centred
            total = sum_members(centred, bend, tuple(kernels), offset, rate)
            return np.asarray(self.link.centre + self.link.gain * (total / len(self)))

        return tile_mean


@contextmanager
def _threaded_map() -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` on the threads that BLAS may use. The products are too small for BLAS to gain from them itself."""
    from threadpoolctl import ThreadpoolController

    blas = ThreadpoolController().select(user_api="blas")
    threads = min((library["num_threads"] for library in blas.info()), default=1)
    with blas.limit(limits=1), ThreadPoolExecutor(min(threads, _MOST_THREADS)) as pool:
        yield pool.map
