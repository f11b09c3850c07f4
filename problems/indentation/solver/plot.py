"""The residual profile and the load-depth curve of some indents."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure

from simjury.problems.indentation.surface import mean_along_strips

_MOST_NAMED = 10  # as many as there are colours


def draw_indents(figure: Figure, results: Sequence[tuple[str, Mapping[str, Any]]]) -> None:
    """Each result has a label, and the outputs `surface` and `curve`."""
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    for label, outputs in results:
        shown = outputs["surface"][:, outputs["surface"][0] <= outputs["surface"][0, -1] / 10]
        distances = shown[0]
        heights = shown[1:]
        (line,) = left.plot(distances, mean_along_strips(heights), label=label)
        if len(heights) > 1 and len(results) == 1:
            for row, name, style in ((0, "through mid-face", "--"), (-1, "along an edge", ":")):
                left.plot(distances, heights[row], style, c=line.get_color(), label=name)
        right.plot(*outputs["curve"], c=line.get_color())
    left.axhline(0, c="grey", linewidth=0.6)
    left.set(
        title="Residual profile", xlabel="distance of the strip / greatest depth", ylabel="height / greatest depth"
    )
    right.set(title="Load and depth", xlabel="depth / greatest depth", ylabel="load / greatest depth² (GPa)")
    if len(results) <= _MOST_NAMED:
        left.legend(loc="lower right")
