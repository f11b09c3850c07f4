"""`new`, `run` and `status`."""

import json
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.api.new import KINDS
from simjury.cli.interruption import resumable
from simjury.cli.messages import with_options
from simjury.cli.options import Address, Config, Overrides, Workers
from simjury.progress import describe, show_progress


def new(
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to make.")],
    kind: Annotated[str, typer.Option(metavar="|".join(KINDS))] = "python",
) -> None:
    """Write a working problem to start from."""
    config = simjury.new(name, kind)
    typer.echo(config)
    typer.echo(f"next: {shlex.join(['simjury', 'run', str(config), '--store', str(name / 'store')])}", err=True)


def run(
    config: Config,
    store: Annotated[Path, typer.Option(metavar="DIR", help="Where results and the model are kept.")],
    overrides: Overrides = None,
    workers: Workers = None,
    address: Address = None,
    existing: Annotated[
        str | None, typer.Option("--import", metavar="CSV", help="Spot-check and train on existing results.")
    ] = None,
    reuse: Annotated[Path | None, typer.Option(metavar="DIR", help="Train on a store of the same physics.")] = None,
) -> None:
    """Run a campaign. The same command again resumes it."""
    options = {"set": overrides or (), "workers": workers, "address": address, "import_": existing, "reuse": reuse}
    with resumable(), show_progress() as progress:
        final = simjury.run(config, store, progress=progress, **options)  # type: ignore[arg-type]
    remedy = "" if final.succeeded else "; to carry on, repeat the command with a larger --set campaign.budget=N"
    typer.echo(f"{final.state}: {describe(final)}{remedy}", err=True)
    raise typer.Exit(0 if final.succeeded else 1)


def status(
    store: Annotated[Path, typer.Argument(metavar="DIR")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show where a campaign stands. Errors are fractions."""
    fields = asdict(simjury.status(store))
    fields["message"] = with_options(fields["message"])
    counts = ", ".join(f"{name} ({count} simulations)" for name, count in fields["fidelities"].items())
    shown = fields | {"fidelities": counts}
    lines = (f"{name:<14} {'none' if value is None else value}" for name, value in shown.items() if value != "")
    typer.echo(json.dumps(fields) if as_json else "\n".join(lines))
