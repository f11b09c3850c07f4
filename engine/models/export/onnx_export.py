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
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.export.datasheet import as_text, metadata
from simjury.engine.models.export.onnx_graph import OPSET, Graph
from simjury.engine.models.export.tracing import Symbol
from simjury.engine.models.formulas import ACTIVATIONS, Link, warp
from simjury.engine.models.region import REACH, FailingRegion
from simjury.engine.models.surrogate import FLAG, Surrogate
from simjury.engine.space.variables import Box

_TILE_ROWS = 512
_TILE_DISTANCES = 2**18
_USAGE = f"""Give `inputs` as doubles, one row a point, with the columns and units above. `outputs` is laid out alike.
The claim does not hold for a row where `outside` (the ranges) or `{FLAG}` (the solver fails there) is true."""


def to_onnx(model: Surrogate) -> bytes:
    if model.work * max(level.ensemble.kernels[0].itemsize for level in model.levels) > 0.95 * checker.MAXIMUM_PROTOBUF:
        raise SimjuryError("this committee is too large for ONNX, which holds 2 GB; export it as npz")
    xp = Graph()
    box = Box(model.inputs.values())
    region = model.excluded
    points = Symbol(xp, "inputs")
    unit = _to_unit(xp, box, points)
    outputs = _in_tiles(xp, lambda tile: _evaluate(xp, model, tile), points, _TILE_ROWS)
    outside = _outside(xp, box, points)
    excluded = _excluded(xp, region, unit) if region else xp.node("Xor", outside, outside)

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


def _to_unit(xp: Graph, box: Box, points: Symbol) -> Symbol:
    low, high = (np.log(bound, out=bound.copy(), where=box.log) for bound in (box.low, box.high))
    return (xp.node("Where", box.log, xp.node("Log", points), points) - low) / (high - low)


def _outside(xp: Graph, box: Box, points: Symbol) -> Symbol:
    low, high = box.accepted
    within = xp.node("And", xp.node("GreaterOrEqual", points, low), xp.node("LessOrEqual", points, high))
    count = xp.node("ReduceSum", xp.node("Cast", within, to=TensorProto.DOUBLE), _integers(1), keepdims=0)
    return xp.node("Less", count, len(low))


def _evaluate(xp: Graph, model: Surrogate, points: Symbol) -> Symbol:
    """`Surrogate.evaluate`."""
    unit = _to_unit(xp, Box(model.inputs.values()), points)
    stack = model.stack
    if not stack:
        return _mean(xp, model.ensemble, unit)

    def columns(matrix: Symbol, count: int) -> list[Symbol]:
        return [xp.node("Gather", matrix, _integers(column), axis=1) for column in range(count)]

    def ask(place: list[Any]) -> list[Symbol]:
        cheap = xp.node("Concat", *(xp.node("Expand", x, xp.node("Shape", own[0])) for x in place), axis=1)
        return columns(_evaluate(xp, stack.below, cheap), len(stack.below.outputs))

    own = columns(points, len(model.inputs))
    features = stack.to_unit(dict(zip(model.inputs, own, strict=True)), ask, xp)
    return _mean(xp, model.ensemble, xp.node("Concat", unit, *features, axis=1))


def _mean(xp: Any, ensemble: Ensemble, unit: Symbol) -> Symbol:
    """`Ensemble.mean`, with points as rows throughout."""
    link = Link(*(part.T.astype(float) for part in ensemble.link))
    layers = [part for kernel in ensemble.kernels for part in (kernel[..., :-1].swapaxes(1, 2), kernel[..., -1])]
    centred = 2 * unit - 1
    trend = None if ensemble.trend is None else xp.node("MatMul", centred, ensemble.trend.T.astype(float))

    def add_member(total: Symbol, bend: Symbol, *parts: Symbol) -> Symbol:
        x = warp(centred, bend, xp)
        for layer, (weights, bias) in enumerate(zip(parts[::2], parts[1::2], strict=True)):
            x = xp.node("MatMul", ACTIVATIONS[ensemble.activation](x, xp) if layer else x, weights) + bias
        return total + Link(*(xp.node("Identity", part) for part in link)).physical(x + trend if trend else x, xp)

    shape = xp.node("Concat", xp.node("Shape", unit, end=1), _integers(link.rate.size), axis=0)
    total = xp.fold(add_member, xp.node("Expand", 0, shape), [ensemble.bend[..., 0], *layers])
    return total / len(ensemble)


def _excluded(xp: Graph, region: FailingRegion, unit: Symbol) -> Symbol:
    """`FailingRegion.contains`."""

    def distance(tile: Symbol, known: np.ndarray) -> Symbol:
        # A product finds the nearest point. Its distance is then taken directly, since the product cancels badly.
        stored = xp.node("Identity", known)
        score = xp.node("Gemm", tile, stored, np.sum(known**2, axis=1), alpha=-2.0, transB=1)
        offset = tile - xp.node("Gather", stored, xp.node("ArgMin", score, axis=1, keepdims=0))
        return xp.node("Sqrt", xp.node("ReduceSum", offset * offset, _integers(1)))

    def clearance(tile: Symbol) -> Symbol:
        failed = region.failed * region.weights
        succeeded = region.succeeded * region.weights
        return distance(tile, failed.astype(float)) - REACH * distance(tile, succeeded.astype(float))

    rows = max(8, min(_TILE_ROWS, _TILE_DISTANCES // max(len(region.failed), len(region.succeeded))))
    clearances = _in_tiles(xp, clearance, unit * region.weights.astype(float), rows)
    return xp.node("LessOrEqual", xp.node("Squeeze", clearances, _integers(1)), 0)


def _in_tiles(xp: Graph, function: Callable[[Symbol], Symbol], matrix: Symbol, most: int) -> Symbol:
    """`function`, from a matrix to one with as many rows, on equal tiles of at most `most` rows. No tile is empty."""
    rows = xp.node("Shape", matrix, end=1)
    tiles = rows / _integers(most) + _integers(1)
    size = rows / tiles + _integers(1)
    padding = xp.node("Concat", _integers(0, 0), tiles * size - rows, _integers(0), axis=0)
    shape = xp.node("Concat", tiles, size, _integers(-1), axis=0)
    results = xp.map(function, xp.node("Reshape", xp.node("Pad", matrix, padding), shape))
    return xp.node("Slice", xp.node("Flatten", results, axis=2), _integers(0), rows)


def _integers(*values: int) -> np.ndarray:
    return np.array(values, np.int64)
