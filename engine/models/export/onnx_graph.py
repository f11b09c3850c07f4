"""Build an ONNX graph by doing arithmetic on symbols."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from simjury.engine.models.export.tracing import Symbol, Tracer

OPSET = 17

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
    "minimum": "Min",
    "maximum": "Max",
}


class Graph(Tracer):
    """Python numbers become doubles. Arrays keep their type."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []  # all in the outermost graph, where loop bodies see them too
        self._names = (f"v{number}" for number in count())

    def apply(self, function: str, *operands: Any) -> Symbol:
        return self.node(_OPERATORS[function], *operands)

    def expm1(self, x: Symbol) -> Symbol:
        """ONNX has no such operator. Unlike exp(x) - 1, this identity keeps a nearly linear link's digits."""
        return self.node("Tanh", 0.5 * x) * (self.exp(x) + 1)

    def cos(self, x: Any) -> Symbol:
        """Of the trigonometric operators, runtimes have only Sin for doubles."""
        return self.sin(self.add(x, math.pi / 2))

    def tan(self, x: Any) -> Symbol:
        return self.sin(x) / self.cos(x)

    def node(self, operator: str, *operands: Any, **attributes: Any) -> Symbol:
        result = self._symbol()
        self._nodes.append(helper.make_node(operator, list(map(self._name, operands)), [result.text], **attributes))
        return result

    def fold(self, step: Callable[..., Symbol], start: Symbol, sequences: Sequence[np.ndarray]) -> Symbol:
        """`state = step(state, *items)` along the first axis of `sequences`. The items arrive as doubles."""
        state = self._symbol()
        items = [self._symbol() for _ in sequences]
        types = [helper.np_dtype_to_tensor_dtype(sequence.dtype) for sequence in sequences]
        with self._body() as nodes:
            end = step(state, *(self.node("Cast", item, to=TensorProto.DOUBLE) for item in items))
        body = helper.make_graph(nodes, "step", [_declare(state), *map(_declare, items, types)], [_declare(end)])
        return self.node("Scan", start, *sequences, body=body, num_scan_inputs=len(sequences))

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
        naming = [helper.make_node("Identity", [symbol.text], [output.name]) for symbol, output in results]
        outputs = [output for _, output in results]
        return helper.make_graph(self._nodes + naming, name, [argument], outputs, self._constants)

    @contextmanager
    def _body(self) -> Iterator[list[NodeProto]]:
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


def _declare(symbol: Symbol, kind: int = TensorProto.DOUBLE) -> ValueInfoProto:
    return helper.make_tensor_value_info(symbol.text, kind, None)
