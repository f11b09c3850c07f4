"""The command line. Results go to standard output, and everything else to standard error."""

import sys
import warnings
from typing import Any

import typer

from simjury.cli.analyse import analyse
from simjury.cli.calibrate import calibrate
from simjury.cli.export import export
from simjury.cli.imprint import imprint
from simjury.cli.messages import with_options
from simjury.cli.new import new
from simjury.cli.predict import predict
from simjury.cli.report import report
from simjury.cli.run import run
from simjury.cli.simulate import simulate
from simjury.cli.status import status
from simjury.cli.streams import guard_streams
from simjury.cli.toughness import toughness
from simjury.engine.errors import SimjuryError

app = typer.Typer(
    help="Turn an expensive simulation into a fast surrogate whose worst-case error has been checked.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (new, run, status, simulate, predict, report, export, toughness, imprint, calibrate):
    app.command()(command)
app.add_typer(analyse, name="analyse")


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    typer.echo(f"warning: {with_options(str(message))}", err=True)


def main() -> None:
    """Run the command in `sys.argv`. A user's mistake ends it with one line and exit code 2."""
    guard_streams()
    warnings.showwarning = _show_warning
    try:
        try:
            app(prog_name="simjury")
        finally:
            sys.stdout.flush()  # while an error can still be reported
    except (SimjuryError, OSError) as error:
        _fail(str(error))
    except MemoryError:
        _fail("there is not enough memory; raise the limit (see `ulimit -v`), or give fewer rows at once")


def _fail(message: str) -> None:
    typer.echo(f"error: {with_options(message)}", err=True)
    sys.exit(2)
