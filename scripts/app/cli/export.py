"""`simjury export`."""

from typing import Annotated

import typer

import simjury
from simjury.cli.options import (
    Model,
    Output,
)


def export(model: Model, format: Annotated[str, typer.Option(metavar="npz|onnx|html")], output: Output = None) -> None:
    """Write a surrogate to a file of its own, and print its path."""
    typer.echo(simjury.export(model, format, output))
