"""A lower fidelity's predictions as further inputs of a network: the Y1 of Chen, arXiv 2311.10278."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from simjury.engine.models.arithmetic import calculate
from simjury.engine.models.formulas import Array
from simjury.engine.space.variables import Box, Input

if TYPE_CHECKING:
    from simjury.engine.models.surrogate import Surrogate

Ask = Callable[[list[Array]], Sequence[Array]]  # the lower fidelity's outputs from its inputs, a column each

_LEAST_OF_LOG_RANGE = 1e-3  # a log-scaled feature is at least this share of its range's lower end


@dataclass(frozen=True)
class Feature:
    """An output of the lower fidelity's model. Formulas are in the higher fidelity's inputs and fixed quantities."""

    output: str
    at: Mapping[str, str | float] = field(default_factory=dict)  # by default, each input is the one of its name
    times: str | float = 1.0

    def place(self, inputs: Mapping[str, Input]) -> tuple[str | float, ...]:
        """Where the lower fidelity's model is evaluated: a formula for each of its `inputs`."""
        return tuple(self.at.get(name, name) for name in inputs)


@dataclass(frozen=True, eq=False)
class Stack:
    """The lower fidelity's model, and the features that a higher fidelity takes from it."""

    below: "Surrogate"
    features: Mapping[str, Feature]
    constants: Mapping[str, float] = field(default_factory=dict)
    ranges: Mapping[str, Input] = field(default_factory=dict)  # of each feature, over the higher fidelity's box

    @property
    def places(self) -> dict[str, tuple[str | float, ...]]:
        """The `Feature.place` of each feature."""
        return {name: feature.place(self.below.inputs) for name, feature in self.features.items()}

    def evaluate(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """The features as (points, features), from a column for each of the higher fidelity's inputs."""
        return np.column_stack(self._values(columns, self._asker(columns), np))

    def to_unit(self, columns: Mapping[str, Array], ask: Ask | None = None, xp: Any = np) -> list[Array]:
        """Each feature, scaled to its range. An export gives its own `ask` and `xp`."""
        values = self._values(columns, ask or self._asker(columns), xp)
        scaled = []
        for value, span in zip(values, self.ranges.values(), strict=True):
            low = span.min
            high = span.max
            if span.scale == "log":  # the range comes from probes, so a value may lie below it
                value = xp.log(xp.maximum(value, _LEAST_OF_LOG_RANGE * low))
                low = np.log(low)
                high = np.log(high)
            scaled.append((value - low) / (high - low))
        return scaled

    def _values(self, columns: Mapping[str, Array], ask: Ask, xp: Any) -> list[Array]:
        known = {**self.constants, **columns}
        outputs = list(self.below.outputs)
        places = self.places
        answers = {}
        for place in places.values():
            if place not in answers:  # features at one place share one evaluation
                answers[place] = ask([calculate(formula, known, xp) for formula in place])
        return [
            answers[places[name]][outputs.index(feature.output)] * calculate(feature.times, known, xp)
            for name, feature in self.features.items()
        ]

    def _asker(self, columns: Mapping[str, np.ndarray]) -> Ask:
        rows = np.shape(next(iter(columns.values())))

        def ask(place: list[Array]) -> list[Array]:
            points = np.column_stack([np.broadcast_to(column, rows) for column in place])
            return list(self.below.evaluate(points).T)

        return ask


def network_inputs(points: np.ndarray, inputs: Mapping[str, Input], stack: Stack | None) -> np.ndarray:
    """The points in the unit cube, and beside them the features of `stack`."""
    unit = Box(inputs.values()).to_unit(points)
    if not stack:
        return unit
    columns = dict(zip(inputs, points.T, strict=True))
    return np.column_stack([unit, *stack.to_unit(columns)])
