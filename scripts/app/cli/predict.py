"""`simjury predict`."""

import sys
from typing import Annotated

import typer

import simjury
from simjury.cli.options import (
    Model,
    Points,
)


def predict(
    model: Model,
    points: Points,
    extrapolate: Annotated[bool, typer.Option("--extrapolate", help="Allow points outside the box.")] = False,
) -> None:
    """Evaluate a surrogate at each row."""
    from simjury.engine.tables.writing import write_numbers

    write_numbers(sys.stdout, simjury.predict(model, points, extrapolate=extrapolate))
