"""The look that all charts share, and the way from a drawing to an image in the page."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

BLUE = "#1f66ad"
ORANGE = "#d9730d"
GREY = "#97a3b0"
GREEN = "#1d7044"
RED = "#b3261e"
PURPLE = "#8b6bb8"

_STYLE = {
    "text.parse_math": False,  # a `$` in a user's unit is a dollar
    "svg.fonttype": "none",  # the browser sets the text, and so has a glyph for any script
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 8.5,
    "text.color": "#1c2530",
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-3, 5),
    "grid.color": "#e9ecf0",
    "legend.frameon": False,
    "legend.markerscale": 1.3,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
    "lines.linewidth": 1.4,
}
_MOST_VECTOR_POINTS = 150  # more are drawn as pixels, so that a chart's size is bounded
_LONGEST_LABEL = 36  # characters
_WIDE_SPAN = 60  # a logarithmic axis that spans a greater factor has ticks only at powers of ten


@dataclass(frozen=True)
class Chart:
    """An image to embed in a page, and the text that stands for it."""

    source: str  # a data address; as an image, an SVG can neither run nor load anything
    description: str


def chart(description: str, size: tuple[float, float], draw: Callable[[Figure], None]) -> Chart:
    return Chart(f"data:image/svg+xml;base64,{b64encode(image(size, draw)).decode()}", description)


def image(size: tuple[float, float], draw: Callable[[Figure], None], format: str = "svg") -> bytes:
    """The file of what `draw` draws, of a `size` in inches. The user's own matplotlib settings play no part."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(size, layout="constrained")
        draw(figure)
        metadata = {"Date": None, "Creator": None} if format == "svg" else None
        file = io.BytesIO()
        figure.savefig(file, format=format, dpi=160, metadata=metadata)
    return file.getvalue()


def label(name: str, unit: str = "") -> str:
    """A name as a chart shows it: without its middle if it is long, and without control characters, which SVG bars."""
    text = "".join(c if c.isprintable() else " " for c in (f"{name} ({unit})" if unit else name))
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[:half]}…{text[-half:]}"


def dots(axes: Axes, x: np.ndarray, y: np.ndarray, **style: Any) -> None:
    if len(x):
        axes.plot(x, y, linestyle="none", rasterized=len(x) > _MOST_VECTOR_POINTS, **style)


def make_logarithmic(axis: Axis, text: Callable[[float], str] = "{:g}".format) -> None:
    """Make an axis logarithmic, after plotting. Matplotlib's own labels for it are mathtext, which is switched off."""
    if axis is axis.axes.xaxis:
        axis.axes.set_xscale("log")
    else:
        axis.axes.set_yscale("log")
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > _WIDE_SPAN * low else (1, 2, 5), numticks=5))
    axis.set_major_formatter(FuncFormatter(lambda value, _: text(value)))
    axis.set_minor_formatter(NullFormatter())


def add_legend(figure: Figure) -> None:
    """Add a legend in one row above the panels, with each entry once."""
    entries = {
        text: handle for axes in figure.axes for handle, text in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(list(entries.values()), list(entries), loc="outside upper left", ncols=max(1, len(entries)))


def thin(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of `rows`, at random but the same each time."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
