"""`simulate`."""

import sys

import typer

from simjury.api import simulating
from simjury.cli.options import Config, Overrides, Points, Workers


def simulate(config: Config, points: Points, overrides: Overrides = None, workers: Workers = None) -> None:
    """Run the solver itself at each row, with no surrogate."""
    table = simulating.simulate(config, points, set=overrides or (), workers=workers)
    table.select_dtypes("number").to_csv(sys.stdout, index=False)
    raise typer.Exit(int(table.isna().any(axis=None)))
