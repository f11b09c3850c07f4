"""`simjury toughness`."""

import io
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simjury.api.pictures import check_plot
from simjury.api.toughness import MOST_SOLVES, evaluate_batch, toughness_template, write_plot
from simjury.cli.messages import with_options
from simjury.cli.options import Workers
from simjury.engine.errors import SimjuryError
from simjury.problems.cantilever.beam import Root

if TYPE_CHECKING:
    from simjury.problems.cantilever.batch import Batch

_DIGITS = 6  # significant ones, in the results


def toughness(
    specimens: Annotated[
        str | None, typer.Argument(metavar="SPECIMENS.csv", help="A CSV, xlsx or xls table; - is stdin.")
    ] = None,
    root: Annotated[Root, typer.Option(help="What holds the beam: bulk of its own material, or a clamp.")] = "elastic",
    shape: Annotated[
        str | None, typer.Option(metavar="NAME", help="The section: rectangle, or pentagon (a 45 deg keel).")
    ] = None,
    theta: Annotated[str | None, typer.Option(metavar="DEG", help="Keel angle: 45, or 90 for a rectangle.")] = None,
    nu: Annotated[str | None, typer.Option(metavar="RATIO", help="Poisson's ratio; 0.3 by default.")] = None,
    tilt: Annotated[
        str | None, typer.Option(metavar="DEG", help="SEM stage tilt: a, b and total_height are divided by its sine.")
    ] = None,
    yield_stress: Annotated[
        str | None, typer.Option(metavar='"3 GPa"', help="Check small-scale yielding with it.")
    ] = None,
    tolerance: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Such as a=10nm or P=1%; may be repeated.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Plot the batch, as svg, png or pdf.")] = None,
    template: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only write a table to fill in, and a drawing.")
    ] = None,
    workers: Workers = None,
    max_solves: Annotated[int, typer.Option(metavar="N", min=0, help="Most direct solves to allow.")] = MOST_SOLVES,
) -> None:
    """Fracture toughness of notched micro-cantilevers.

    \b
    The table needs these columns, with units, as in `a (nm)` or `P (mN)`:
      a   notch depth                 L0  from the root to the notch
      b   height, without the keel    L1  from the notch to the load point
      w   width                       P   load at fracture
    A rectangle may have B (width), W (height) and L in place of w, b and L1.
    State the section by shape, by theta, or by both b and total_height.
    The table may also have nu, tilt, yield_stress, and tolerances such as
    `a_tol (nm)`. Options serve the rows that have no value of their own.

    It assumes a sharp notch with no bridges, and an isotropic, elastic material.
    """
    if (specimens is None) == (template is None):
        raise SimjuryError("give either a table of specimens, or --template DIR for one to fill in")
    if template is not None:
        typer.echo("\n".join(map(str, toughness_template(template))))
        return
    from simjury.pages.toughness_summary import summarise

    tolerances = dict(map(_parse_tolerance, tolerance or ()))
    check_plot(plot)
    defaults = {"shape": shape, "theta": theta, "nu": nu, "tilt": tilt, "yield_stress": yield_stress}
    batch = evaluate_batch(specimens, root, defaults, tolerances, workers, max_solves, partial(typer.echo, err=True))
    typer.echo(_as_csv(batch), nl=False)
    typer.echo(with_options(summarise(batch)), err=True)
    write_plot(batch, plot)
    has_failures = (batch.results["K_IC_source"] == "failed").any()
    raise typer.Exit(int(has_failures))


def _parse_tolerance(text: str) -> tuple[str, str]:
    if "=" not in text:
        raise SimjuryError(f"--tolerance {text}: write it as NAME=VALUE, such as a=10nm or P=1%")
    name, value = text.split("=", 1)
    return name.strip(), value


def _as_csv(batch: "Batch") -> bytes:
    """The user's columns as they were written, in their own encoding, and then the results."""
    from simjury.engine.tables.writing import significant, write_csv

    columns = [(heading, batch.given.table.iloc[:, i].tolist()) for i, heading in enumerate(batch.headings)]
    for name, cells in batch.results.items():
        if cells.dtype.kind == "f":
            columns.append((name, significant(cells.to_numpy(), _DIGITS)))
        else:
            columns.append((name, cells.tolist()))
    text = io.StringIO()
    write_csv(text, columns)
    return text.getvalue().encode(errors="surrogateescape")
