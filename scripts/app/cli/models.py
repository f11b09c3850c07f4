"""`predict`, `report` and `export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.cli.options import Model, Output, Points


def predict(
    model: Model,
    points: Points,
    extrapolate: Annotated[bool, typer.Option("--extrapolate", help="Allow points outside the box.")] = False,
) -> None:
    """Evaluate a surrogate at each row."""
    from simjury.engine.tables.writing import write_numbers

    write_numbers(sys.stdout, simjury.predict(model, points, extrapolate=extrapolate))


def report(store: Annotated[Path, typer.Argument(metavar="DIR")], output: Output = None) -> None:
    """Write one HTML page on a campaign, running or not, and print its path."""
    typer.echo(simjury.report(store, output))


def export(model: Model, format: Annotated[str, typer.Option(metavar="npz|onnx|html")], output: Output = None) -> None:
    """Write a surrogate to a file of its own, and print its path."""
    typer.echo(simjury.export(model, format, output))
