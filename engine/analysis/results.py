"""A user's own table of results on a grid, read without a config."""

import math
import os
import warnings
from typing import Any

import numpy as np

from simjury.engine.analysis.importance import Neighbours, number_levels
from simjury.engine.errors import SimjuryError
from simjury.engine.tables.points import read_points


def read_results(source: Any, inputs: list[str], outputs: list[str], floor: float) -> tuple[np.ndarray, np.ndarray]:
    """Each point once, and its outputs, which are NaN where a run failed. The columns may have any units."""
    origin = os.fspath(source) if isinstance(source, str | os.PathLike) else "the table"
    _check_options(origin, inputs, outputs, floor)
    try:
        table = read_points(source, {}, optional=inputs + outputs, may_be_empty=outputs)
        x, y = (np.column_stack([table.frame[name] for name in names]) for names in (inputs, outputs))
    except KeyError as error:
        wanted = ", ".join(inputs + outputs)
        raise SimjuryError(f"{origin} has no column {error}; its header must name {wanted}") from None
    twins = Neighbours(x, [])
    for name, column in zip(outputs, y.T, strict=True):
        known = column[~np.isnan(column)]
        if not len(known):
            raise SimjuryError(f"{origin} has no value of {name}")
        if not floor and known.min() <= 0 <= known.max():
            raise SimjuryError(
                f"{origin}: {name} crosses or touches zero, where relative change has no bound; give `floor=`, "
                f"such as {0.1 * np.abs(known).max() or 1:.1g}"
            )
        low, high = twins.extremes(column)
        differs = high - low > 1e-9 * np.abs(column)
        if differs.any():
            raise SimjuryError(
                f"{table.name_row(int(differs.argmax()))}: another row has the same inputs and a different {name}; "
                "add what tells them apart to `inputs=`, or keep one"
            )
    x = twins.merged(x)
    y = twins.merged(y)
    shape = [int(number_levels(column).max()) + 1 for column in x.T]
    counts = np.sum(~np.isnan(y), axis=0)
    if counts.min() < math.prod(shape):
        warnings.warn(
            f"{origin}: {outputs[counts.argmin()]} is known at {counts.min():,} of the grid's "
            f"{' x '.join(map(str, shape))} points; the others could only raise the importances",
            RuntimeWarning,
            stacklevel=3,
        )
    return x, y


def _check_options(origin: str, inputs: list[str], outputs: list[str], floor: float) -> None:
    if not (inputs and outputs):
        raise SimjuryError(
            f"{origin} is neither a .toml file nor a bundled config; for a table of results, name its columns, as in "
            "`inputs=x1,x2` `outputs=y`"
        )
    for name in set(inputs) & set(outputs):
        raise SimjuryError(f"'{name}' is among both `inputs=` and `outputs=`; remove one")
    if not 0 <= floor < math.inf:
        raise SimjuryError(f"`floor=` must be a positive number, not {floor:g}")
