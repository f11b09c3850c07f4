"""Build an ONNX graph by doing arithmetic on symbols."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from simjury.engine.models.export.tracing import MatrixTracer, MemberFunction, Symbol

OPSET = 17
_TO_THE_END = np.iinfo(np.int64).max  # of a slice

_OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negative": "Neg",
    "power": "Pow",
    "abs": "Abs",
    "exp": "Exp",
    "log": "Log",
    "sin": "Sin",
    "sqrt": "Sqrt",
    "tanh": "Tanh",
    "minimum": "Min",
    "maximum": "Max",
}


class Graph(MatrixTracer):
    """Formulas are computed in doubles. `node` adds any other operator, and its arrays keep their type."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []  # all in the outermost graph, where loop bodies see them too
        self._names = (f"v{number}" for number in count())

    def apply(self, function: str, *operands: Any) -> Symbol:
        return self.node(_OPERATORS[function], *map(_as_double, operands))

    def matmul(self, left: Any, right: Any) -> Symbol:
        return self.node("MatMul", _as_double(left), _as_double(right))

    def take_range(self, matrix: Symbol, axis: int, start: int, stop: int | None) -> Symbol:
        end = _TO_THE_END if stop is None else stop
        return self.node("Slice", matrix, integers(start), integers(end), integers(axis))

    def sum_along(self, matrix: Any, axis: int) -> Symbol:
        return self.node("ReduceSum", _as_double(matrix), integers(axis))

    def sum_members(
        self, forward: MemberFunction, parameters: Mapping[str, np.ndarray], outputs: int, x: Symbol
    ) -> Symbol:
        """The parameters are stored in their own type, and become doubles one member at a time."""
        shape = self.node("Concat", integers(outputs), self.node("Shape", x, start=1), axis=0)
        zeros = self.node("Expand", 0, shape)
        total = self._symbol()
        stored = {name: self._symbol() for name in parameters}
        with self._body() as nodes:
            member = {name: self.node("Cast", matrix, to=TensorProto.DOUBLE) for name, matrix in stored.items()}
            new_total = total + forward(member)
        arguments = [_declare(total)]
        for name, array in parameters.items():
            arguments.append(_declare(stored[name], helper.np_dtype_to_tensor_dtype(array.dtype)))
        body = helper.make_graph(nodes, "step", arguments, [_declare(new_total)])
        return self.node("Scan", zeros, *parameters.values(), body=body, num_scan_inputs=len(parameters))

    def expm1(self, x: Symbol) -> Symbol:
        """ONNX has no such operator. Unlike exp(x) - 1, this identity keeps a nearly linear link's digits."""
        return self.tanh(0.5 * x) * (self.exp(x) + 1)

    def cos(self, x: Any) -> Symbol:
        """Of the trigonometric operators, runtimes have only Sin for doubles."""
        return self.sin(self.add(x, math.pi / 2))

    def tan(self, x: Any) -> Symbol:
        return self.sin(x) / self.cos(x)

    def node(self, operator: str, *operands: Any, **attributes: Any) -> Symbol:
        """The one result of an ONNX operator. An operand is a symbol, an array, or a number, which is a double."""
        result = self._symbol()
        self._nodes.append(helper.make_node(operator, list(map(self._name, operands)), [result.text], **attributes))
        return result

    def map(self, function: Callable[[Symbol], Symbol], sequence: Symbol) -> Symbol:
        """`function` of each item along the first axis, one at a time, stacked."""
        item = self._symbol()
        with self._body() as nodes:
            result = function(item)
        body = helper.make_graph(nodes, "each", [_declare(item)], [_declare(result)])
        return self.node("Scan", sequence, body=body, num_scan_inputs=1)

    def finish(
        self, name: str, argument: ValueInfoProto, results: Sequence[tuple[Symbol, ValueInfoProto]]
    ) -> GraphProto:
        """The graph from `argument` to `results`, which pairs each symbol with its declaration as an output."""
        naming = [helper.make_node("Identity", [symbol.text], [output.name]) for symbol, output in results]
        outputs = [output for _, output in results]
        return helper.make_graph(self._nodes + naming, name, [argument], outputs, self._constants)

    @contextmanager
    def _body(self) -> Iterator[list[NodeProto]]:
        """Collect the block's nodes apart, as the body of a loop."""
        outer = self._nodes
        self._nodes = []
        yield self._nodes
        self._nodes = outer

    def _symbol(self) -> Symbol:
        return Symbol(self, next(self._names))

    def _name(self, operand: Any) -> str:
        if isinstance(operand, Symbol):
            return operand.text
        values = operand if isinstance(operand, np.ndarray) else np.array(operand, float)
        self._constants.append(numpy_helper.from_array(values, next(self._names)))
        return self._constants[-1].name


def integers(*values: int) -> np.ndarray:
    """An operand that gives axes, sizes or indices."""
    return np.array(values, np.int64)


def _as_double(operand: Any) -> Any:
    return operand if isinstance(operand, Symbol) else np.asarray(operand, float)


def _declare(symbol: Symbol, kind: int = TensorProto.DOUBLE) -> ValueInfoProto:
    return helper.make_tensor_value_info(symbol.text, kind, None)
