"""`analyse importance`, `analyse grid` and `analyse transfer`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from simjury.api.analysing import Running, analyse_grid, analyse_importance
from simjury.api.analysing_transfer import analyse_transfer
from simjury.cli.interruption import resumable
from simjury.cli.options import Config, Model, Overrides, Workers
from simjury.engine.errors import SimjuryError

analyse = typer.Typer(
    help="Weigh inputs, assess a model, or transfer a cheap one.", no_args_is_help=True, rich_markup_mode=None
)

_STORE = typer.Option(metavar="DIR", help="Where simulations are kept, so that none is run twice.")
Budget = Annotated[int | None, typer.Option(metavar="N", help="The most new simulations; by default campaign.budget.")]
Reuse = Annotated[Path | None, typer.Option(metavar="DIR", help="Take results from a store of the same physics.")]


@analyse.command()
def importance(
    source: Annotated[str, typer.Argument(metavar="CONFIG|RESULTS.csv", help="What to simulate, or a grid's results.")],
    store: Annotated[Path | None, _STORE] = None,
    intervals: Annotated[str | None, typer.Option(metavar="N[,N...]", help="Along each input; by default 1.")] = None,
    together: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Also neglect these at once.")] = None,
    inputs: Annotated[str, typer.Option(metavar="A,B", help="A table's input columns.")] = "",
    outputs: Annotated[str, typer.Option(metavar="Y,Z", help="A table's output columns.")] = "",
    floor: Annotated[float | None, typer.Option(metavar="X", help="For a table's outputs, if they reach zero.")] = None,
    overrides: Overrides = None,
    budget: Budget = None,
    workers: Workers = None,
    reuse: Reuse = None,
) -> None:
    """Give the worst relative error of neglecting each input."""
    from simjury.engine.points.writing import write_csv  # a table's headings are the user's own text

    with _resumable(budget, workers, reuse) as running:
        table = analyse_importance(
            source,
            store,
            intervals=None if intervals is None else _whole_numbers(intervals),
            together=together or (),
            inputs=inputs,
            outputs=outputs,
            floor=floor,
            set=overrides or (),
            **running,
        )
    write_csv(sys.stdout, [(name, cells.astype("str").fillna("").tolist()) for name, cells in table.items()])
    raise typer.Exit(int(table.isna().any(axis=None)))


@analyse.command()
def grid(
    config: Config,
    model: Model,
    store: Annotated[Path, _STORE],
    intervals: Annotated[str, typer.Option(metavar="N[,N...]", help="Along each input, at level 0.")] = "1",
    levels: Annotated[int, typer.Option(metavar="N", help="Each has twice the intervals of the last.")] = 3,
    overrides: Overrides = None,
    budget: Budget = None,
    workers: Workers = None,
    reuse: Reuse = None,
) -> None:
    """Give a model's worst error on ever finer grids."""
    with _resumable(budget, workers, reuse) as running:
        counts = _whole_numbers(intervals)
        table = analyse_grid(config, model, store, intervals=counts, levels=levels, set=overrides or (), **running)
    table.to_csv(sys.stdout, index=False)


@analyse.command()
def transfer(
    config: Config,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model of the config's last cheaper fidelity.")],
    store: Annotated[Path, _STORE],
    output: Annotated[str | None, typer.Option(metavar="Y", help="By default, the config's first.")] = None,
    between: Annotated[str, typer.Option(metavar="A,B", help="Two of the features; alpha weights B.")] = "",
    kernel: Annotated[str, typer.Option(metavar="K[,K...]", help="Of constant, network and harmonic.")] = "",
    exponent: Annotated[float | None, typer.Option(metavar="N", help="By default, it is searched for.")] = None,
    inputs: Annotated[str, typer.Option(metavar="A,B", help="The network's; by default the weightiest two.")] = "",
    intervals: Annotated[str, typer.Option(metavar="N[,N...]", help="Of the grid that checks each kernel.")] = "2",
    search: Annotated[bool, typer.Option("--search", help="Print the importances for each exponent.")] = False,
    predict: Annotated[str | None, typer.Option(metavar="POINTS.csv", help="Print predictions there.")] = None,
    overrides: Overrides = None,
    budget: Budget = None,
    workers: Workers = None,
    reuse: Reuse = None,
) -> None:
    """Express a dear output as a power mean of two cheap values."""
    if search and predict:
        raise SimjuryError("--search and --predict each print a table; give one at a time")
    with _resumable(budget, workers, reuse) as running:
        found = analyse_transfer(
            config,
            model,
            store,
            output=output,
            between=between,
            kernels=kernel,
            exponent=exponent,
            inputs=inputs,
            intervals=_whole_numbers(intervals),
            set=overrides or (),
            **running,
        )
    (found.predict(predict) if predict else found.exponents if search else found.kernels).to_csv(
        sys.stdout, index=False
    )


def _whole_numbers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.replace("x", ",").split(",")]
    except ValueError:
        raise SimjuryError(f"--intervals {text}: write one whole number, or one for each input, as in 5,8,2") from None


@contextmanager
def _resumable(budget: int | None, workers: int | None, reuse: Path | None) -> Iterator[Running]:
    with resumable():
        yield Running(budget=budget, workers=workers, reuse=reuse, progress=partial(typer.echo, err=True))
