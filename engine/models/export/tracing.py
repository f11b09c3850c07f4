"""Run a formula on symbols, so that an export translates it and does not restate it.

A member's `forward` works on matrices. It may use these, which every export has:

- `+ - * / **`, and the functions of `xp` in `ELEMENTWISE`, all with NumPy's broadcasting;
- the product `@`;
- slices with no step, written from the end: `a[..., :-1]` and `a[..., 2:3, :]`;
- `xp.sum(a, axis=-1, keepdims=True)`, or along -2.

An operand may also be a number, or a NumPy matrix, which the export then holds as a constant.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from types import EllipsisType
from typing import Any

import numpy as np

ELEMENTWISE = (
    *("add", "subtract", "multiply", "divide", "negative", "power", "minimum", "maximum"),
    *("abs", "sqrt", "exp", "expm1", "log", "tanh", "sin", "cos", "tan"),
)


class Tracer(ABC):
    """Stands in for the module `xp` in formulas that work element by element: `xp.exp(x)` is `apply("exp", x)`."""

    @abstractmethod
    def apply(self, function: str, *operands: Any) -> "Symbol":
        """`function` is one of `ELEMENTWISE`. An operand is a `Symbol` or a constant."""

    def __getattr__(self, function: str) -> Callable[..., "Symbol"]:
        if function not in ELEMENTWISE:
            raise AttributeError(f"an export cannot translate xp.{function}; {__name__} lists what it can")
        return partial(self.apply, function)

    def radians(self, x: Any) -> "Symbol":
        return self.multiply(x, math.pi / 180)


class MatrixTracer(Tracer):
    """A tracer whose symbols are matrices, which is enough to translate any kind of member."""

    @abstractmethod
    def matmul(self, left: Any, right: Any) -> "Symbol":
        """The matrix product."""

    @abstractmethod
    def take_range(self, matrix: "Symbol", axis: int, start: int, stop: int | None) -> "Symbol":
        """The rows (`axis` is -2) or columns (-1) that the slice `start:stop` takes. Either end may be negative."""

    @abstractmethod
    def sum_along(self, matrix: Any, axis: int) -> "Symbol":
        """The sum of the rows (`axis` is -2) or of the columns (-1), as a matrix."""

    @abstractmethod
    def sum_members(
        self, forward: "MemberFunction", parameters: Mapping[str, np.ndarray], outputs: int, x: "Symbol"
    ) -> "Symbol":
        """A loop that adds up `forward(member)`, where each member has one matrix from each of `parameters`.

        The result has `outputs` rows, and as many columns as `x`.
        """

    def sum(self, matrix: Any, axis: int, keepdims: bool) -> "Symbol":
        if axis not in (-2, -1) or not keepdims:
            raise TypeError("an export sums only along axis -2 or -1, with keepdims=True")
        return self.sum_along(matrix, axis)


@dataclass(frozen=True, eq=False)
class Symbol:
    """A value in the exported program. Arithmetic on it goes to its tracer."""

    xp: Tracer
    text: str  # its name or its source code there

    __array_ufunc__ = None  # so that NumPy leaves `array * symbol` to the symbol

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

    def __rtruediv__(self, other: Any) -> "Symbol":
        return self.xp.divide(other, self)

    def __pow__(self, other: Any) -> "Symbol":
        return self.xp.power(self, other)

    def __rpow__(self, other: Any) -> "Symbol":
        return self.xp.power(other, self)

    def __neg__(self) -> "Symbol":
        return self.xp.negative(self)

    def __matmul__(self, other: Any) -> "Symbol":
        return self.xp.matmul(self, other)

    def __rmatmul__(self, other: Any) -> "Symbol":
        return self.xp.matmul(other, self)

    def __getitem__(self, index: Any) -> "Symbol":
        match index:
            case (EllipsisType(), slice(step=None) as columns):
                rows = slice(None)
            case (EllipsisType(), slice(step=None) as rows, slice(step=None) as columns):
                pass
            case _:
                raise TypeError("an export takes only slices such as a[..., :-1] and a[..., 2:3, :]")
        result = self
        for axis, part in ((-2, rows), (-1, columns)):
            if part != slice(None):
                result = self.xp.take_range(result, axis, part.start or 0, part.stop)
        return result


MemberFunction = Callable[[Mapping[str, Symbol]], Symbol]
