"""`simulate`."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    import pandas as pd

    from simjury.engine.config.document import Overrides
    from simjury.engine.problem import Result
    from simjury.engine.space.variables import Output

_MOST_ROWS = 10**6
_FAILURES_SHOWN = 20


def simulate(
    config: PathLike,
    points: Any,
    *,
    set: Overrides = (),
    workers: int | None = None,
    plot: PathLike | None = None,
    vtu: PathLike | None = None,
) -> pd.DataFrame:
    """Run the solver itself at each row of a table. Any valid points will do, inside the config's box or not.

    Args:
        config: A TOML file, or a bundled name such as "pentagon".
        points: A table's path, a DataFrame, a dict of columns or an array, with a column for each input.
        set: Overrides of the config's keys.
        workers: The most simulations at once. By default they fill this machine's CPUs.
        plot: A PNG, SVG or PDF file for a picture of all rows, if the problem can draw one.
        vtu: A file for the fields, if the problem offers them. Several rows are numbered: `fields-1.vtu`, and so on.

    Returns:
        The input columns, and then the solver's outputs. A row that failed has NaN, and a warning says why.

    Example:
        >>> table = simjury.simulate("pentagon", {"a_b": [0.3, 0.4], "w_b": 2, "L0_b": 0.2, "L1_b": 4})
        >>> table.columns.tolist()
        ['a_b', 'w_b', 'L0_b', 'L1_b', 'y', 'y_mid']
    """
    from simjury.api.simulate_files import plot_writer, vtu_writer
    from simjury.engine.config.loading import load_config
    from simjury.engine.execute.local import LocalExecutor, simulate_all
    from simjury.engine.execute.sandbox import Sandbox
    from simjury.engine.execute.workers import count_workers
    from simjury.engine.tables.points import read_points

    settings = load_config(config, set)
    count = count_workers(settings.problem.run, workers)
    setup = settings.freeze()
    write_plot = plot_writer(settings, plot) if plot is not None else None
    with Sandbox(setup) as sandbox:
        solver = sandbox.start()
        optional = dict.fromkeys([*solver.fixed, *getattr(settings.problem.find(), "checked_columns", ())])
        table = read_points(points, settings.inputs, [name for name in optional if name not in settings.inputs])
        if len(table.frame) > _MOST_ROWS:
            raise SimjuryError(f"simulate takes {_MOST_ROWS:,} rows at once, not {len(table.frame):,}; split the table")
        rows = table.frame.to_dict("records")
        invalid = sandbox.first_invalid(rows)
        if invalid:
            row, reason = invalid
            raise SimjuryError(f"{table.name_row(row)}: {reason}")
        write_vtu = vtu_writer(settings, vtu, len(rows)) if vtu is not None else None
        results = simulate_all(replace(setup, solver=solver), rows, LocalExecutor(count, sandbox, write_vtu))
    if write_plot:
        write_plot(rows, results)
    _warn_of_failures(results, table.name_row)
    return table.with_columns(_output_columns(settings.outputs, results, table.frame.index), settings.outputs)


def _warn_of_failures(results: Sequence[Result], name_row: Callable[[int], str]) -> None:
    """Give the cause of the first few failures, and the log of the very first."""
    failed = [row for row, result in enumerate(results) if result.failure]
    for row in failed[:_FAILURES_SHOWN]:
        message = f"{name_row(row)} failed: {results[row].failure}"
        if row == failed[0] and results[row].log.strip():
            message += f"; its log ends:\n{results[row].log}"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    if len(failed) > _FAILURES_SHOWN:
        warnings.warn(f"{len(failed) - _FAILURES_SHOWN} more rows failed", RuntimeWarning, stacklevel=3)


def _output_columns(outputs: Mapping[str, Output], results: Sequence[Result], index: pd.Index) -> dict[str, pd.Series]:
    """A column for each output. An array's always holds objects, so the types do not depend on which rows failed."""
    import pandas as pd

    columns = {}
    for name, output in outputs.items():
        values = [result.outputs.get(name, math.nan) for result in results]
        columns[name] = pd.Series(values, index=index, dtype=object if output.shape else float)
    return columns
