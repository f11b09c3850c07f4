"""The files that `simulate` can write beside its table. Each is refused, if it must be, before anything is solved."""

import io
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from simjury.api import PathLike
from simjury.api.destination import write_atomically
from simjury.engine.campaign.settings import Config
from simjury.engine.errors import SimjuryError
from simjury.engine.problem import Point, Result
from simjury.engine.solver.sandbox import Sandbox

_MOST_IN_LABEL = 4


def plot_writer(config: Config, output: PathLike) -> Callable[[Sequence[Point], Sequence[Result]], None]:
    """Rows that failed are left out of the picture."""
    kind, path = _offering(config, "plot"), _destination("plot", output, (".png", ".svg", ".pdf"))
    if missing := [name for name in kind.plotted if name not in config.outputs]:
        raise SimjuryError(f"--plot draws {' and '.join(missing)}, which [outputs] does not list; add that")

    def write(points: Sequence[Point], results: Sequence[Result]) -> None:
        import matplotlib.style
        from matplotlib.figure import Figure

        rows = enumerate(zip(points, results, strict=True), start=1)
        if solved := [(_label(row, point), result.outputs) for row, (point, result) in rows if not result.failure]:
            with matplotlib.style.context("default"):
                kind.plot(figure := Figure((10, 4), layout="constrained"), solved)
                figure.savefig(image := io.BytesIO(), format=path.suffix[1:].lower(), dpi=150)
            write_atomically(path, image.getvalue())

    return write


def vtu_writer(config: Config, output: PathLike, rows: int) -> Callable[[int, Sandbox], None]:
    _offering(config, "vtu")
    path = _destination("vtu", output, (".vtu",))

    def write(row: int, sandbox: Sandbox) -> None:
        write_atomically(path.with_stem(f"{path.stem}-{row + 1}") if rows > 1 else path, sandbox.vtu())

    return write


def _offering(config: Config, member: str) -> Any:
    if not hasattr(kind := config.problem.find(), member):
        raise SimjuryError(f"the {config.problem.name} problem does not offer --{member}; leave that out")
    return kind


def _destination(option: str, output: PathLike, endings: tuple[str, ...]) -> Path:
    path = Path(output)
    if path.suffix.lower() not in endings or path.is_dir():
        raise SimjuryError(f"--{option} {output}: give a file name that ends in {' or '.join(endings)}")
    if not path.parent.is_dir():
        raise SimjuryError(f"--{option} {output}: there is no folder {path.parent}; make it first")
    if not os.access(path.parent, os.W_OK):
        raise SimjuryError(f"--{option} {output}: that folder cannot be written to; choose another")
    return path


def _label(row: int, point: Point) -> str:
    values = ", ".join(f"{name} = {value:.4g}" for name, value in point.items())
    return values if len(point) <= _MOST_IN_LABEL else f"row {row}"
