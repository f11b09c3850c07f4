"""A cheaper fidelity's predictions as further inputs of a network: the Y1 of Chen, arXiv 2311.10278."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from simjury.engine.models.arithmetic import calculate
from simjury.engine.models.formulas import Array
from simjury.engine.space.variables import Box, Input

if TYPE_CHECKING:
    from simjury.engine.models.surrogate import Surrogate

Ask = Callable[[list[Array]], Sequence[Array]]  # the cheaper model's outputs from its inputs, a column each


@dataclass(frozen=True)
class Feature:
    """An output of the cheaper model. Formulas are in the dearer level's inputs and fixed quantities."""

    output: str
    at: Mapping[str, str | float] = field(default_factory=dict)  # by default, each input is the one of its name
    times: str | float = 1.0

    def place(self, inputs: Mapping[str, Input]) -> tuple[str | float, ...]:
        """A formula for each of the cheaper model's `inputs`."""
        return tuple(self.at.get(name, name) for name in inputs)


@dataclass(frozen=True, eq=False)
class Stack:
    below: "Surrogate"
    features: Mapping[str, Feature]
    constants: Mapping[str, float] = field(default_factory=dict)
    ranges: Mapping[str, Input] = field(default_factory=dict)  # of each feature, over the dearer level's box

    @property
    def places(self) -> dict[str, tuple[str | float, ...]]:
        return {name: feature.place(self.below.inputs) for name, feature in self.features.items()}

    def evaluate(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """(points, features), from a column for each of the dearer level's inputs."""
        return np.column_stack(self._values(columns, self._asker(columns), np))

    def to_unit(self, columns: Mapping[str, Array], ask: Ask | None = None, xp: Any = np) -> list[Array]:
        """Each feature, scaled to its range. An export gives its own `ask` and `xp`."""
        scaled = []
        for value, span in zip(
            self._values(columns, ask or self._asker(columns), xp), self.ranges.values(), strict=True
        ):
            low = span.min
            high = span.max
            if span.scale == "log":  # the range comes from probes, so a value may lie below it
                value = xp.log(xp.maximum(value, 1e-3 * low))
                low = np.log(low)
                high = np.log(high)
            scaled.append((value - low) / (high - low))
        return scaled

    def _values(self, columns: Mapping[str, Array], ask: Ask, xp: Any) -> list[Array]:
        known = {**self.constants, **columns}
        outputs = list(self.below.outputs)
        places = self.places
        answers = {
            place: ask([calculate(part, known, xp) for part in place]) for place in dict.fromkeys(places.values())
        }
        return [
            answers[places[name]][outputs.index(feature.output)] * calculate(feature.times, known, xp)
            for name, feature in self.features.items()
        ]

    def _asker(self, columns: Mapping[str, np.ndarray]) -> Ask:
        rows = np.shape(next(iter(columns.values())))
        return lambda place: list(self.below.evaluate(np.column_stack([np.broadcast_to(x, rows) for x in place])).T)


def network_inputs(points: np.ndarray, inputs: Mapping[str, Input], stack: Stack | None) -> np.ndarray:
    """The points in the unit cube, and beside them the features of `stack`."""
    unit = Box(inputs.values()).to_unit(points)
    return np.column_stack([unit, *stack.to_unit(dict(zip(inputs, points.T, strict=True)))]) if stack else unit
