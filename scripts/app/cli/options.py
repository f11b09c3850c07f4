"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[str, typer.Argument(metavar="CONFIG", help="A TOML file, or a bundled name such as pentagon.")]
Points = Annotated[str, typer.Argument(metavar="POINTS.csv", help="A table with a column for each input; - is stdin.")]
Overrides = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a config key.")]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="A store, a model file, or a bundled name.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default, in this folder.")]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Simulations at once; by default they fill the CPUs.")]
Address = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Join this `ray start` cluster.")]
ImprintModel = Annotated[
    str, typer.Option("--model", metavar="MODEL", help="imprint, load-depth, or a store or file of such a model.")
]
Unit = Annotated[str | None, typer.Option(metavar="um", help="Of all lengths, in a scan that names none.")]
HeightUnit = Annotated[str | None, typer.Option(metavar="nm", help="Of its heights, if they have another.")]
Pixel = Annotated[str | None, typer.Option(metavar='"0.2 um"', help="The spacing of a bare matrix of heights.")]
