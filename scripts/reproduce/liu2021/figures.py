"""The paper's figures, from our tables."""

from itertools import cycle

from drawing import saved
from matplotlib.ticker import MaxNLocator, PercentFormatter

from liu2021 import published
from simjury.pages.charts import BLUE, GREEN, GREY, ORANGE, PURPLE, RED

_COLOURS = BLUE, ORANGE, GREEN, PURPLE, RED
_PAPER = {"color": "black", "linestyle": "--", "linewidth": 0.9}
_SYMBOLS = {"a_b": "$a/b$", "w_b": "$w/b$", "L0_b": "$L_0/b$", "L1_b": "$L_1/b$"}


def save(path, draw, *tables):
    """Two panels side by side."""
    with saved(path, (8, 3.1)) as figure:
        draw(figure.subplots(1, 2), *tables)


def _percent(*axes):
    for axis in axes:
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1, decimals=0))


def fig2(panels, networks, simulated):
    panels[1].sharey(panels[0])
    for axes, (shape, table) in zip(panels, networks.groupby("shape", sort=False), strict=True):
        errors = table.pivot(index="level", columns="network", values="error")
        axes.plot(errors, color=BLUE, marker="o", markersize=3, linewidth=0.8, alpha=0.7)
        if shape in published.BEST_NETWORKS:
            axes.axhline(published.BEST_NETWORKS[shape] / 100, label="the paper's best", **_PAPER)
            axes.legend(loc="lower right")
        sizes = table.groupby("level")["points"].first()
        labels = [f"{n:,} points" + "\n(by stand-in)" * (level >= simulated) for level, n in sizes.items()]
        axes.set_xticks(sizes.index, labels, fontsize=8)
        axes.set(title=f"{errors.shape[1]} networks of {shape}", ylabel="worst error", xmargin=0.15)
    panels[0].set_ylim(0, 1.05 * networks["error"].max())
    _percent(panels[0].yaxis)


def fig3(panels, rounds, queries, tolerance):
    left, right = panels
    left.plot(rounds["round"], rounds["E_c"], "o-", color=BLUE, label="at the round's queries, $E_c$")
    left.plot(rounds["round"], rounds["on_finest_grid"], "s:", color=ORANGE, label="on the finest grid of Fig. 2")
    left.axhline(tolerance, label="tolerance", **_PAPER)
    left.set_xticks(rounds["round"], [f"{n}\n{rows}" for n, rows in rounds[["round", "trained_on"]].to_numpy()])
    left.set(xlabel="round, and results trained on", ylabel="worst member's error", xmargin=0.15)
    left.set_ylim(0, 1.1 * max(tolerance, rounds[["E_c", "on_finest_grid"]].max(axis=None)))
    left.legend(loc="lower left")
    for (number, table), colour in zip(queries.groupby("round"), cycle(_COLOURS), strict=False):
        right.plot(table["estimated"], table["true"], ".", color=colour, markersize=4, label=f"round {number}")
    right.axline((0, 0), slope=1, color=GREY, linewidth=0.9)
    right.set(xlabel="estimated error, Eq. 3b", ylabel="true error, Eq. 3a", xlim=0, ylim=0)
    right.legend(loc="lower right", ncols=1 + len(rounds) // 7, handletextpad=0)
    _percent(left.yaxis, right.xaxis, right.yaxis)


def fig5(panels, exponents):
    left, right = panels
    for (name, symbol), colour in zip(_SYMBOLS.items(), _COLOURS, strict=False):
        left.plot(exponents["exponent"], exponents[f"neglecting_{name}"], color=colour, label=symbol)
    right.plot(exponents["exponent"], exponents["constant_alpha"], color=RED, label="all four")
    for axes, title, top in zip(panels, ("each input, Eq. 12", "all inputs, Eq. 13"), (0.5, 1.0), strict=True):
        axes.axvline(published.EXPONENT, label="the paper's $n$", **_PAPER)
        axes.set(xlabel="exponent $n$", ylabel=f"importance of {title}", xlim=(-3, 1), ylim=(0, top))
        axes.legend(loc="upper left")
        _percent(axes.yaxis)


def fig7(panels, table1):
    left, right = panels
    for (theta, table), colour, marker in zip(table1.groupby("theta_deg"), _COLOURS, "os^", strict=False):
        style = {"color": colour, "markersize": 4, "alpha": 0.8, "label": f"θ = {theta}°"}
        left.plot(table["y"], table["harmonic"], marker, **style)
        right.plot(table["paper_error"], table["error"], marker, **style)
    span = [0, 1.05 * table1["y"].max()]
    left.fill_between(span, [0.9 * y for y in span], [1.1 * y for y in span], color=GREY, alpha=0.2, label="±10%")
    left.set(xlabel="simulated $y$", ylabel="harmonic mean, Eq. 8", xlim=span, ylim=0)
    left.legend()
    right.axline((0, 0), slope=1, color=GREY, linewidth=0.9)
    right.set(xlabel="error in the paper's Table 1", ylabel="our error", xlim=0, ylim=0)
    _percent(right.xaxis, right.yaxis)


def fig8(panels, ellipse):
    left, right = panels
    left.semilogx(ellipse["b_a"], ellipse["exact"], color="black", label="exact")
    for name, colour, n2 in (("eq9", BLUE, "3/2"), ("linear", ORANGE, "1")):
        left.semilogx(ellipse["b_a"], ellipse[name], color=colour, linewidth=1, label=f"Eq. 9, $n_2$ = {n2}")
        right.semilogx(ellipse["b_a"], ellipse[f"{name}_error"], color=colour)
    right.axhspan(-0.05, 0.05, color=GREY, alpha=0.2, label="±5%")
    left.set(xlabel="$b/a$", ylabel=r"$K / \sigma \sqrt{\pi a}$")
    right.set(xlabel="$b/a$", ylabel="error of Eq. 9", ylim=(-0.06, 0.06))
    _percent(right.yaxis)
    left.legend(loc="lower right")
    right.legend(loc=(0.75, 0.78))
