"""`simjury analyse siblings`."""

from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.api.analyse.names import split_names
from simjury.api.analyse.siblings import CONFIRM, SEPARATION
from simjury.cli.analyse.shared import STORE, Budget, Reuse, parse_intervals, print_table, resumable_analysis
from simjury.cli.options import Address, Model, Overrides, Workers
from simjury.engine.errors import SimjuryError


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
    store: Annotated[Path | None, STORE] = None,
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
    with resumable_analysis(budget, workers, address, reuse) as running:
        found = simjury.analyse_siblings(
            model,
            config,
            store,
            outputs=_named_sets(outputs or []),
            inputs=inputs,
            separation=separation,
            intervals=None if intervals is None else parse_intervals(intervals),
            points=points,
            floors=dict(map(_parse_floor, floor or [])),
            confirm=confirm,
            plot=plot,
            set=overrides or (),
            **running,
        )
    print_table(found.non_unique() if summary else found.pairs)


def _named_sets(texts: list[str]) -> dict[str, str]:
    """The outputs of each set by its name, from texts such as "force=C,S". One with no name is called after them."""
    sets: dict[str, str] = {}
    for text in texts:
        name, _, listed = text.rpartition("=")
        name = name.strip() or "+".join(split_names(listed))
        if name in sets:
            raise SimjuryError(f"--outputs: two sets are called '{name}'; rename one")
        sets[name] = listed
    return sets


def _parse_floor(text: str) -> tuple[str, float]:
    try:
        name, value = text.split("=")
        return name.strip(), float(value)
    except ValueError:
        raise SimjuryError(f"--floor {text}: write an output and its floor, as in y=0.1") from None
