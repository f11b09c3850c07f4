"""Translate formulas into JavaScript. No text of a user's or of a model file's gets into the source."""

import json
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Any

import numpy as np

from simjury.engine.models.base_ensemble import BaseEnsemble
from simjury.engine.models.export.tracing import MatrixTracer, MemberFunction, Symbol, Tracer
from simjury.engine.models.mixture import Mixture
from simjury.engine.models.stack import Stack

_SOURCE = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "negative": "(- {})",
    "power": "Math.pow({}, {})",
    "minimum": "Math.min({}, {})",
    "maximum": "Math.max({}, {})",
    **{name: f"Math.{name}({{}})" for name in ("abs", "cos", "exp", "expm1", "log", "sin", "sqrt", "tan", "tanh")},
}


def to_javascript(formula: Callable[..., Any], *arguments: str) -> str:
    """An arrow function of numbers, from `formula(*arguments, xp)`. A tuple of results becomes an array."""
    xp = _Expressions()
    result = formula(*(Symbol(xp, name) for name in arguments), xp)
    body = result.text if isinstance(result, Symbol) else _list(result)
    return f"({', '.join(arguments)}) => {body}"


def features_to_javascript(stack: Stack | None, inputs: Iterable[str]) -> str:
    """`Stack.to_unit`, as an arrow function of a point and of the lower fidelity's model."""
    if not stack:
        return "() => []"
    xp = _Expressions()
    places: list[str] = []

    def ask(place: list[Any]) -> list[Symbol]:
        answer = f"y[{len(places)}]"
        places.append(_list(place))
        return [Symbol(xp, f"{answer}[{index}]") for index in range(len(stack.below.outputs))]

    columns = {name: Symbol(xp, f"x[{index}]") for index, name in enumerate(inputs)}
    features = _list(stack.to_unit(columns, ask, xp))
    return f"(x, below) => {{ const y = [{', '.join(places)}].map(below); return {features}; }}"


def mean_to_javascript(ensemble: BaseEnsemble | Mixture) -> tuple[str, list[np.ndarray]]:
    """`ensemble.mean` as an arrow function of `(unit, arrays)`, and those arrays.

    It works on the matrices of the calculator's `matrices.js`, with points as columns.
    """
    xp = _Statements()
    result = ensemble.trace_mean(Symbol(xp, "unit"), xp)
    return "\n".join(["(unit, arrays) => {", *xp.lines, f"return {result.text};", "}"]), xp.arrays


class _Expressions(Tracer):
    """Each symbol is the source of an expression for a number."""

    def apply(self, function: str, *operands: Any) -> Symbol:
        return Symbol(self, _SOURCE[function].format(*map(_number, operands)))


class _Statements(MatrixTracer):
    """Each symbol is the name of a matrix, and each operation is a line that calls `matrices.js`."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.arrays: list[np.ndarray] = []
        self._names = (f"v{number}" for number in count())

    def apply(self, function: str, *operands: Any) -> Symbol:
        element = _SOURCE[function].format("a", "b")
        return self._assign(f"elementwise((a, b) => {element}, {', '.join(map(self._matrix, operands))})")

    def matmul(self, left: Any, right: Any) -> Symbol:
        return self._assign(f"product({self._matrix(left)}, {self._matrix(right)})")

    def take_range(self, matrix: Symbol, axis: int, start: int, stop: int | None) -> Symbol:
        function = "takeRows" if axis == -2 else "takeColumns"
        end = "Infinity" if stop is None else int(stop)
        return self._assign(f"{function}({matrix.text}, {int(start)}, {end})")

    def sum_along(self, matrix: Any, axis: int) -> Symbol:
        function = "sumRows" if axis == -2 else "sumColumns"
        return self._assign(f"{function}({self._matrix(matrix)})")

    def sum_members(
        self, forward: MemberFunction, parameters: Mapping[str, np.ndarray], outputs: int, x: Symbol
    ) -> Symbol:
        total = next(self._names)
        members = len(next(iter(parameters.values())))
        self.lines.append(f"let {total} = filled({outputs}, {x.text}.columns, 0);")
        self.lines.append(f"for (let member = 0; member < {members}; member++) {{")
        member = {name: self._assign(f"matrixOf({self._store(array)}, member)") for name, array in parameters.items()}
        new_total = Symbol(self, total) + forward(member)
        self.lines.append(f"{total} = {new_total.text};")
        self.lines.append("}")
        return Symbol(self, total)

    def _assign(self, source: str) -> Symbol:
        name = next(self._names)
        self.lines.append(f"const {name} = {source};")
        return Symbol(self, name)

    def _store(self, array: np.ndarray) -> str:
        self.arrays.append(array)
        return f"arrays[{len(self.arrays) - 1}]"

    def _matrix(self, operand: Any) -> str:
        if isinstance(operand, Symbol):
            return operand.text
        if np.ndim(operand) == 0:
            return f"filled(1, 1, {_number(operand)})"
        return f"matrixOf({self._store(np.atleast_2d(operand))}, 0)"


def _number(operand: Any) -> str:
    return operand.text if isinstance(operand, Symbol) else json.dumps(float(operand))  # JavaScript's Infinity and NaN


def _list(operands: Iterable[Any]) -> str:
    return f"[{', '.join(map(_number, operands))}]"
