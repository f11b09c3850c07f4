"""What every kind of trained member offers, and prediction by NumPy for any of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any, Self

import numpy as np

from simjury.engine.models.formulas import Array

TileMean = Callable[[np.ndarray], np.ndarray]  # from a few points (points, inputs), the mean as (outputs, points)

_TILE = 2**14  # values of one matrix that are held at once, so that they stay in the cache
_WORTH_THREADS = 2e6  # values of all matrices, at all points and for all members
_MOST_THREADS = 8


class BaseEnsemble(ABC):
    """Trained members of one kind, as plain arrays. Prediction and every export follow from `forward`."""

    @abstractmethod
    def forward(self, member: Mapping[str, Array], x: Array, xp: Any) -> Array:
        """One member's prediction, as (outputs, points).

        It is run by NumPy, and traced by each export. So it may use only what `export.tracing` lists, and it must not
        branch on values. NumPy runs several members at once, on a leading axis, so count axes from the end.

        Args:
            member: The member's matrix from each of `parameters()`. What all members share is read from `self`.
            x: (inputs, points), with each input's range mapped onto [-1, 1].
            xp: NumPy, or a tracer that stands in for it.
        """

    @abstractmethod
    def parameters(self) -> Mapping[str, np.ndarray]:
        """The arrays in which the members differ, each as (members, rows, columns)."""

    @property
    @abstractmethod
    def widths(self) -> list[int]:
        """The rows of the main matrices that `forward` makes, which size its tiles. The last is the result's."""

    @property
    @abstractmethod
    def work(self) -> int:
        """About how many multiplications one prediction takes, over all members."""

    @abstractmethod
    def first(self, count: int) -> Self:
        """A smaller committee, where the shape of the mean matters more than its last digits."""

    @abstractmethod
    def to_stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """What a model file holds of it: keys for the JSON metadata, and named arrays."""

    @classmethod
    @abstractmethod
    def from_stored(cls, metadata: Mapping[str, Any], entries: Mapping[str, np.ndarray]) -> Self:
        """The inverse of `to_stored`. Both arguments hold the rest of the model too."""

    @abstractmethod
    def has_shape(self, inputs: int, outputs: int) -> bool:
        """Whether all its arrays fit each other and these sizes. A file is refused if they do not."""

    def __len__(self) -> int:
        return len(next(iter(self.parameters().values())))

    def members(self, unit: np.ndarray, which: slice = slice(None)) -> np.ndarray:
        """Each member's prediction (members, outputs, points) at points of the unit cube (points, inputs)."""
        chosen = {name: array[which] for name, array in self.parameters().items()}
        return self.forward(chosen, np.ascontiguousarray(2 * unit.T - 1), np)

    def mean(self, unit: np.ndarray) -> np.ndarray:
        """The members' mean (points, outputs) at points of the unit cube (points, inputs).

        How it is computed depends on the number of points, but a point's result does not, beyond round-off.
        """
        widths = self.widths
        values = len(unit) * len(self) * sum(widths)
        tile_mean, rows = self._plan_tiles(values, rows=max(1, _TILE // max(widths)))
        mean = np.empty((widths[-1], len(unit)))

        def fill(start: int) -> None:
            mean[:, start : start + rows] = tile_mean(unit[start : start + rows])

        with _threaded_map() if values > _WORTH_THREADS else nullcontext(map) as map_tiles:
            list(map_tiles(fill, range(0, len(unit), rows)))
        return mean.T

    def trace_mean(self, unit: Array, xp: Any) -> Array:
        """`mean` for an export's tracer, with points as columns: (outputs, points) from (inputs, points)."""
        x = 2 * unit - 1
        total = xp.sum_members(lambda member: self.forward(member, x, xp), self.parameters(), self.widths[-1], x)
        return total / len(self)

    def _plan_tiles(self, values: int, rows: int) -> tuple[TileMean, int]:
        """How to compute a tile of a task of so many `values`, and its rows. A kind may have a faster way."""
        return self._tile_mean, rows

    def _tile_mean(self, unit: np.ndarray) -> np.ndarray:
        count = len(self)
        at_once = max(1, _TILE // (max(self.widths) * len(unit)))
        groups = (self.members(unit, slice(first, first + at_once)) for first in range(0, count, at_once))
        return np.asarray(sum(group.sum(axis=0) for group in groups)) / count


@contextmanager
def _threaded_map() -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` on the threads that BLAS may use. The products are too small for BLAS to gain from them itself."""
    from threadpoolctl import ThreadpoolController

    blas = ThreadpoolController().select(user_api="blas")
    threads = min((library["num_threads"] for library in blas.info()), default=1)
    with blas.limit(limits=1), ThreadPoolExecutor(min(threads, _MOST_THREADS)) as pool:
        yield pool.map
