"""Translate formulas into JavaScript."""

from collections.abc import Callable, Iterable
from typing import Any

from simjury.engine.models.export.tracing import Symbol, Tracer
from simjury.engine.models.stack import Stack

_SOURCE = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "negative": "(- {})",
    "power": "Math.pow({}, {})",
    **{name: f"Math.{name}({{}})" for name in ("abs", "cos", "exp", "expm1", "log", "sin", "sqrt", "tan")},
    "minimum": "Math.min({}, {})",
    "maximum": "Math.max({}, {})",
}


class _JavaScript(Tracer):
    def apply(self, function: str, *operands: Any) -> Symbol:
        return Symbol(self, _SOURCE[function].format(*map(_source, operands)))


def to_javascript(formula: Callable[..., Any], *arguments: str) -> str:
    """An arrow function of numbers, from `formula(*arguments, xp)`. A tuple of results becomes an array."""
    xp = _JavaScript()
    result = formula(*(Symbol(xp, name) for name in arguments), xp)
    body = result.text if isinstance(result, Symbol) else _array(result)
    return f"({', '.join(arguments)}) => {body}"


def features_to_javascript(stack: Stack | None, inputs: Iterable[str]) -> str:
    """`Stack.to_unit`, as an arrow function of a point and of the cheaper model. No text of the user's is in it."""
    xp = _JavaScript()
    places = []

    def ask(place: list[Any]) -> list[Symbol]:
        places.append(_array(place))
        return [Symbol(xp, f"y[{len(places) - 1}][{i}]") for i in range(len(stack.below.outputs) if stack else 0)]

    columns = {name: Symbol(xp, f"x[{i}]") for i, name in enumerate(inputs)}
    features = _array(stack.to_unit(columns, ask, xp) if stack else ())
    return f"(x, below) => {{ const y = [{', '.join(places)}].map(below); return {features}; }}"


def _source(operand: Any) -> str:
    return operand.text if isinstance(operand, Symbol) else repr(float(operand))


def _array(operands: Iterable[Any]) -> str:
    return f"[{', '.join(map(_source, operands))}]"
