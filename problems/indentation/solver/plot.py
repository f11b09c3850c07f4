"""The residual profile and the load-depth curve of some indents."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from simjury.problems.indentation.surface import mean_along_strips

_MOST_NAMED = 10  # as many as there are colours
_SURFACE_PER_SHOWN = 10  # a surface reaches so many times as far as the part that is drawn


def draw_indents(figure: Figure, results: Sequence[tuple[str, Mapping[str, Any]]]) -> None:
    """Draw profiles beside load-depth curves. Each result is a label, and outputs with `surface` and `curve`."""
    profiles, curves = figure.subplots(1, 2, width_ratios=(3, 2))
    for label, outputs in results:
        surface = outputs["surface"]
        is_shown = surface[0] <= surface[0, -1] / _SURFACE_PER_SHOWN
        distances = surface[0, is_shown]
        heights = surface[1:, is_shown]
        (line,) = profiles.plot(distances, mean_along_strips(heights), label=label)
        if len(heights) > 1 and len(results) == 1:
            for row, name, style in ((0, "through mid-face", "--"), (-1, "along an edge", ":")):
                profiles.plot(distances, heights[row], style, c=line.get_color(), label=name)
        curves.plot(*outputs["curve"], c=line.get_color())
    profiles.axhline(0, c="grey", linewidth=0.6)
    profiles.set(
        title="Residual profile", xlabel="distance of the strip / greatest depth", ylabel="height / greatest depth"
    )
    curves.set(title="Load and depth", xlabel="depth / greatest depth", ylabel="load / greatest depth² (GPa)")
    if len(results) <= _MOST_NAMED:
        profiles.legend(loc="lower right")
