"""A model's worst error on ever finer grids: Liu et al. (2021), Eq. 2 and Fig. 2.

Each level halves every interval, and so holds all points of the level before. The errors therefore never fall, and
they rise towards the worst error in the box.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.space.design import grid

MOST_POINTS = 1_000_000
_MOST_LEVELS = 20


@dataclass(frozen=True)
class WorstOfLevel:
    """The worst error among the points of one level of a grid."""

    intervals: tuple[int, ...]
    points: int
    left_out: int  # how many of the points have no error to count
    error: float
    row: int | None  # where it lies, among the finest level's points


@dataclass(frozen=True)
class Grids:
    """Nested grids in the unit cube. Level 0 is the coarsest."""

    coarsest: tuple[int, ...]  # intervals along each input
    levels: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.levels <= _MOST_LEVELS:
            raise SimjuryError(f"`levels=` must lie between 1 and {_MOST_LEVELS}, not {self.levels}")
        if min(self.coarsest) < 1:
            raise SimjuryError(f"each input needs at least one interval, not {min(self.coarsest)}")
        if math.prod(self._shape) > MOST_POINTS:
            raise SimjuryError(
                f"a grid of {len(self.coarsest)} inputs with up to {max(self._shape):,} values each has more than "
                f"{MOST_POINTS:,} points; ask for a coarser one, or hold some inputs fixed"
            )

    @classmethod
    def of(cls, intervals: int | Sequence[int], inputs: int, levels: int = 1) -> "Grids":
        """The grids for so many `inputs`. `intervals` is one number for all of them, or one for each."""
        counts = np.atleast_1d(np.asarray(intervals)).tolist()
        if len(counts) not in (1, inputs) or not all(isinstance(count, int) for count in counts):
            raise SimjuryError(f"`intervals=` takes one whole number, or one for each of the {inputs} inputs")
        return cls(tuple(counts * (inputs // len(counts))), levels)

    def intervals(self, level: int) -> tuple[int, ...]:
        """The number of intervals along each input, at a level."""
        return tuple(count * 2**level for count in self.coarsest)

    def points(self) -> np.ndarray:
        """The points of the finest level, in the unit cube."""
        return grid(self.intervals(self.levels - 1))

    def rows(self, level: int) -> np.ndarray:
        """The rows of `points()` that belong to a level."""
        every = slice(None, None, 2 ** (self.levels - 1 - level))
        return np.arange(math.prod(self._shape)).reshape(self._shape)[(every,) * len(self._shape)].ravel()

    def worst(self, errors: np.ndarray) -> list[WorstOfLevel]:
        """The worst error of each level, from the `errors` at `points()`. NaN marks a point that is left out."""
        found = []
        for level in range(self.levels):
            rows = self.rows(level)
            counted = rows[~np.isnan(errors[rows])]
            row = int(counted[errors[counted].argmax()]) if len(counted) else None
            error = math.nan if row is None else float(errors[row])
            found.append(WorstOfLevel(self.intervals(level), len(rows), len(rows) - len(counted), error, row))
        return found

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(count + 1 for count in self.intervals(self.levels - 1))


def importance_points(inputs: int, intervals: int | Sequence[int] | None) -> np.ndarray:
    """A grid of so many `intervals`, or by default the unit cube's corners, its centre, and the centres of its faces.

    Departure: the paper takes the corners alone. Those give no importance to an input whose effect is the same at both
    ends of its range, such as an angle from 0 to 180 degrees.
    """
    if intervals is not None:
        return Grids.of(intervals, inputs).points()
    steps = np.vstack([np.zeros(inputs), np.eye(inputs), -np.eye(inputs)])
    return np.unique(np.vstack([Grids.of(1, inputs).points(), 0.5 + 0.5 * steps]), axis=0)
