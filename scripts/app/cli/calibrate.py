"""`simjury calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

import simjury
from simjury.api.imprint import MODEL
from simjury.cli.interruption import resumable
from simjury.cli.options import Address, HeightUnit, ImprintModel, Pixel, Unit
from simjury.progress import show_progress


def calibrate(
    references: Annotated[str, typer.Argument(metavar="REFERENCES.csv", help="A CSV, xlsx or xls table.")],
    store: Annotated[Path, typer.Option(metavar="DIR", help="Where the measurements and the model are kept.")],
    model: ImprintModel = MODEL,
    unit: Unit = None,
    height_unit: HeightUnit = None,
    pixel: Pixel = None,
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
