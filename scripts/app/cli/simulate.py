"""`simjury simulate`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.cli.options import Config, Overrides, Points, Workers

Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw indents' profiles and load curves: PNG, SVG, PDF.")
]
Vtu = Annotated[Path | None, typer.Option(metavar="FILE", help="Write an indent's fields; several rows are numbered.")]


def simulate(
    config: Config,
    points: Points,
    overrides: Overrides = None,
    workers: Workers = None,
    plot: Plot = None,
    vtu: Vtu = None,
) -> None:
    """Run the solver itself at each row, with no surrogate."""
    from simjury.engine.tables.writing import write_numbers

    table = simjury.simulate(config, points, set=overrides or (), workers=workers, plot=plot, vtu=vtu)
    write_numbers(sys.stdout, table.select_dtypes("number"))
    raise typer.Exit(int(table.isna().any(axis=None)))
