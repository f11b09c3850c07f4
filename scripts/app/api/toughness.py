"""`toughness` and `toughness_template`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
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

    from simjury.engine.problem import Point, Result
    from simjury.problems.cantilever.batch import Batch

MOST_SOLVES = 2000  # at 0.2 to 3 s each, about an hour of one core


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
    """Find the fracture toughness of notched micro-cantilevers, with its errors and its validity.

    The arguments from `shape` to `tolerances` serve the rows that have no value of their own. Every row's section must
    be stated: by `shape`, by `theta`, or by both b and total_height.

    Args:
        specimens: A table's path, a DataFrame, a dict or a list of dicts. Its columns are a, b, w, L0, L1 and P, with
            their units, as in `a (nm)`.
        root: "elastic" for beams that are milled from bulk, or "rigid" for a clamp.
        shape: The section: "rectangle", or "pentagon" with a keel of 45 degrees.
        theta: The keel's angle in degrees. A rectangle has 90.
        nu: Poisson's ratio. By default 0.3 is assumed.
        tilt: The tilt of the SEM's stage in degrees. Heights are divided by its sine.
        yield_stress: Such as "3 GPa", to check for small-scale yielding.
        tolerances: Such as `{"a": "10 nm", "P": "1%"}`, from which the uncertainty follows.
        plot: A PNG, SVG or PDF file, for a picture of the batch.
        workers: The most direct solves at once. Specimens outside the model's range are solved directly.
        max_solves: The most direct solves to allow.

    Returns:
        The columns of `specimens`, and then the results. `attrs["summary"]` describes the batch in a few lines.

    Example:
        >>> beam = {"a (nm)": 900, "b (um)": 2, "w (um)": 4, "L0 (um)": 0.5, "L1 (um)": 7, "P (mN)": 1}
        >>> simjury.toughness(beam, shape="pentagon")["K_IC_source"].tolist()
        ['surrogate']
    """
    from simjury.pages.toughness_summary import summarise

    check_plot(plot)
    defaults = {"shape": shape, "theta": theta, "nu": nu, "tilt": tilt, "yield_stress": yield_stress}
    batch = evaluate_batch(specimens, root, defaults, tolerances or {}, workers, max_solves)
    table = batch.to_frame()
    table.attrs["summary"] = summarise(batch)
    write_plot(batch, plot)
    return table


def toughness_template(folder: PathLike) -> tuple[Path, Path]:
    """Write a table of specimens to fill in, and a drawing of its dimensions. No file is overwritten.

    Args:
        folder: Where to write them. It is made if need be.

    Returns:
        The paths of the table and of the drawing.

    Example:
        >>> table, drawing = simjury.toughness_template("lab")
        >>> len(simjury.toughness(table))
        3
    """
    table = Path(folder, "specimens.csv")
    drawing = Path(folder, "specimen.svg")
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
    """What `toughness` and its command share. `announce` is told of the direct solves before they start."""
    from simjury.engine.execute.frozen_problem import FrozenProblem
    from simjury.engine.execute.local import LocalExecutor, simulate_all
    from simjury.engine.execute.workers import count_workers
    from simjury.engine.problem import ProblemSpec, RunSettings
    from simjury.problems.cantilever.batch import Batch
    from simjury.problems.cantilever.shape_factor import MODELS, Solving

    if root not in MODELS:
        raise SimjuryError(f"root = {root!r:.40}: it must be 'elastic' or 'rigid'")
    count = count_workers(RunSettings(), workers)
    model = load_surrogate(bundled_models()[MODELS[root]])
    problem = FrozenProblem(ProblemSpec("cantilever", {"root": root}), model.inputs, model.outputs)

    def solve(points: Sequence[Point]) -> Sequence[Result]:
        return simulate_all(problem, points, LocalExecutor(count))

    return Batch.evaluate(source, defaults, tolerances, model, Solving(root, solve, max_solves, count, announce))


def write_plot(batch: Batch, plot: PathLike | None) -> None:
    """Draw the batch into the file `plot`, if there is one."""
    if plot is not None:
        from simjury.pages.toughness_plot import SIZE, draw_batch

        write_picture(plot, SIZE, lambda figure: draw_batch(figure, batch.results))
