"""The files that `simulate` can write beside its table. Each is refused, if it must be, before anything is solved."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from simjury.api import PathLike
from simjury.api.destination import write_atomically
from simjury.api.pictures import check_file, check_plot, write_picture
from simjury.engine.config.settings import Config
from simjury.engine.errors import SimjuryError
from simjury.engine.execute.sandbox import Sandbox
from simjury.engine.problem import Point, Result

_PLOT_SIZE = (10, 4)  # inches
_MOST_IN_LABEL = 4  # inputs; with more, a row is labelled by its number


def plot_writer(config: Config, output: PathLike) -> Callable[[Sequence[Point], Sequence[Result]], None]:
    """A function that draws all rows into one picture, and leaves out those that failed."""
    kind = _offering(config, "plot")
    check_plot(output)
    missing = [name for name in kind.plotted if name not in config.outputs]
    if missing:
        raise SimjuryError(f"`plot=` draws {' and '.join(missing)}, which [outputs] does not list; add that")

    def write(points: Sequence[Point], results: Sequence[Result]) -> None:
        rows = enumerate(zip(points, results, strict=True), start=1)
        solved = [(_label(row, point), result.outputs) for row, (point, result) in rows if not result.failure]
        if solved:
            write_picture(output, _PLOT_SIZE, lambda figure: kind.plot(figure, solved))

    return write


def vtu_writer(config: Config, output: PathLike, rows: int) -> Callable[[int, Sandbox], None]:
    """A function that writes the fields of the row that a sandbox has just solved. Several `rows` are numbered."""
    _offering(config, "vtu")
    path = Path(output)
    check_file("vtu", path, (".vtu",))

    def write(row: int, sandbox: Sandbox) -> None:
        write_atomically(path.with_stem(f"{path.stem}-{row + 1}") if rows > 1 else path, sandbox.vtu())

    return write


def _offering(config: Config, member: str) -> Any:
    """The class of the config's problem, which must have this optional method."""
    kind = config.problem.find()
    if not hasattr(kind, member):
        raise SimjuryError(f"the {config.problem.name} problem does not offer `{member}=`; leave that out")
    return kind


def _label(row: int, point: Point) -> str:
    values = ", ".join(f"{name} = {value:.4g}" for name, value in point.items())
    return values if len(point) <= _MOST_IN_LABEL else f"row {row}"
