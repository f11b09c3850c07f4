"""`simjury analyse grid`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.cli.analyse.shared import STORE, Budget, Reuse, parse_intervals, resumable_analysis
from simjury.cli.options import Address, Config, Model, Overrides, Workers


def grid(
    config: Config,
    model: Model,
    store: Annotated[Path, STORE],
    intervals: Annotated[str, typer.Option(metavar="N[,N...]", help="Along each input, at level 0.")] = "1",
    levels: Annotated[int, typer.Option(metavar="N", help="Each has twice the intervals of the last.")] = 3,
    overrides: Overrides = None,
    budget: Budget = None,
    workers: Workers = None,
    address: Address = None,
    reuse: Reuse = None,
) -> None:
    """Give a model's worst error on ever finer grids."""
    with resumable_analysis(budget, workers, address, reuse) as running:
        counts = parse_intervals(intervals)
        table = simjury.analyse_grid(
            config, model, store, intervals=counts, levels=levels, set=overrides or (), **running
        )
    table.to_csv(sys.stdout, index=False)
