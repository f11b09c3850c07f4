"""`analyse importance`, `analyse grid`, `analyse transfer` and `analyse siblings`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simjury.api.analyse.grid import analyse_grid
from simjury.api.analyse.importance import analyse_importance
from simjury.api.analyse.names import split_names
from simjury.api.analyse.siblings import CONFIRM, SEPARATION, analyse_siblings
from simjury.api.analyse.simulations import Running
from simjury.api.analyse.transfer import analyse_transfer
from simjury.cli.interruption import resumable
from simjury.cli.options import Address, Config, Model, Overrides, Workers
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    import pandas as pd

analyse = typer.Typer(
    help="Weigh inputs, assess a model, transfer a cheap one, or find siblings.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_STORE = typer.Option(metavar="DIR", help="Where simulations are kept, so that none is run twice.")
Budget = Annotated[int | None, typer.Option(metavar="N", help="The most new simulations; by default campaign.budget.")]
Reuse = Annotated[Path | None, typer.Option(metavar="DIR", help="Take results from a store of the same physics.")]


@analyse.command()
def importance(
    source: Annotated[str, typer.Argument(metavar="CONFIG|RESULTS.csv", help="What to simulate, or a grid's results.")],
    store: Annotated[Path | None, _STORE] = None,
    intervals: Annotated[str | None, typer.Option(metavar="N[,N...]", help="Of a full grid, along each input.")] = None,
    together: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Also neglect these at once.")] = None,
    inputs: Annotated[str, typer.Option(metavar="A,B", help="A table's input columns.")] = "",
    outputs: Annotated[str, typer.Option(metavar="Y,Z", help="A table's output columns.")] = "",
    floor: Annotated[float | None, typer.Option(metavar="X", help="For a table's outputs, if they reach zero.")] = None,
    overrides: Overrides = None,
    budget: Budget = None,
    workers: Workers = None,
    address: Address = None,
    reuse: Reuse = None,
) -> None:
    """Give the worst relative error of neglecting each input."""
    with _resumable(budget, workers, address, reuse) as running:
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
    _print(table)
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
    address: Address = None,
    reuse: Reuse = None,
) -> None:
    """Give a model's worst error on ever finer grids."""
    with _resumable(budget, workers, address, reuse) as running:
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
    address: Address = None,
    reuse: Reuse = None,
) -> None:
    """Express a dear output as a power mean of two cheap values."""
    if search and predict:
        raise SimjuryError("--search and --predict each print a table; give one at a time")
    with _resumable(budget, workers, address, reuse) as running:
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


@analyse.command()
def siblings(
    model: Model,
    outputs: Annotated[
        list[str] | None, typer.Option(metavar="[NAME=]Y,Z", help="A set to compare; by default all. May be repeated.")
    ] = None,
    inputs: Annotated[str, typer.Option(metavar="A,B", help="A sibling differs in one of these; by default any.")] = "",
    separation: Annotated[float, typer.Option(metavar="X", help="By at least this share of its range.")] = SEPARATION,
    intervals: Annotated[str | None, typer.Option(metavar="N[,N...]", help="Along each input; by default 4.")] = None,
    points: Annotated[str | None, typer.Option(metavar="POINTS.csv", help="In place of the grid.")] = None,
    floor: Annotated[list[str] | None, typer.Option(metavar="Y=X", help="In place of the model's floor.")] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Print the non-unique ratios, not the pairs.")] = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw them, as PNG, SVG or PDF.")] = None,
    config: Annotated[str | None, typer.Option("--config", metavar="CONFIG", help="Confirm with its solver.")] = None,
    store: Annotated[Path | None, _STORE] = None,
    confirm: Annotated[
        int | None, typer.Option(metavar="N", help=f"Pairs of each set to simulate; by default {CONFIRM}.")
    ] = None,
    overrides: Overrides = None,
    budget: Budget = None,
    workers: Workers = None,
    address: Address = None,
    reuse: Reuse = None,
) -> None:
    """Find different inputs that give nearly the same outputs."""
    with _resumable(budget, workers, address, reuse) as running:
        found = analyse_siblings(
            model,
            config,
            store,
            outputs=_named_sets(outputs or []),
            inputs=inputs,
            separation=separation,
            intervals=None if intervals is None else _whole_numbers(intervals),
            points=points,
            floors=dict(map(_floor, floor or [])),
            confirm=confirm,
            plot=plot,
            set=overrides or (),
            **running,
        )
    _print(found.non_unique() if summary else found.pairs)


def _print(table: "pd.DataFrame") -> None:
    from simjury.engine.tables.writing import write_csv  # headings and names are the user's own text

    write_csv(sys.stdout, [(name, cells.astype("str").fillna("").tolist()) for name, cells in table.items()])


def _named_sets(texts: list[str]) -> dict[str, str]:
    sets: dict[str, str] = {}
    for text in texts:
        name, _, listed = text.rpartition("=")
        name = name.strip() or "+".join(split_names(listed))
        if name in sets:
            raise SimjuryError(f"--outputs: two sets are called '{name}'; rename one")
        sets[name] = listed
    return sets


def _floor(text: str) -> tuple[str, float]:
    try:
        name, value = text.split("=")
        return name.strip(), float(value)
    except ValueError:
        raise SimjuryError(f"--floor {text}: write an output and its floor, as in y=0.1") from None


def _whole_numbers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.replace("x", ",").split(",")]
    except ValueError:
        raise SimjuryError(f"--intervals {text}: write one whole number, or one for each input, as in 5,8,2") from None


@contextmanager
def _resumable(budget: int | None, workers: int | None, address: str | None, reuse: Path | None) -> Iterator[Running]:
    with resumable():
        yield Running(
            budget=budget, workers=workers, address=address, reuse=reuse, progress=partial(typer.echo, err=True)
        )
