"""`simjury imprint`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import simjury
from simjury.api.imprint import MODEL
from simjury.cli.options import HeightUnit, ImprintModel, Pixel, Unit
from simjury.engine.errors import SimjuryError
from simjury.pages.imprint_summary import summarise
from simjury.problems.indentation.estimate.result import Interval, TensileEstimate


def imprint(
    scans: Annotated[list[str] | None, typer.Argument(metavar="SCAN...", help="Repeats on one material.")] = None,
    load: Annotated[
        list[str] | None, typer.Option(metavar='"9.81 N"', help="Or 1 kgf, or HV1; once, or once for each scan.")
    ] = None,
    model: ImprintModel = MODEL,
    hardness: Annotated[
        list[str] | None, typer.Option(metavar="HV", help="A measured hardness, which the scan must match.")
    ] = None,
    modulus: Annotated[
        str | None, typer.Option(metavar='"70 GPa"', help="The metal's Young's modulus, if you know it.")
    ] = None,
    unit: Unit = None,
    height_unit: HeightUnit = None,
    pixel: Pixel = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw scan and curve, as svg, png or pdf.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as one JSON object.")] = False,
    example: Annotated[Path | None, typer.Option(metavar="DIR", help="Only write synthetic scans to try.")] = None,
) -> None:
    """The true stress-strain curve, from scans of Vickers imprints.

    A scan is Gwyddion text, XYZ, or a vendor's file. It must reach one imprint's width beyond each side.
    With --model load-depth, give tables of Berkovich indents instead.
    """
    if (not scans) == (example is None):
        raise SimjuryError("give either scans, or --example DIR for some to try")
    if example is not None:
        typer.echo("\n".join(map(str, sorted(simjury.imprint_example(example).iterdir()))))
        return
    units = {"unit": unit, "height_unit": height_unit, "pixel": pixel}
    found = simjury.imprint(scans, load, model=model, hardness=hardness, modulus=modulus, plot=plot, **units)
    if as_json:
        typer.echo(_as_json(found))
    else:
        typer.echo(_as_csv(found))
        typer.echo(summarise(found), err=True)


def _as_json(estimate: TensileEstimate) -> str:
    fields: dict[str, Any] = {}
    for name, value in vars(estimate).items():
        fields[name] = value._asdict() if isinstance(value, Interval) else value
    fields["curve"] = {name: column.tolist() for name, column in fields.pop("columns").items()}
    return json.dumps(fields)


def _as_csv(estimate: TensileEstimate) -> str:
    lines = [",".join(estimate.columns)]
    for row in zip(*estimate.columns.values(), strict=True):
        lines.append(",".join(f"{value:.5g}" for value in row))
    return "\n".join(lines)
