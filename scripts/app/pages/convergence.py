"""Error by round."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from simjury.engine.percent import percent
from simjury.engine.study.checkpoint import Round
from simjury.pages.charts import BLUE, GREEN, ORANGE, Chart, add_legend, chart, make_logarithmic


def draw_convergence(history: Sequence[Round], tolerance: float | None) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        numbers = [entry.number for entry in history]
        axes.plot(numbers, [entry.claimed_error for entry in history], "o-", color=BLUE, ms=4, label="claimed error")
        observed = [entry.observed_error or float("nan") for entry in history]
        axes.plot(numbers, observed, "D-", color=ORANGE, ms=3.5, label="worst error at the checks")
        full = [(entry.number, entry.claimed_error) for entry in history if entry.fully_checked]
        if full:
            axes.plot(*zip(*full, strict=True), "o", mec=BLUE, mfc="none", ms=9, label="fully checked")
        if tolerance:
            axes.axhline(tolerance, color=GREEN, linestyle="--", label="tolerance")
        axes.set(xlabel="round", ylabel="relative error", xlim=(numbers[0] - 0.5, numbers[-1] + 0.5))
        axes.locator_params("x", integer=True, min_n_ticks=1)
        make_logarithmic(axes.yaxis, percent)
        add_legend(figure)

    return chart("The claimed and the observed error of each round's model", (8, 3.2), draw)
