"""The options and the output that the analyses share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simjury.api.analyse.simulations import Running
from simjury.cli.interruption import resumable
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    import pandas as pd

STORE = typer.Option(metavar="DIR", help="Where simulations are kept, so that none is run twice.")
Budget = Annotated[int | None, typer.Option(metavar="N", help="The most new simulations; by default campaign.budget.")]
Reuse = Annotated[Path | None, typer.Option(metavar="DIR", help="Take results from a store of the same physics.")]


def print_table(table: "pd.DataFrame") -> None:
    """Print a table as CSV, where headings and cells may be the user's own text."""
    from simjury.engine.tables.writing import write_csv

    write_csv(sys.stdout, [(name, cells.astype("str").fillna("").tolist()) for name, cells in table.items()])


def parse_intervals(text: str) -> list[int]:
    """The numbers in a text such as "5,8,2" or "5x8x2"."""
    try:
        return [int(part) for part in text.replace("x", ",").split(",")]
    except ValueError:
        raise SimjuryError(f"--intervals {text}: write one whole number, or one for each input, as in 5,8,2") from None


@contextmanager
def resumable_analysis(
    budget: int | None, workers: int | None, address: str | None, reuse: Path | None
) -> Iterator[Running]:
    """A block that a signal ends in order. It yields the keyword arguments that every analysis takes."""
    with resumable():
        yield Running(
            budget=budget, workers=workers, address=address, reuse=reuse, progress=partial(typer.echo, err=True)
        )
