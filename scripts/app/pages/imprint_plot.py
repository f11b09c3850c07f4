"""A scanned imprint, its profile, and the stress-strain curve that was inferred from it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simjury.pages.charts import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, label
from simjury.problems.indentation.features import REACH
from simjury.problems.indentation.scan.measuring import Reading
from simjury.problems.indentation.scan.view import View

SIZE = (11.0, 3.4)  # inches, with three panels
SIZE_OF_ONE = (4.8, 3.8)  # with one

_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, "black")


def draw_imprint(
    figure: Figure,
    readings: Sequence[tuple[str, Reading]],
    strain: np.ndarray,
    stress: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> None:
    """The first scan's map, every scan's profile and the curve, in MPa. With no readings, the curve alone."""
    if readings:
        on_map, on_profile, axes = figure.subplots(1, 3)
        _draw_map(on_map, readings[0][0], readings[0][1].view)
        _draw_profiles(on_profile, readings)
    else:
        axes = figure.subplots()
    axes.plot(strain, stress, color=BLUE, label="inferred")
    axes.fill_between(strain, lower, upper, color=BLUE, alpha=0.2, linewidth=0, label="90% band")
    axes.set(xlabel="True strain", ylabel="True stress (MPa)", xlim=(0, None), ylim=(0, None))
    axes.legend(loc="lower right")


def draw_refused(figure: Figure, name: str, view: View) -> None:
    """Draw the map of a scan that was refused, from the `view` of its `ScanRefused`."""
    _draw_map(figure.subplots(), name, view)


def _draw_map(axes: Axes, name: str, view: View) -> None:
    """Draw a scan from above. Heights over the level have a scale of their own, or the pile-up would not show."""
    low, high = np.nanquantile(view.heights, [0.0002, 0.999])
    least = max(high - low, 1e-9) / 50
    low = min(low, -least)
    high = max(high, least)
    left, right, top, bottom = view.bounds
    placed: dict[str, Any] = {"extent": (left, right, bottom, top), "interpolation": "nearest"}
    colours = colormaps["RdBu_r"].with_extremes(bad="#59626c")
    shown = axes.imshow(view.heights, cmap=colours, norm=TwoSlopeNorm(0, low, high), **placed)
    if view.left_out is not None and view.left_out.any():
        axes.imshow(np.where(view.left_out[:, :, None], (0.3, 0.3, 0.3, 0.35), 0), **placed)
    if view.outline is not None:
        axes.plot(*view.outline.T, color="black", linewidth=0.7, scalex=False, scaley=False)
    if view.centre:
        axes.plot(*view.centre, "+", color="white", markersize=6, scalex=False, scaley=False)
    ticks = np.unique(np.concatenate([MaxNLocator(3).tick_values(*ends) for ends in ((low, 0), (0, high))]))
    bar = axes.inset_axes((1.03, 0, 0.04, 1))
    axes.figure.colorbar(shown, bar, ticks=ticks[(low <= ticks) & (ticks <= high)], format="{x:g}", label="Height (µm)")
    axes.set(xlabel="x (µm)", ylabel="y (µm)")
    axes.set_title(label(name), parse_math=False)
    axes.grid(False)


def _draw_profiles(axes: Axes, readings: Sequence[tuple[str, Reading]]) -> None:
    """Draw each scan's profiles. The flank is cut short, so that the pile-up shows."""
    alone = len(readings) == 1
    lines = []
    for index, (_, reading) in enumerate(readings):
        colour = _COLOURS[index % len(_COLOURS)]
        level = reading.imprint.level
        for face in reading.face_profiles:
            [of_face] = axes.plot(face.distance, face.height - level, color=(GREY, 1) if alone else (colour, 0.3))
            of_face.set_linewidth(0.6)
        lines += axes.plot(reading.profile.distance, reading.profile.height - level, color=colour, zorder=3)
        axes.axvline(reading.imprint.radius, color=colour, linewidth=0.6, linestyle=":")
    imprints = [reading.imprint for _, reading in readings]
    depth = max(imprint.radius * imprint.pile_up.slope for imprint in imprints)
    axes.set(xlabel="Distance from the centre (µm)", ylabel="Mean height along a strip (µm)")
    axes.set(xlim=(0, REACH * max(imprint.radius for imprint in imprints)))
    axes.set_ylim(-0.3 * depth, axes.dataLim.y1 + 0.03 * depth)
    names = ["mean", "each face"] if alone else [label(name) for name, _ in readings[: len(_COLOURS)]]
    legend = axes.legend([*lines, of_face][: len(names)], names, loc="lower right", fontsize="small")
    for text in legend.get_texts():
        text.set_parse_math(False)
