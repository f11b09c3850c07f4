"""`analyse_importance`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from simjury.api import PathLike
from simjury.api.analyse.names import Names, known_columns, split_names
from simjury.api.analyse.simulations import Running, open_stored_solver
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    import pandas as pd

    from simjury.engine.config.document import Overrides


def analyse_importance(
    source: Any,
    store: PathLike | None = None,
    *,
    intervals: int | Sequence[int] | None = None,
    together: Sequence[Names] = (),
    inputs: Names = (),
    outputs: Names = (),
    floor: float | None = None,
    set: Overrides = (),
    **running: Unpack[Running],
) -> pd.DataFrame:
    """Find the worst relative error of neglecting each input.

    Args:
        source: A config, which is simulated, or a table of results on a grid: a path, a DataFrame or a dict of columns.
        store: For a config, the folder in which the simulations are kept.
        intervals: For a config, the intervals of a full grid: one number, or one for each input. By default the points
            are the box's corners, its centre and the centres of its faces.
        together: Groups of inputs, such as `["a,b"]`. Each adds a row for neglecting them at once.
        inputs: For a table, the names of its input columns.
        outputs: For a table, the names of its output columns.
        floor: For a table whose outputs reach zero, the least denominator of a relative change.
        set: Overrides of the config's keys.
        **running: `budget`, `workers`, `address`, `reuse` and `progress`, which `Running` describes.

    Returns:
        A row for each input and group, which the column `neglected` names, and a column for each output. A cell is NaN
        if no two results differ only in that input.

    Example:
        >>> results = {"x": [0, 1, 0, 1], "z": [0, 0, 1, 1], "y": [1, 2, 1, 2]}
        >>> simjury.analyse_importance(results, inputs="x,z", outputs="y").to_dict("list")
        {'neglected': ['x', 'z'], 'y': [1.0, 0.0]}
    """
    from simjury.engine.analysis.importance_table import GridResults, importance_table
    from simjury.engine.analysis.results import read_results

    if not _is_config(source):
        if set or any(option is not None for option in (store, intervals, running.get("reuse"))):
            raise SimjuryError("`store=`, `intervals=`, `reuse=` and `set=` are for a config, whose name ends in .toml")
        names = _without_units(inputs)
        results = read_results(source, names, _without_units(outputs), floor or 0.0)
        return importance_table(results, _groups(names, together))

    from simjury.engine.analysis.grids import importance_points  # a table is spared SciPy
    from simjury.engine.config.loading import load_config

    if inputs or outputs or floor is not None:
        raise SimjuryError(f"`inputs=`, `outputs=` and `floor=` are for a table, but {source} is a config")
    config = load_config(source, set)
    groups = _groups(list(config.inputs), together)
    points = importance_points(len(config.inputs), intervals)
    with open_stored_solver(config, store, **running) as solver:
        results = GridResults.simulate(solver, points)
    return importance_table(results, groups)


def _is_config(source: Any) -> bool:
    """Whether `source` is a TOML file, or a bare word that names no file and so is taken for a bundled config."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    if path.suffix:
        return path.suffix.lower() == ".toml"
    is_readable = source == "-" or (path.exists() and not path.is_dir())
    return not is_readable


def _without_units(headings: Names) -> list[str]:
    from simjury.engine.tables.columns import split_heading

    return [split_heading(heading)[0] for heading in split_names(headings)]


def _groups(inputs: list[str], together: Sequence[Names]) -> dict[str, list[int]]:
    """The columns of the inputs that each row of the result neglects, by the row's label."""
    groups = {name: [inputs.index(name)] for name in inputs}
    if isinstance(together, str):
        together = [together]
    for names in together:
        columns = known_columns(names, inputs, "`together=`")
        if columns:
            groups["+".join(inputs[column] for column in columns)] = columns
    return groups
