"""`simjury status`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.cli.messages import with_options


def status(
    store: Annotated[Path, typer.Argument(metavar="DIR")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show where a campaign stands. Errors are fractions."""
    fields = asdict(simjury.status(store))
    fields["message"] = with_options(fields["message"])
    if as_json:
        typer.echo(json.dumps(fields))
        return
    fields["fidelities"] = ", ".join(f"{name} ({count} simulations)" for name, count in fields["fidelities"].items())
    for name, value in fields.items():
        if value != "":
            typer.echo(f"{name:<14} {'none' if value is None else value}")
