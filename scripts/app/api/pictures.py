"""The files that arguments such as `plot=` name. Each is checked before any work is done, so that none is wasted."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from simjury.api import PathLike
from simjury.api.destination import write_atomically
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_file(keyword: str, output: PathLike, endings: tuple[str, ...]) -> None:
    """Refuse a file that has none of the `endings`, or cannot be written. A message blames the argument `keyword`."""
    path = Path(output)
    if path.suffix.lower() not in endings or path.is_dir():
        raise SimjuryError(f"`{keyword}={output}`: the file's name must end in {' or '.join(endings)}")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise SimjuryError(f"`{keyword}={output}`: cannot write there; choose a folder that exists and is yours")


def check_plot(plot: PathLike | None) -> None:
    """Refuse a picture's file that could not be written."""
    if plot is not None:
        check_file("plot", plot, (".svg", ".png", ".pdf"))


def write_picture(plot: PathLike, size: tuple[float, float], draw: Callable[[Figure], None]) -> None:
    """Write what `draw` draws, in the format that the file's name ends in. `size` is in inches."""
    from simjury.pages.charts import image

    write_atomically(Path(plot), image(size, draw, Path(plot).suffix[1:].lower()))
