"""`simjury analyse importance`."""

from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.cli.analyse.shared import STORE, Budget, Reuse, parse_intervals, print_table, resumable_analysis
from simjury.cli.options import Address, Overrides, Workers


def importance(
    source: Annotated[str, typer.Argument(metavar="CONFIG|RESULTS.csv", help="What to simulate, or a grid's results.")],
    store: Annotated[Path | None, STORE] = None,
    intervals: Annotated[str | None, typer.Option(metavar="N[,N...]", help="Of a full grid, along each input.")] = None,
    together: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Also neglect these at once.")] = None,
    inputs: Annotated[str, typer.Option(metavar="A,B", help="A table's input columns.")] = "",
    outputs: Annotated[str, typer.Option(metavar="Y,Z", help="A table's output columns.")] = "",
    floor: Annotated[float | None, typer.Option(metavar="X", help="For a table's outputs, if they reach zero.")] = None,
    overrides: Overrides = None,
    budget: Budget = None,
    workers: Workers = None,
    address: Address = None,
    reuse: Reuse = None,
) -> None:
    """Give the worst relative error of neglecting each input."""
    with resumable_analysis(budget, workers, address, reuse) as running:
        table = simjury.analyse_importance(
            source,
            store,
            intervals=None if intervals is None else parse_intervals(intervals),
            together=together or (),
            inputs=inputs,
            outputs=outputs,
            floor=floor,
            set=overrides or (),
            **running,
        )
    print_table(table)
    raise typer.Exit(int(table.isna().any(axis=None)))
