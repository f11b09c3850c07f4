"""Inputs, outputs, and the one definition of error."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from simjury.engine.errors import SimjuryError

_NARROWEST_RANGE = 1e-9  # of the size of its upper end
_MOST_VALUES = 10**7  # in one array output
_AS_GOOD_AS_ZERO = 1e-14  # of an output's largest size
_SUGGESTED_FLOOR = 0.1  # likewise
_ROUND_OFF = 1e-12  # relative; a value so far outside its range is still accepted


@dataclass(frozen=True)
class Input:
    """The range of one input. With `scale = "log"`, it is sampled and learnt as a logarithm."""

    min: float
    max: float
    scale: Literal["linear", "log"] = "linear"
    unit: str = ""

    def __post_init__(self) -> None:
        if not math.isfinite(self.max - self.min):
            raise ValueError("min and max must be finite")
        if self.min > self.max:
            raise ValueError(f"the range is reversed: min = {self.min:g} is above max = {self.max:g}; swap them")
        if self.max - self.min <= _NARROWEST_RANGE * abs(self.max):
            raise ValueError("the range is empty: min must be below max; fix a constant in the problem instead")
        if self.scale == "log" and self.min <= 0:
            raise ValueError(f'scale = "log" needs min above 0, not {self.min:g}')


@dataclass(frozen=True)
class Output:
    """One quantity that the solver returns."""

    floor: float = 0.0  # error = |predicted - true| / max(|true|, floor)
    unit: str = ""
    shape: tuple[int, ...] = ()  # an array output is stored, but not learnt

    def __post_init__(self) -> None:
        if not 0 <= self.floor < math.inf:
            raise ValueError(f"floor must be a positive number, not {self.floor:g}")
        if min(self.shape, default=1) < 1 or math.prod(self.shape) > _MOST_VALUES:
            raise ValueError(f"shape must hold between 1 and {_MOST_VALUES:,} values")


def floors(outputs: Mapping[str, Output]) -> np.ndarray:
    """The floor of each output, for `relative_error`."""
    return np.array([output.floor for output in outputs.values()])


def relative_error(predicted: np.ndarray, true: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """The error of each value: Liu et al., Eq. 2, before the maximum, and with a floor under the denominator."""
    return np.abs(predicted - true) / np.maximum(np.abs(true), floor)


def require_floors(outputs: Mapping[str, Output], values: np.ndarray) -> None:
    """Refuse an output (a column of `values`) that reaches zero with no floor: its error has no bound."""
    for (name, output), column in zip(outputs.items(), values.T, strict=True):
        low = column.min()
        high = column.max()
        largest = np.abs(column).max()
        reaches_zero = low <= 0 <= high or np.abs(column).min() < _AS_GOOD_AS_ZERO * largest
        if reaches_zero and not output.floor:
            floor = _SUGGESTED_FLOOR * largest or 1
            raise SimjuryError(
                f"output '{name}' crosses or touches zero (it ran from {low:.3g} to {high:.3g}), where relative "
                f"error has no bound; give it a floor, such as `set=outputs.{name}.floor={floor:.1g}`"
            )


class Box:
    """The inputs' ranges, and the map between them and the unit cube. Points are rows."""

    def __init__(self, inputs: Iterable[Input]) -> None:
        ranges = list(inputs)
        self.low = np.array([span.min for span in ranges], dtype=float)
        self.high = np.array([span.max for span in ranges], dtype=float)
        self.log = np.array([span.scale == "log" for span in ranges])
        # The lowest and the highest values that count as inside.
        self.accepted = (self.low - _ROUND_OFF * np.abs(self.low), self.high + _ROUND_OFF * np.abs(self.high))

    def to_unit(self, points: np.ndarray) -> np.ndarray:
        """Map points from the inputs' own units to the unit cube."""
        low = self._on_scale(self.low)
        high = self._on_scale(self.high)
        return (self._on_scale(points) - low) / (high - low)

    def from_unit(self, unit: np.ndarray) -> np.ndarray:
        """Map points from the unit cube to the inputs' own units. Faces of the cube land exactly on the bounds."""
        points = self._on_scale(self.low) * (1 - unit) + self._on_scale(self.high) * unit
        np.exp(points, out=points, where=self.log)
        inside = np.clip(points, self.low, self.high)
        return np.select([unit <= 0, unit >= 1], [self.low, self.high], default=inside)

    def outside(self, points: np.ndarray) -> np.ndarray:
        """Which values lie outside their range by more than round-off."""
        lowest, highest = self.accepted
        return (points < lowest) | (points > highest)

    def _on_scale(self, points: np.ndarray) -> np.ndarray:
        """The points, with logarithms in place of the log-scaled inputs."""
        return np.log(points, out=np.array(points, dtype=float), where=self.log)
