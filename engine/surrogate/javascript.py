"""Translate an elementwise formula into JavaScript."""

from collections.abc import Callable
from typing import Any

from simjury.engine.surrogate.tracing import Symbol, Tracer

_SOURCE = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "negative": "(-{})",
    "power": "Math.pow({}, {})",
    "exp": "Math.exp({})",
    "expm1": "Math.expm1({})",
    "minimum": "Math.min({}, {})",
    "maximum": "Math.max({}, {})",
}


class _JavaScript(Tracer):
    def apply(self, function: str, *operands: Any) -> Symbol:
        sources = (operand.text if isinstance(operand, Symbol) else repr(float(operand)) for operand in operands)
        return Symbol(self, _SOURCE[function].format(*sources))


def to_javascript(formula: Callable[..., Any], *arguments: str) -> str:
    """An arrow function of numbers, from `formula(*arguments, xp)`. A tuple of results becomes an array."""
    xp = _JavaScript()
    result = formula(*(Symbol(xp, name) for name in arguments), xp)
    body = result.text if isinstance(result, Symbol) else f"[{', '.join(part.text for part in result)}]"
    return f"({', '.join(arguments)}) => {body}"
