"""`simjury report`."""

from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.cli.options import (
    Output,
)


def report(store: Annotated[Path, typer.Argument(metavar="DIR")], output: Output = None) -> None:
    """Write one HTML page on a campaign, running or not, and print its path."""
    typer.echo(simjury.report(store, output))
