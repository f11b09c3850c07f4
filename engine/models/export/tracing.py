"""Run the functions of `formulas.py` on symbols, so that an export translates them and does not restate them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any


class Tracer(ABC):
    """Stands in for the module `xp`: `xp.exp(x)` is `apply("exp", x)`."""

    @abstractmethod
    def apply(self, function: str, *operands: Any) -> "Symbol":
        """`function` has NumPy's name. An operand is a `Symbol` or a constant."""

    def __getattr__(self, function: str) -> Callable[..., "Symbol"]:
        return partial(self.apply, function)

    def radians(self, x: Any) -> "Symbol":
        return self.multiply(x, math.pi / 180)


@dataclass(frozen=True, eq=False)
class Symbol:
    """A value in the exported program. Arithmetic on it goes to its tracer."""

    xp: Tracer
    text: str  # its name or its source code there

    def __add__(self, other: Any) -> "Symbol":
        return self.xp.add(self, other)

    def __radd__(self, other: Any) -> "Symbol":
        return self.xp.add(other, self)

    def __sub__(self, other: Any) -> "Symbol":
        return self.xp.subtract(self, other)

    def __rsub__(self, other: Any) -> "Symbol":
        return self.xp.subtract(other, self)

    def __mul__(self, other: Any) -> "Symbol":
        return self.xp.multiply(self, other)

    def __rmul__(self, other: Any) -> "Symbol":
        return self.xp.multiply(other, self)

    def __truediv__(self, other: Any) -> "Symbol":
        return self.xp.divide(self, other)

    def __pow__(self, other: Any) -> "Symbol":
        return self.xp.power(self, other)

    def __neg__(self) -> "Symbol":
        return self.xp.negative(self)
