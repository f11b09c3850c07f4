"""`imprint` and `calibrate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.api import imprint as api
from simjury.cli.interruption import resumable
from simjury.cli.options import Address
from simjury.engine.errors import SimjuryError
from simjury.pages.imprint_summary import summarise
from simjury.progress import show_progress

_Model = Annotated[
    str, typer.Option("--model", metavar="MODEL", help="imprint, load-depth, or a store or file of such a model.")
]
_Unit = Annotated[str | None, typer.Option(metavar="um", help="Of all lengths, in a scan that names none.")]
_HeightUnit = Annotated[str | None, typer.Option(metavar="nm", help="Of its heights, if they have another.")]
_Pixel = Annotated[str | None, typer.Option(metavar='"0.2 um"', help="The spacing of a bare matrix of heights.")]


def imprint(
    scans: Annotated[list[str] | None, typer.Argument(metavar="SCAN...", help="Repeats on one material.")] = None,
    load: Annotated[
        list[str] | None, typer.Option(metavar='"9.81 N"', help="Or 1 kgf, or HV1; once, or once for each scan.")
    ] = None,
    model: _Model = api.MODEL,
    hardness: Annotated[
        list[str] | None, typer.Option(metavar="HV", help="A measured hardness, which the scan must match.")
    ] = None,
    modulus: Annotated[
        str | None, typer.Option(metavar='"70 GPa"', help="The metal's Young's modulus, if you know it.")
    ] = None,
    unit: _Unit = None,
    height_unit: _HeightUnit = None,
    pixel: _Pixel = None,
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
        typer.echo("\n".join(map(str, sorted(api.imprint_example(example).iterdir()))))
        return
    units = {"unit": unit, "height_unit": height_unit, "pixel": pixel}
    found = api.imprint(scans, load, model=model, hardness=hardness, modulus=modulus, plot=plot, **units)
    if as_json:
        fields = {
            key: value._asdict() if isinstance(value, api.Interval) else value for key, value in vars(found).items()
        }
        fields["curve"] = {name: column.tolist() for name, column in fields.pop("columns").items()}
        typer.echo(json.dumps(fields))
        return
    rows = (",".join(f"{value:.5g}" for value in row) for row in zip(*found.columns.values(), strict=True))
    typer.echo("\n".join([",".join(found.columns), *rows]))
    typer.echo(summarise(found), err=True)


def calibrate(
    references: Annotated[str, typer.Argument(metavar="REFERENCES.csv", help="A CSV, xlsx or xls table.")],
    store: Annotated[Path, typer.Option(metavar="DIR", help="Where the measurements and the model are kept.")],
    model: _Model = api.MODEL,
    unit: _Unit = None,
    height_unit: _HeightUnit = None,
    pixel: _Pixel = None,
    address: Address = None,
) -> None:
    """Fit the imprint model to your laboratory. The same command again resumes.

    \b
    The table has a row for each scan of a reference material:
      scan     its file; * matches several    tensile  the material's tensile curve
      load     such as 9.81 N or HV1          E (GPa)  optional, but better given
    If a curve's header does not say so, add stress_unit, and kind (engineering or true).
    """
    units = {"unit": unit, "height_unit": height_unit, "pixel": pixel}
    with resumable(), show_progress() as progress:
        ranking = simjury.calibrate(references, store, model=model, address=address, progress=progress, **units)
    typer.echo(ranking.to_csv(index=False, float_format="%.3g"), nl=False)
    typer.echo(f"next: simjury imprint SCAN --model {store}", err=True)
