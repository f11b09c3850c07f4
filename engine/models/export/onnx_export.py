"""A surrogate as an ONNX model, in double precision and with standard operators only.

Rows go through in tiles and members one at a time, so a runtime's memory grows with neither.
"""

import json
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import numpy as np
from onnx import TensorProto, checker, helper

from simjury.engine.errors import SimjuryError
from simjury.engine.models.export.datasheet import as_text, metadata
from simjury.engine.models.export.onnx_graph import OPSET, Graph, integers
from simjury.engine.models.export.tracing import Symbol
from simjury.engine.models.region import REACH, FailingRegion
from simjury.engine.models.stack import Stack
from simjury.engine.models.surrogate import FLAG, Surrogate
from simjury.engine.models.surrogate_file import ensemble_to_stored
from simjury.engine.space.variables import Box

_TILE_ROWS = 512
_TILE_DISTANCES = 2**18
_FEWEST_TILE_ROWS = 8
_MOST_BYTES = 0.95 * checker.MAXIMUM_PROTOBUF  # of the members' arrays, which leaves room for the rest
_USAGE = f"""Give `inputs` as doubles, one row a point, with the columns and units above. `outputs` is laid out alike.
The claim does not hold for a row where `outside` (the ranges) or `{FLAG}` (the solver fails there) is true."""


def to_onnx(model: Surrogate) -> bytes:
    """The content of an ONNX file, with the input `inputs` and the outputs `outputs`, `outside` and `excluded`."""
    if _bytes_of_members(model) > _MOST_BYTES:
        raise SimjuryError("this committee is too large for ONNX, which holds 2 GB; export it as npz")
    xp = Graph()
    box = Box(model.inputs.values())
    region = model.excluded
    points = Symbol(xp, "inputs")
    unit = _to_unit(xp, box, points)
    outputs = _in_tiles(xp, lambda tile: _evaluate(xp, model, tile), points, _TILE_ROWS)
    outside = _outside(xp, box, points)
    excluded = _excluded(xp, region, unit) if region else xp.node("Xor", outside, outside)  # all false

    declare = helper.make_tensor_value_info
    graph = xp.finish(
        "surrogate",
        declare(points.text, TensorProto.DOUBLE, ["points", len(model.inputs)], ", ".join(model.inputs)),
        [
            (outputs, declare("outputs", TensorProto.DOUBLE, ["points", len(model.outputs)], ", ".join(model.outputs))),
            (outside, declare("outside", TensorProto.BOOL, ["points"], "an input is out of its range, or is NaN")),
            (excluded, declare(FLAG, TensorProto.BOOL, ["points"], "the point lies where the solver fails")),
        ],
    )
    exported = helper.make_model_gen_version(
        graph,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="simjury",
        producer_version=version("simjury"),
        doc_string=f"{as_text(model)}\n\n{_USAGE}",
    )
    helper.set_model_props(exported, {key: json.dumps(value) for key, value in metadata(model).items()})
    return exported.SerializeToString()


def _bytes_of_members(model: Surrogate) -> int:
    _, arrays = ensemble_to_stored(model.ensemble)
    own = sum(np.asarray(array).nbytes for array in arrays.values())
    if not model.stack:
        return own
    return own + len(set(model.stack.places.values())) * _bytes_of_members(model.stack.below)


def _to_unit(xp: Graph, box: Box, points: Symbol) -> Symbol:
    """`Box.to_unit`."""
    low = np.log(box.low, out=box.low.copy(), where=box.log)
    high = np.log(box.high, out=box.high.copy(), where=box.log)
    return (xp.node("Where", box.log, xp.node("Log", points), points) - low) / (high - low)


def _outside(xp: Graph, box: Box, points: Symbol) -> Symbol:
    """Whether any of a point's inputs is out of its range, or is NaN."""
    low, high = box.accepted
    within = xp.node("And", xp.node("GreaterOrEqual", points, low), xp.node("LessOrEqual", points, high))
    count = xp.node("ReduceSum", xp.node("Cast", within, to=TensorProto.DOUBLE), integers(1), keepdims=0)
    return xp.node("Less", count, len(low))


def _evaluate(xp: Graph, model: Surrogate, points: Symbol) -> Symbol:
    """`Surrogate.evaluate`."""
    unit = _to_unit(xp, Box(model.inputs.values()), points)
    if model.stack:
        columns = dict(zip(model.inputs, _columns(xp, points, len(model.inputs)), strict=True))
        unit = xp.node("Concat", unit, *_features(xp, model.stack, columns), axis=1)
    mean = model.ensemble.trace_mean(xp.node("Transpose", unit), xp)
    return xp.node("Transpose", mean)


def _features(xp: Graph, stack: Stack, columns: dict[str, Symbol]) -> list[Symbol]:
    """`Stack.to_unit`. The lower fidelity's model enters the graph once for each place where it is evaluated."""
    column_shape = xp.node("Shape", next(iter(columns.values())))

    def ask(place: list[Any]) -> list[Symbol]:
        points = xp.node("Concat", *(xp.node("Expand", column, column_shape) for column in place), axis=1)
        return _columns(xp, _evaluate(xp, stack.below, points), len(stack.below.outputs))

    return stack.to_unit(columns, ask, xp)


def _columns(xp: Graph, matrix: Symbol, count: int) -> list[Symbol]:
    return [xp.node("Gather", matrix, integers(column), axis=1) for column in range(count)]


def _excluded(xp: Graph, region: FailingRegion, unit: Symbol) -> Symbol:
    """`FailingRegion.contains`."""

    def distance(tile: Symbol, known: np.ndarray) -> Symbol:
        # A product finds the nearest point. Its distance is then taken directly, since the product cancels badly.
        stored = xp.node("Identity", known)
        score = xp.node("Gemm", tile, stored, np.sum(known**2, axis=1), alpha=-2.0, transB=1)
        offset = tile - xp.node("Gather", stored, xp.node("ArgMin", score, axis=1, keepdims=0))
        return xp.node("Sqrt", xp.node("ReduceSum", offset * offset, integers(1)))

    def clearance(tile: Symbol) -> Symbol:
        failed = region.failed * region.weights
        succeeded = region.succeeded * region.weights
        return distance(tile, failed.astype(float)) - REACH * distance(tile, succeeded.astype(float))

    rows = max(_FEWEST_TILE_ROWS, min(_TILE_ROWS, _TILE_DISTANCES // max(len(region.failed), len(region.succeeded))))
    clearances = _in_tiles(xp, clearance, unit * region.weights, rows)
    return xp.node("LessOrEqual", xp.node("Squeeze", clearances, integers(1)), 0)


def _in_tiles(xp: Graph, function: Callable[[Symbol], Symbol], matrix: Symbol, most: int) -> Symbol:
    """`function`, from a matrix to one with as many rows, on equal tiles of at most `most` rows. No tile is empty."""
    rows = xp.node("Shape", matrix, end=1)
    tiles = xp.node("Add", xp.node("Div", rows, integers(most)), integers(1))
    size = xp.node("Add", xp.node("Div", rows, tiles), integers(1))
    padding = xp.node("Concat", integers(0, 0), tiles * size - rows, integers(0), axis=0)
    shape = xp.node("Concat", tiles, size, integers(-1), axis=0)
    results = xp.map(function, xp.node("Reshape", xp.node("Pad", matrix, padding), shape))
    return xp.node("Slice", xp.node("Flatten", results, axis=2), integers(0), rows)
