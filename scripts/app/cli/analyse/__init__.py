"""`simjury analyse`, with a file for each of its commands."""

import typer

from simjury.cli.analyse.grid import grid
from simjury.cli.analyse.importance import importance
from simjury.cli.analyse.siblings import siblings
from simjury.cli.analyse.transfer import transfer

analyse = typer.Typer(
    help="Weigh inputs, assess a model, transfer a low-fidelity one, or find siblings.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
for command in (importance, grid, transfer, siblings):
    analyse.command()(command)
