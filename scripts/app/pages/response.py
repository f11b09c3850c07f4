"""How the model responds to its inputs: their importance, and slices along them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simjury.engine.analysis.sobol import Importance, total_indices
from simjury.engine.models.export.datasheet import claimed_interval
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Box
from simjury.pages import charts

_WORK = 4e9  # multiplications that the importance may take, roughly
_SAMPLES_LOG2 = (9, 13)  # the fewest and the most samples for it
_MOST_INPUTS_FOR_TREE = 8  # with more, a tree no longer speeds up the test for the failing region
_STEPS = np.linspace(0, 1, 101)
_MOST_PANELS = 32
_PANELS_ACROSS = 4


@dataclass(frozen=True, eq=False)
class Response:
    """The part of a report that shows how the outputs depend on the inputs."""

    importance: Importance | None
    anchor: dict[str, float]  # the point that all slices pass through
    is_centre: bool
    inputs_sliced: int
    slices: list[charts.Chart]


def study_response(model: Surrogate, names: list[str]) -> Response:
    """Each output in `names` is sliced along as many of its most important inputs as there is room for."""
    region = model.excluded
    inputs = len(model.inputs)
    samples = _affordable_samples(model)
    importance = total_indices(model.evaluate_unit, inputs, region.contains if region else None, samples)
    centre = np.full(inputs, 0.5)
    anchor = centre
    if region and region.contains(centre[None])[0]:
        anchor = region.succeeded[np.linalg.norm(region.succeeded - centre, axis=1).argmin()]
    count = min(inputs, _MOST_PANELS // len(names) // _PANELS_ACROSS * _PANELS_ACROSS)
    slices = []
    for name in names:
        shares = importance.indices[:, list(model.outputs).index(name)] if importance else np.zeros(inputs)
        ranking = np.argsort(-shares, kind="stable")
        slices.append(_draw_slices(model, name, anchor, sorted(ranking[:count])))
    point = dict(zip(model.inputs, Box(model.inputs.values()).from_unit(anchor), strict=True))
    return Response(importance, point, anchor is centre, count, slices)


def _affordable_samples(model: Surrogate) -> int:
    """The power of two of samples for the importance that takes about `_WORK`."""
    work_per_point = model.work
    if model.excluded and len(model.inputs) > _MOST_INPUTS_FOR_TREE:
        work_per_point += 3 * model.excluded.succeeded.size
    affordable = _WORK / work_per_point / (len(model.inputs) + 1)
    return 2 ** int(np.clip(np.log2(affordable), *_SAMPLES_LOG2))


def _draw_slices(model: Surrogate, name: str, anchor: np.ndarray, columns: list[int]) -> charts.Chart:
    down = math.ceil(len(columns) / _PANELS_ACROSS)
    across = math.ceil(len(columns) / down)

    def draw(figure: Figure) -> None:
        grid = figure.subplots(down, across, sharey=True, squeeze=False)
        for axes, column in zip(grid.flat, columns, strict=False):
            _draw_slice(axes, model, name, anchor, column)
        for axes in grid.flat[len(columns) :]:
            axes.remove()
        figure.supylabel(charts.label(name, model.outputs[name].unit), fontsize="medium")
        charts.add_legend(figure)

    return charts.chart(f"{name} along one input at a time", (9.5 if across > 2 else 7, 0.4 + 2.1 * down), draw)


def _draw_slice(axes: Axes, model: Surrogate, name: str, anchor: np.ndarray, column: int) -> None:
    unit = np.tile(anchor, (len(_STEPS), 1))
    unit[:, column] = _STEPS
    x = Box(model.inputs.values()).from_unit(unit)[:, column]
    y = model.evaluate_unit(unit)[:, list(model.outputs).index(name)]
    failing = model.excluded.contains(unit) if model.excluded else np.zeros(len(x), bool)
    y[failing] = np.nan
    axes.plot(x, y, color=charts.BLUE, label="prediction")
    if model.claim and model.claim.error < 1:
        low, high = claimed_interval(y, model.claim.error, model.outputs[name].floor, np)
        axes.fill_between(x, low, high, color=charts.BLUE, alpha=0.2, linewidth=0, label="claimed error")
    if failing.any():
        shading: dict[str, Any] = {
            "color": charts.RED,
            "alpha": 0.12,
            "linewidth": 0,
            "transform": axes.get_xaxis_transform(),
        }
        axes.fill_between(x, 0, 1, where=np.convolve(failing, [1, 1, 1], "same") > 0, label="solver fails", **shading)
    key, variable = list(model.inputs.items())[column]
    axes.set(xlabel=charts.label(key, variable.unit), xlim=(variable.min, variable.max))
    axes.locator_params(nbins=4)
    if variable.scale == "log":
        charts.make_logarithmic(axes.xaxis)
