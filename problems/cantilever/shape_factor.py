"""y and y_mid for a batch of shapes: from the model inside its range, and from the solver outside it."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.problem import Point, Result
from simjury.engine.space.variables import Box
from simjury.problems.cantilever.beam import Beam, Root

OUTPUTS = ("y", "y_mid")
MODELS: Mapping[Root, str] = {"elastic": "cantilever-elastic", "rigid": "cantilever"}  # bundled
# The solver's error in each output, against mesh level 2, rounded up. scripts/bench/toughness.py checks them.
_MESH_ERROR_INSIDE = {"elastic": np.array([0.004, 0.012]), "rigid": np.array([0.003, 0.008])}
_MESH_ERROR_OUTSIDE = {"elastic": np.array([0.008, 0.02]), "rigid": np.array([0.006, 0.015])}

_SLOPE_MEMBERS = 2  # enough for an error bar, at a fraction of the whole committee's cost
_MODEL_STEP = 1e-4  # of the finite differences of the model
# The steps of the finite differences of the solver. The notch's is a share of its distance from the nearer face.
_NOTCH_STEP = 0.02
_ABSOLUTE_STEPS = {"theta_deg": 0.2, "nu": 0.01}
_RELATIVE_STEP = 0.03  # of any other ratio
_DECIMALS = 12  # converted units leave round-off beyond these
_FAILURES_SHOWN = 20


@dataclass(frozen=True)
class Solving:
    """How shapes outside the model's range are solved: by `run`, if that takes at `most` so many solves."""

    root: Root  # of the model, and of those solves
    run: Callable[[Sequence[Point]], Sequence[Result]]
    most: int
    workers: int
    announce: Callable[[str], None] | None = None


@dataclass(frozen=True, eq=False)
class ShapeFactors:
    """The shape factors of a batch, with a row for each specimen. A failed solve leaves NaN."""

    values: np.ndarray  # (rows, 2): y and y_mid
    errors: np.ndarray  # (rows, 2): relative to a converged solve
    slopes: Mapping[str, np.ndarray]  # of ln y along each input, and 0 where none was asked for
    solved: np.ndarray  # which rows were solved directly


def shape_factors(
    model: Surrogate,
    shape: Mapping[str, np.ndarray],
    varied: Mapping[str, np.ndarray],
    solving: Solving,
    name_row: Callable[[int], str],
) -> ShapeFactors:
    """Predict or solve each row of `shape`, which has the fields of `Beam`.

    `varied` marks, for each of those fields, the rows that need its slope.
    """
    if model.claimed_error is None:
        raise SimjuryError("the cantilever model has no claimed error; install simjury again")
    names = list(model.inputs)
    points = np.column_stack([shape[name] for name in names]).round(_DECIMALS)
    wanted = np.column_stack([varied[name] for name in names])
    solved = np.asarray(Box(model.inputs.values()).outside(points).any(axis=1))
    values = np.empty((len(points), len(OUTPUTS)))
    slopes = np.zeros(points.shape)
    rows = np.flatnonzero(solved)
    if len(rows):
        values[rows], slopes[rows] = _solve(model, points[rows], wanted[rows], solving, lambda i: name_row(rows[i]))
    values[~solved], slopes[~solved] = _predict(model, points[~solved], wanted[~solved])
    inside_error = _MESH_ERROR_INSIDE[solving.root] + model.claimed_error
    errors = np.where(solved[:, None], _MESH_ERROR_OUTSIDE[solving.root], inside_error)
    errors[np.isnan(values)] = np.nan
    return ShapeFactors(values, errors, dict(zip(names, slopes.T, strict=True)), solved)


def _predict(model: Surrogate, points: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values and the `wanted` slopes, from the model."""
    outputs = [list(model.outputs).index(name) for name in OUTPUTS]
    slopes = np.zeros(points.shape)
    if wanted.any():
        few = replace(model, ensemble=model.ensemble.first(_SLOPE_MEMBERS))
        base = few.evaluate(points)[:, outputs[0]]
        for column in np.flatnonzero(wanted.any(axis=0)):
            moved = few.evaluate(points + _MODEL_STEP * np.eye(points.shape[1])[column])[:, outputs[0]]
            slopes[:, column] = np.log(moved / base) / _MODEL_STEP
    return model.evaluate(points)[:, outputs], slopes


def _solve(
    model: Surrogate, points: np.ndarray, wanted: np.ndarray, solving: Solving, name_row: Callable[[int], str]
) -> tuple[np.ndarray, np.ndarray]:
    """The values and the `wanted` slopes, from the solver. Each slope costs one more solve. Equal shapes share one."""
    names = list(model.inputs)
    jobs: dict[Beam, int] = {}
    own = np.zeros(len(points), int)
    neighbours = np.zeros(points.shape, int)
    steps = np.ones(points.shape)
    for row, point in enumerate(points.tolist()):
        try:
            beam = Beam(**dict(zip(names, point, strict=True)))
        except SimjuryError as error:
            raise SimjuryError(f"{name_row(row)}: {error}; check the units") from error
        own[row] = jobs.setdefault(beam, len(jobs))
        neighbours[row] = own[row]  # which gives a slope of zero where none is wanted
        for column in np.flatnonzero(wanted[row]):
            moved, steps[row, column] = _neighbour(beam, names[column])
            neighbours[row, column] = jobs.setdefault(moved, len(jobs))
        if len(jobs) > solving.most:
            raise SimjuryError(
                f"{_describe_outside(model, points, name_row)}, and need more than {solving.most:,} direct solves; "
                "check the units, or raise `max_solves=`"
            )
    workers = min(solving.workers, len(jobs))
    if solving.announce:
        solving.announce(f"{_describe_outside(model, points, name_row)}: {len(jobs):,} to solve, {workers} at a time")
    results = solving.run([vars(beam) for beam in jobs])
    failed = np.array([bool(result.failure) for result in results])
    for row in np.flatnonzero(failed[own] | failed[neighbours].any(axis=1))[:_FAILURES_SHOWN]:
        cause = next(filter(None, (results[job].failure for job in (own[row], *neighbours[row]))))
        warnings.warn(f"{name_row(row)}: a direct solve failed: {cause}", RuntimeWarning, stacklevel=7)
    found = np.array([[result.outputs.get(name, np.nan) for name in OUTPUTS] for result in results])
    return found[own], np.log(found[neighbours, 0] / found[own, :1]) / steps


def _neighbour(beam: Beam, name: str) -> tuple[Beam, float]:
    """A shape near enough for a slope, yet far enough that a change of mesh between the two does not swamp it."""
    value = getattr(beam, name)
    step = _ABSOLUTE_STEPS.get(name, _RELATIVE_STEP * value)
    if name == "a_b":
        step = _NOTCH_STEP * min(value, 1 - value)
    try:
        return replace(beam, **{name: value + step}), step
    except SimjuryError:
        return replace(beam, **{name: value - step}), -step


def _describe_outside(model: Surrogate, points: np.ndarray, name_row: Callable[[int], str]) -> str:
    column = int(Box(model.inputs.values()).outside(points[0]).argmax())
    name, variable = list(model.inputs.items())[column]
    return (
        f"{len(points):,} of the specimens lie outside the model's range (first {name_row(0)}: "
        f"{name} = {points[0, column]:.6g}, not {variable.min:g} to {variable.max:g})"
    )
