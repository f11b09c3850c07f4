"""`simulate`."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    import pandas as pd

    from simjury.engine.config.document import Overrides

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
    """The input columns and the solver's own outputs, at any valid points, inside the box or not.

    `points` is a CSV path, DataFrame, dict of columns or array. A failed row gets NaN, and a warning says why.
    `workers` is the number of simulations at once; by default they fill this machine's CPUs.

    If the problem offers them, `plot` is a PNG, SVG or PDF file for a picture of all rows, and `vtu` a file for the
    fields. With several rows, each gets its number: `fields-1.vtu`, and so on.
    """
    import numpy as np
    import pandas as pd

    from simjury.api.drawing import plot_writer, vtu_writer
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
            raise SimjuryError(f"{table.name_row(invalid[0])}: {invalid[1]}")
        write_vtu = vtu_writer(settings, vtu, len(rows)) if vtu is not None else None
        results = simulate_all(replace(setup, solver=solver), rows, LocalExecutor(count, sandbox, write_vtu))
    if write_plot:
        write_plot(rows, results)
    failed = [row for row, result in enumerate(results) if result.failure]
    for row in failed[:_FAILURES_SHOWN]:
        log = f"; its log ends:\n{results[row].log}" if row == failed[0] and results[row].log.strip() else ""
        warnings.warn(f"{table.name_row(row)} failed: {results[row].failure}{log}", RuntimeWarning, stacklevel=2)
    if failed[_FAILURES_SHOWN:]:
        warnings.warn(f"{len(failed) - _FAILURES_SHOWN} more rows failed", RuntimeWarning, stacklevel=2)
    # An array's column holds objects even if no row gave an array, so the types never depend on which rows failed.
    outputs = {
        name: pd.Series(
            [result.outputs.get(name, np.nan) for result in results],
            index=table.frame.index,
            dtype=object if output.shape else float,
        )
        for name, output in settings.outputs.items()
    }
    return table.with_columns(outputs, settings.outputs)
