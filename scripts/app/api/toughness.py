"""`toughness`."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.api.load import load_surrogate
from simjury.api.pictures import check_plot, write_picture
from simjury.engine.bundled import bundled_models
from simjury.engine.errors import SimjuryError
from simjury.problems.cantilever.beam import Root

if TYPE_CHECKING:
    import pandas as pd

    from simjury.engine.tables.measurements import Measurements

MOST_SOLVES = 2000  # at 0.2 to 3 s each, about an hour of one core


@dataclass(frozen=True, eq=False)
class Batch:
    given: Measurements
    headings: list[Any]  # of the user's columns, none of which is a result's
    results: pd.DataFrame
    summary: str


def toughness(
    specimens: Any,
    *,
    root: Root = "elastic",
    shape: str | None = None,
    theta: float | str | None = None,
    nu: float | None = None,
    tilt: float | str | None = None,
    yield_stress: str | None = None,
    tolerances: Mapping[str, str | float] | None = None,
    plot: PathLike | None = None,
    workers: int | None = None,
    max_solves: int = MOST_SOLVES,
) -> pd.DataFrame:
    """The columns of `specimens`, then K_IC with its errors and validity. `attrs["summary"]` describes the batch.

    `specimens` is a table's path, a DataFrame, a dict or a list of dicts, with the columns `a (nm)`, b, w, L0, L1 and
    P. `root` is "elastic" for beams that are milled from bulk, or "rigid" for a clamp. `shape` ("rectangle" or
    "pentagon"), `theta`, `nu`, `tilt`, `yield_stress` ("3 GPa") and `tolerances` ({"a": "10 nm", "P": "1%"}) serve the
    rows that have none of their own. Every row's section must be stated in one of these ways. Specimens outside the
    model's range are solved directly, `workers` at a time.
    """
    import pandas as pd

    from simjury.engine.tables.numerals import to_number

    check_plot(plot)
    defaults = {"shape": shape, "theta": theta, "nu": nu, "tilt": tilt, "yield_stress": yield_stress}
    batch = evaluate_batch(specimens, root, defaults, tolerances or {}, workers, max_solves)
    table = batch.given.table.set_axis(pd.Index(batch.headings, dtype=object), axis="columns")
    for position in batch.given.positions.values() if batch.given.from_file else ():
        cells = table.iloc[:, position]
        numbers = cells.map(to_number)
        if (numbers.notna() | (cells == "")).all():
            table.isetitem(position, numbers)
    table = pd.concat([table, batch.results.set_axis(table.index)], axis="columns")
    table.attrs["summary"] = batch.summary
    write_plot(batch, plot)
    return table


def toughness_template(folder: PathLike) -> tuple[Path, Path]:
    """Write a table to fill in, and the drawing of its dimensions. Return their paths."""
    table, drawing = (Path(folder, name) for name in ("specimens.csv", "specimen.svg"))
    try:
        for path in (table, drawing):
            if path.exists():
                raise SimjuryError(f"{path} already exists; choose another folder")
        Path(folder).mkdir(parents=True, exist_ok=True)
        for path in (table, drawing):
            with path.open("xb") as file:
                file.write((files("simjury.configs") / "examples" / "toughness" / path.name).read_bytes())
    except OSError as error:
        raise SimjuryError(f"cannot write to {folder}: {error.strerror}; choose another folder") from error
    return table, drawing


def evaluate_batch(
    source: Any,
    root: Root,
    defaults: Mapping[str, str | float | None],
    tolerances: Mapping[str, str | float],
    workers: int | None,
    max_solves: int,
    announce: Callable[[str], None] | None = None,
) -> Batch:
    from simjury.engine.execute.frozen_problem import FrozenProblem
    from simjury.engine.execute.local import LocalExecutor, simulate_all
    from simjury.engine.execute.workers import count_workers
    from simjury.engine.problem import ProblemSpec, RunSettings
    from simjury.pages.toughness_summary import summarise
    from simjury.problems.cantilever.shape_factor import MODELS, Solving
    from simjury.problems.cantilever.specimen_table import read_specimens
    from simjury.problems.cantilever.toughness import fracture_toughness

    if root not in MODELS:
        raise SimjuryError(f"root = {root!r:.40}: it must be 'elastic' or 'rigid'")
    count = count_workers(RunSettings(), workers)
    model = load_surrogate(bundled_models()[MODELS[root]])
    setup = FrozenProblem(ProblemSpec("cantilever", {"root": root}), model.inputs, model.outputs)
    solving = Solving(
        root, lambda points: simulate_all(setup, points, LocalExecutor(count)), max_solves, count, announce
    )
    given, specimens = read_specimens(source, defaults, tolerances)
    results = fracture_toughness(specimens, model, solving)
    headings = list(given.table.columns)
    clashes = [heading for heading in headings if heading in results.columns]
    if clashes:
        message = f"results take the names {', '.join(clashes)}, so your columns of those names now end in _old"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
        for heading in clashes:
            position = headings.index(heading)
            while heading in headings or heading in results.columns:
                heading += "_old"
            headings[position] = heading
    return Batch(given, headings, results, summarise(results, specimens, root))


def write_plot(batch: Batch, plot: PathLike | None) -> None:
    if plot is not None:
        from simjury.pages.toughness_plot import draw_batch

        write_picture(plot, (7.5, 3.2), lambda figure: draw_batch(figure, batch.results))
