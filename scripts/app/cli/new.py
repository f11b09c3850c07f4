"""`simjury new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.api.new import KINDS


def new(
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to make.")],
    kind: Annotated[str, typer.Option(metavar="|".join(KINDS))] = "python",
) -> None:
    """Write a working problem to start from."""
    config = simjury.new(name, kind)
    typer.echo(config)
    typer.echo(f"next: {shlex.join(['simjury', 'run', str(config), '--store', str(name / 'store')])}", err=True)
