"""The non-unique ratio against the distinguishing ratio: Chen, arXiv 2311.10278, Fig. 4C."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from simjury.engine.analysis.siblings import non_unique_ratio
from simjury.pages.charts import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, dots, label

SIZE = (6, 3.8)  # inches

_LEAST_REACH = 0.1  # the distinguishing ratio up to which the axis runs at least


def draw_non_unique(axes: Axes, pairs: pd.DataFrame) -> None:
    """Draw a line for each set. A simulated pair is a dot at the height of its place on the line."""
    sets = pairs.groupby("set", sort=False)
    limits = np.linspace(0, np.fmax(_LEAST_REACH, 1.5 * sets["ratio"].median().max()), 501)
    entries = []
    for (name, table), colour in zip(sets, cycle((BLUE, ORANGE, GREEN, PURPLE, RED, GREY)), strict=False):
        ratios = table["ratio"].to_numpy()
        entries.append((*axes.plot(limits, non_unique_ratio(ratios, limits), color=colour), label(str(name))))
        if "simulated_ratio" in table:
            solved = table.dropna(subset="simulated_ratio")
            heights = non_unique_ratio(ratios, solved["ratio"].to_numpy())
            dots(axes, solved["simulated_ratio"].to_numpy(), heights, marker="o", markersize=3.5, color=colour)
    if "simulated_ratio" in pairs:
        entries.append((*axes.plot([], [], "o", markersize=3.5, color="black"), "a simulated pair"))
    axes.set(xlabel="Distinguishing ratio", ylabel="Non-unique ratio", xlim=(0, limits[-1]), ylim=(-0.02, 1.02))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.locator_params(steps=[1, 2, 5, 10])
    axes.legend(*zip(*entries, strict=True), loc="best")
