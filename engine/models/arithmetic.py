"""Users' formulas. They are interpreted here, one operation at a time, and never run as code."""

import ast
import math
from collections.abc import Mapping
from typing import Any

from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.models.formulas import Array

_LONGEST = 300  # characters
_OPERATORS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.Pow: "power"}
_FUNCTIONS = {name: name for name in ("abs", "cos", "exp", "log", "radians", "sin", "sqrt", "tan")}
_FUNCTIONS |= {"max": "maximum", "min": "minimum"}


def calculate(formula: str | float, values: Mapping[str, Array], xp: Any) -> Array:
    """The formula's value. `xp` is NumPy, or a tracer that translates it."""
    text = " ".join(str(formula).split())
    if text in values:  # a name may hold - or .
        return values[text]
    known = {"pi": math.pi, **values}

    def value(node: ast.expr) -> Array:
        match node:
            case ast.Constant(int() | float() as number) if math.isfinite(number):
                return float(number)
            case ast.Name(name):
                if name not in known:
                    raise SimjuryError(f"'{name}' in '{text}' is not an input; {suggest(name, known)}")
                return known[name]
            case ast.UnaryOp(ast.USub(), operand):
                return xp.negative(value(operand))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return getattr(xp, _OPERATORS[type(operator)])(value(left), value(right))
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                wanted = 2 if name in ("max", "min") else 1
                if len(arguments) == wanted:
                    return getattr(xp, _FUNCTIONS[name])(*map(value, arguments))
        raise SimjuryError(
            f"cannot calculate '{ast.unparse(node)}'; a formula has numbers, inputs, + - * / ** and brackets, "
            f"and the functions {', '.join(_FUNCTIONS)} (min and max take two values)"
        )

    if len(text) > _LONGEST:
        raise SimjuryError(f"a formula may have {_LONGEST} characters, not {len(text)}")
    try:
        return value(ast.parse(text, mode="eval").body)
    except (SyntaxError, OverflowError) as error:
        raise SimjuryError(f"'{text}' is not a formula: {error.args[0]}") from error
