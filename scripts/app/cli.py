"""The command line. Results go to standard output, and everything else to standard error."""

import json
import os
import shlex
import signal
import sys
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from simjury.api import exporting, reading, reporting, running, scaffolding, simulating
from simjury.engine.errors import RunInterrupted, SimjuryError
from simjury.progress import describe, show_progress

app = typer.Typer(
    help="Turn an expensive simulation into a fast surrogate whose worst-case error has been checked.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_RESUME_SIGNALS = (signal.SIGTERM, signal.SIGUSR1)

Config = Annotated[str, typer.Argument(metavar="CONFIG", help="A TOML file, or a bundled name: pentagon, cantilever.")]
Points = Annotated[str, typer.Argument(metavar="POINTS.csv", help="A table with a column for each input; - is stdin.")]
Overrides = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a config key.")]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="A store, or a model file.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, in this folder.")]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Simulations at once; by default they fill the CPUs.")]


@app.command()
def new(
    name: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to make.")],
    kind: Annotated[str, typer.Option(metavar="|".join(scaffolding.KINDS))] = "python",
) -> None:
    """Write a working problem to start from."""
    config = scaffolding.new(name, kind)
    typer.echo(config)
    typer.echo(f"next: {shlex.join(['simjury', 'run', str(config), '--store', str(name / 'store')])}", err=True)


@app.command()
def run(
    config: Config,
    store: Annotated[Path, typer.Option(metavar="DIR", help="Where results and the model are kept.")],
    overrides: Overrides = None,
    workers: Workers = None,
    address: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Join this `ray start` cluster.")] = None,
    existing: Annotated[
        str | None, typer.Option("--import", metavar="CSV", help="Spot-check and train on existing results.")
    ] = None,
    reuse: Annotated[Path | None, typer.Option(metavar="DIR", help="Train on a store of the same physics.")] = None,
) -> None:
    """Run a campaign. The same command again resumes it."""
    for number in _RESUME_SIGNALS:
        signal.signal(number, _stop)
    options = {"set": overrides or (), "workers": workers, "address": address, "import_": existing, "reuse": reuse}
    try:
        with show_progress() as progress:
            final = running.run(config, store, progress=progress, **options)  # type: ignore[arg-type]
    except (KeyboardInterrupt, _Signalled, RunInterrupted) as stop:
        typer.echo(f"interrupted{f' ({stop})' if stop.args else ''}: the same command resumes", err=True)
        raise typer.Exit(130 if isinstance(stop, KeyboardInterrupt) else os.EX_TEMPFAIL) from None
    remedy = "" if final.succeeded else "; to carry on, repeat the command with a larger --set campaign.budget=N"
    typer.echo(f"{final.state}: {describe(final)}{remedy}", err=True)
    raise typer.Exit(0 if final.succeeded else 1)


@app.command()
def status(
    store: Annotated[Path, typer.Argument(metavar="DIR")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show where a campaign stands. Errors are fractions."""
    fields = asdict(reading.status(store))
    lines = (f"{name:<14} {'none' if value is None else value}" for name, value in fields.items() if value != "")
    typer.echo(json.dumps(fields) if as_json else "\n".join(lines))


@app.command()
def simulate(config: Config, points: Points, overrides: Overrides = None, workers: Workers = None) -> None:
    """Run the solver itself at each row, with no surrogate."""
    table = simulating.simulate(config, points, set=overrides or (), workers=workers)
    table.select_dtypes("number").to_csv(sys.stdout, index=False)
    raise typer.Exit(int(table.isna().any(axis=None)))


@app.command()
def predict(
    model: Model,
    points: Points,
    extrapolate: Annotated[bool, typer.Option("--extrapolate", help="Allow points outside the box.")] = False,
) -> None:
    """Evaluate a surrogate at each row."""
    reading.predict(model, points, extrapolate=extrapolate).to_csv(sys.stdout, index=False)


@app.command()
def report(store: Annotated[Path, typer.Argument(metavar="DIR")], output: Output = None) -> None:
    """Write one HTML page on a campaign, running or not, and print its path."""
    typer.echo(reporting.report(store, output))


@app.command()
def export(model: Model, format: Annotated[str, typer.Option(metavar="npz|onnx|html")], output: Output = None) -> None:
    """Write a surrogate to a file of its own, and print its path."""
    typer.echo(exporting.export(model, format, output))


class _Signalled(BaseException):
    """Like KeyboardInterrupt, it passes every handler for errors."""


def _stop(number: int, _: object) -> None:
    for each in _RESUME_SIGNALS:  # a scheduler may repeat itself while we clear up
        signal.signal(each, signal.SIG_IGN)
    raise _Signalled(signal.Signals(number).name)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    typer.echo(f"warning: {message}", err=True)


def main() -> None:
    warnings.showwarning = _show_warning
    try:
        app(prog_name="simjury")
    except (SimjuryError, OSError) as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(2)
