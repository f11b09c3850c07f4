"""A batch's toughness by specimen, and against notch depth, on which a true material property does not depend."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simjury.pages.charts import BLUE, GREEN, GREY, ORANGE, add_legend, dots, thin

SIZE = (7.5, 3.2)  # inches

_KINDS = {"valid": (GREEN, "o"), "conditional": (ORANGE, "^"), "unchecked": (BLUE, "s")}
_MOST_BARS = 150
_MOST_DOTS = 5000


def draw_batch(figure: Figure, results: pd.DataFrame) -> None:
    """Draw the batch without its outliers. If it has no mean, all rows are drawn, on a logarithmic axis."""
    is_counted = results["in_summary"] == "yes"
    toughness = results["K_IC_MPa_sqrt_m"].where(is_counted)
    drawn = is_counted if is_counted.any() else results["K_IC_MPa_sqrt_m"].notna()
    mean = toughness.mean()
    deviation = toughness.std()
    shown = results.iloc[thin(np.flatnonzero(drawn), _MOST_DOTS)]
    by_row, by_depth = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    for axes, x in ((by_row, shown.index.to_series() + 1), (by_depth, shown["a_used_um"] / shown["b_used_um"])):
        if is_counted.any():
            axes.axhline(mean, color="black", linewidth=0.8, zorder=3, label=f"mean {mean:.4g}")
        if toughness.count() > 1:
            band = mean - deviation, mean + deviation
            axes.axhspan(*band, color=GREY, alpha=0.2, linewidth=0, label=f"± {deviation:.2g} (s.d.)")
        _specimens(axes, x, shown)
    sample = f" ({len(shown):,} of {drawn.sum():,}, at random)" if len(shown) < drawn.sum() else ""
    outliers = results["K_IC_MPa_sqrt_m"].count() - drawn.sum()
    if outliers:
        sample += f"; {outliers:,} far from the rest left out"
    if drawn.any() and not is_counted.any():
        by_row.set_yscale("log")
    by_row.set(xlabel=f"Row{sample}", ylabel="Fracture toughness (MPa √m)", xlim=(0.4, len(results) + 0.6))
    by_row.xaxis.set_major_locator(MaxNLocator(nbins="auto", integer=True, min_n_ticks=1, steps=(1, 2, 5, 10)))
    by_row.xaxis.set_major_formatter("{x:,.0f}")
    by_depth.set(xlabel="Notch depth, a / b")
    add_legend(figure)


def _specimens(axes: Axes, x: pd.Series, shown: pd.DataFrame) -> None:
    """Draw the marks. A bar joins the uncertainty and the model's errors. A hollow mark was solved directly."""
    y = shown["K_IC_MPa_sqrt_m"]
    few = len(shown) <= _MOST_BARS
    if few:
        model_error = shown["model_error"] + shown["assumed_nu_error"]
        bars = np.hypot(shown["K_IC_uncertainty_MPa_sqrt_m"].fillna(0), model_error * y)
        axes.errorbar(x, y, bars, linestyle="none", color=GREY, linewidth=0.9, capsize=2)
    for kind, (colour, marker) in _KINDS.items():
        for source, fill, label in (("surrogate", colour, kind), ("solver", "white", f"{kind}, solver")):
            rows = (shown["validity"] == kind) & (shown["K_IC_source"] == source)
            style = {"marker": marker, "color": colour, "markerfacecolor": fill, "markersize": 4.5 if few else 1.5}
            dots(axes, x[rows].to_numpy(), y[rows].to_numpy(), label=label, **style)
