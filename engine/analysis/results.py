"""A user's own table of results on a grid, read without a config."""

import math
import os
import warnings
from typing import Any

import numpy as np

from simjury.engine.analysis.floors import is_valid_floor, lacks_floor
from simjury.engine.analysis.importance import Neighbours, number_levels
from simjury.engine.analysis.importance_table import GridResults
from simjury.engine.errors import SimjuryError
from simjury.engine.tables.points import read_points

_SAME_RESULT = 1e-9  # the relative difference within which two runs of one point agree
_SUGGESTED_FLOOR = 0.1  # of an output's largest magnitude


def read_results(source: Any, inputs: list[str], outputs: list[str], floor: float) -> GridResults:
    """Read the columns of these names, in any units. A point that has several rows is kept once."""
    origin = os.fspath(source) if isinstance(source, str | os.PathLike) else "the table"
    _check_options(origin, inputs, outputs, floor)
    try:
        table = read_points(source, {}, optional=inputs + outputs, may_be_empty=outputs)
        x = np.column_stack([table.frame[name] for name in inputs])
        y = np.column_stack([table.frame[name] for name in outputs])
    except KeyError as error:
        wanted = ", ".join(inputs + outputs)
        raise SimjuryError(f"{origin} has no column {error}; its header must name {wanted}") from None
    repeats = Neighbours(x, varied=[])
    for name, column in zip(outputs, y.T, strict=True):
        _check_values(origin, name, column[~np.isnan(column)], floor)
        low, high = repeats.extremes(column)
        differs = high - low > _SAME_RESULT * np.abs(column)
        if differs.any():
            raise SimjuryError(
                f"{table.name_row(int(differs.argmax()))}: another row has the same inputs and a different {name}; "
                "add what tells them apart to `inputs=`, or keep one"
            )
    results = GridResults(repeats.merged(x), repeats.merged(y), outputs, [floor] * len(outputs))
    _warn_of_holes(origin, results)
    return results


def _check_options(origin: str, inputs: list[str], outputs: list[str], floor: float) -> None:
    if not (inputs and outputs):
        raise SimjuryError(
            f"{origin} is neither a .toml file nor a bundled config; for a table of results, name its columns, as in "
            "`inputs=x1,x2` `outputs=y`"
        )
    for name in inputs:
        if name in outputs:
            raise SimjuryError(f"'{name}' is among both `inputs=` and `outputs=`; remove one")
    if not is_valid_floor(floor):
        raise SimjuryError(f"`floor=` must be a positive number, not {floor:g}")


def _check_values(origin: str, name: str, known: np.ndarray, floor: float) -> None:
    if not len(known):
        raise SimjuryError(f"{origin} has no value of {name}")
    if lacks_floor(known, floor):
        raise SimjuryError(
            f"{origin}: {name} crosses or touches zero, where relative change has no bound; give `floor=`, "
            f"such as {_SUGGESTED_FLOOR * np.abs(known).max() or 1:.1g}"
        )


def _warn_of_holes(origin: str, results: GridResults) -> None:
    shape = [int(number_levels(column).max()) + 1 for column in results.x.T]
    counts = np.sum(~np.isnan(results.y), axis=0)
    if counts.min() < math.prod(shape):
        warnings.warn(
            f"{origin}: {results.outputs[counts.argmin()]} is known at {counts.min():,} of the grid's "
            f"{' x '.join(map(str, shape))} points; the others could only raise the importances",
            RuntimeWarning,
            stacklevel=4,
        )
