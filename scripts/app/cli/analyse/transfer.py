"""`simjury analyse transfer`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.cli.analyse.shared import STORE, Budget, Reuse, parse_intervals, resumable_analysis
from simjury.cli.options import Address, Config, Overrides, Workers
from simjury.engine.errors import SimjuryError


def transfer(
    config: Config,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model of the config's last lower fidelity.")],
    store: Annotated[Path, STORE],
    output: Annotated[str | None, typer.Option(metavar="Y", help="By default, the config's first.")] = None,
    between: Annotated[str, typer.Option(metavar="A,B", help="Two of the features; alpha weights B.")] = "",
    kernel: Annotated[str, typer.Option(metavar="K[,K...]", help="Of constant, network and harmonic.")] = "",
    exponent: Annotated[float | None, typer.Option(metavar="N", help="By default, it is searched for.")] = None,
    inputs: Annotated[
        str, typer.Option(metavar="A,B", help="The network's; by default the two that matter most.")
    ] = "",
    intervals: Annotated[str, typer.Option(metavar="N[,N...]", help="Of the grid that checks each kernel.")] = "2",
    search: Annotated[bool, typer.Option("--search", help="Print the importances for each exponent.")] = False,
    predict: Annotated[str | None, typer.Option(metavar="POINTS.csv", help="Print predictions there.")] = None,
    overrides: Overrides = None,
    budget: Budget = None,
    workers: Workers = None,
    address: Address = None,
    reuse: Reuse = None,
) -> None:
    """Express an output as a power mean of two low-fidelity features."""
    if search and predict:
        raise SimjuryError("--search and --predict each print a table; give one at a time")
    with resumable_analysis(budget, workers, address, reuse) as running:
        found = simjury.analyse_transfer(
            config,
            model,
            store,
            output=output,
            between=between,
            kernels=kernel,
            exponent=exponent,
            inputs=inputs,
            intervals=parse_intervals(intervals),
            set=overrides or (),
            **running,
        )
    if predict:
        table = found.predict(predict)
    elif search:
        table = found.exponents
    else:
        table = found.kernels
    table.to_csv(sys.stdout, index=False)
