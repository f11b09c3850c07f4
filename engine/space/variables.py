"""Inputs, outputs, and the one definition of error."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from simjury.engine.errors import SimjuryError


@dataclass(frozen=True)
class Input:
    min: float
    max: float
    scale: Literal["linear", "log"] = "linear"
    unit: str = ""

    def __post_init__(self) -> None:
        if not math.isfinite(self.max - self.min):
            raise ValueError("min and max must be finite")
        if self.min > self.max:
            raise ValueError(f"the range is reversed: min = {self.min:g} is above max = {self.max:g}; swap them")
        if self.max - self.min <= 1e-9 * abs(self.max):
            raise ValueError("the range is empty: min must be below max; fix a constant in the problem instead")
        if self.scale == "log" and self.min <= 0:
            raise ValueError(f'scale = "log" needs min above 0, not {self.min:g}')


@dataclass(frozen=True)
class Output:
    floor: float = 0.0  # error = |predicted - true| / max(|true|, floor)
    unit: str = ""
    shape: tuple[int, ...] = ()  # an array output is stored, but not learnt

    def __post_init__(self) -> None:
        if not 0 <= self.floor < math.inf:
            raise ValueError(f"floor must be a positive number, not {self.floor:g}")
        if min(self.shape, default=1) < 1 or math.prod(self.shape) > 10**7:
            raise ValueError("shape must hold between 1 and 10,000,000 values")


def floors(outputs: Mapping[str, Output]) -> np.ndarray:
    return np.array([output.floor for output in outputs.values()])


def relative_error(predicted: np.ndarray, true: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """Liu et al., Eq. 2, before the maximum, and with a floor under the denominator."""
    return np.abs(predicted - true) / np.maximum(np.abs(true), floor)


def require_floors(outputs: Mapping[str, Output], values: np.ndarray) -> None:
    """Refuse an output (a column of `values`) that reaches zero with no floor: its error has no bound."""
    for (name, output), column in zip(outputs.items(), values.T, strict=True):
        low = column.min()
        high = column.max()
        largest = np.abs(column).max()
        if not output.floor and (low <= 0 <= high or np.abs(column).min() < 1e-14 * largest):
            raise SimjuryError(
                f"output '{name}' crosses or touches zero (it ran from {low:.3g} to {high:.3g}), where relative "
                f"error has no bound; give it a floor, such as `set=outputs.{name}.floor={0.1 * largest or 1:.1g}`"
            )


class Box:
    """The inputs' ranges, and the map between them and the unit cube. Points are rows."""

    def __init__(self, inputs: Iterable[Input]) -> None:
        ranges = list(inputs)
        self.low = np.array([r.min for r in ranges], dtype=float)
        self.high = np.array([r.max for r in ranges], dtype=float)
        self.accepted = self.low - 1e-12 * np.abs(self.low), self.high + 1e-12 * np.abs(self.high)
        self.log = np.array([r.scale == "log" for r in ranges])

    def _linear(self, points: np.ndarray) -> np.ndarray:
        return np.log(points, out=np.array(points, dtype=float), where=self.log)

    def to_unit(self, points: np.ndarray) -> np.ndarray:
        low = self._linear(self.low)
        high = self._linear(self.high)
        return (self._linear(points) - low) / (high - low)

    def from_unit(self, unit: np.ndarray) -> np.ndarray:
        """Faces of the cube land exactly on the bounds."""
        points = self._linear(self.low) * (1 - unit) + self._linear(self.high) * unit
        np.exp(points, out=points, where=self.log)
        return np.select([unit <= 0, unit >= 1], [self.low, self.high], np.clip(points, self.low, self.high))

    def outside(self, points: np.ndarray) -> np.ndarray:
        """Which values lie outside their range by more than round-off."""
        return (points < self.accepted[0]) | (points > self.accepted[1])
