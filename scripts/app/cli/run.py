"""`simjury run`."""

from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.cli.interruption import resumable
from simjury.cli.options import Address, Config, Overrides, Workers
from simjury.engine.study.status import State
from simjury.progress import describe, show_progress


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
    with resumable(), show_progress() as progress:
        final = simjury.run(
            config,
            store,
            set=overrides or (),
            workers=workers,
            address=address,
            import_=existing,
            reuse=reuse,
            progress=progress,
        )
    remedy = ""
    if final.state == State.NOISE_LIMITED:
        remedy = f"; {final.message}"
    elif not final.succeeded:
        remedy = "; to carry on, repeat the command with a larger --set campaign.budget=N"
    typer.echo(f"{final.state}: {describe(final)}{remedy}", err=True)
    raise typer.Exit(0 if final.succeeded else 1)
