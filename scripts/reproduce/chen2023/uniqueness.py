"""Figs. 4A to 4C: the forward surrogate, a pair of siblings, and which features tell Ludwik metals apart."""

import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

import simjury
from simjury.engine.analysis.siblings import distinguishing_ratio
from simjury.engine.analysis.stored_solver import StoredSolver
from simjury.engine.config.loading import load_config
from simjury.engine.space.variables import floors, relative_error
from simjury.pages.charts import BLUE, GREEN, GREY, ORANGE
from simjury.pages.siblings_plot import draw_non_unique
from simjury.problems.indentation.hardening import FLOW

NAME = "cone-ludwik"
FORCE = ["C_GPa", "S_GPa", "hr_hm"]
HARDNESS = ["hardness_GPa"]
PILE_UP = ["slope", "peak", "volume"] + [
    f"{kind}_{part}" for kind in ("volume", "centre") for part in ("inner", "middle", "outer")
]
SETS = {
    "3 force + hardness": FORCE + HARDNESS,
    "3 pile-up + hardness": ["peak", "volume", "centre_inner", *HARDNESS],  # a height, a volume and a centre
    "9 pile-up + hardness": PILE_UP + HARDNESS,
    "9 pile-up + 3 force": PILE_UP + FORCE,
}
FRESH = 100
CONFIRMED = 4  # random metals, and pairs of each set
RATIOS = 0.01, 0.02, 0.06
_TWINS = 0.005  # the distinguishing ratio below which two load curves look the same

say = partial(print, file=sys.stderr, flush=True)


def panels(axes: Mapping[str, Axes], folder: Path, workers: int | None = None) -> dict[str, float]:
    """Draw on the axes A, B1, B2 and C, and return the figures to quote. Errors and ratios are fractions.

    The features that change sign take a floor of a tenth of their largest value among the fresh simulations, since the
    paper's ratios have no floor at all. Figures under the config's own, wider floors say so.
    """
    model = simjury.load(NAME)
    store = folder / "uniqueness"
    archive = partial(StoredSolver, load_config(NAME), store, workers=workers, say=say)
    with archive() as solver:
        x = solver.box.from_unit(np.random.default_rng(2023).random((FRESH, len(model.inputs))))
        true = pd.DataFrame(solver.results(x), columns=list(model.outputs))
    tight = {name: 0.1 * true[name].abs().max() for name, output in model.outputs.items() if output.floor}
    quoted = forward(axes["A"], model, x, true, tight)

    found = simjury.analyse_siblings(
        NAME, NAME, store, outputs=SETS, floors=tight, confirm=CONFIRMED, workers=workers, progress=say
    )
    pairs = found.pairs
    draw_non_unique(axes["C"], pairs)
    for name, ratio, share in found.non_unique(RATIOS).to_numpy():
        quoted[f"4C: non-unique at {ratio:.0%}, {name}"] = share
    for name, table in pairs.groupby("set", sort=False):
        quoted[f"4C: median ratio, {name}"] = table["ratio"].median()
        gaps = flow_gap(table[table["ratio"] <= RATIOS[1]])
        for kind, gap in (("median", gaps.median()), ("worst", gaps.max())):
            quoted[f"4C: {kind} gap in flow stress of pairs within {RATIOS[1]:.0%}, {name}"] = gap
    gaps = (pairs["simulated_ratio"] - pairs["ratio"]).abs()
    quoted |= {"4C: pairs simulated": gaps.count(), "4C: worst gap between simulated and predicted ratio": gaps.max()}

    with archive() as solver:
        quoted |= twins(axes["B1"], axes["B2"], pairs[pairs["set"] == next(iter(SETS))], solver, tight)
    return {name: float(value) for name, value in quoted.items()}


def forward(axes, model, x, true, tight):
    """Fig. 4A. Each feature is scaled to its range, so that all share one diagonal."""
    predicted = pd.DataFrame(model.evaluate(x), columns=true.columns)
    usual = floors(model.outputs)
    errors = relative_error(predicted, true, np.array([tight.get(name, 0) for name in true]))
    low = true.min()
    span = true.max() - true.min()
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for label, names, colour in (("pile-up", PILE_UP, BLUE), ("force", FORCE, ORANGE), ("hardness", HARDNESS, GREEN)):
        scaled = (((each - low) / span)[names].to_numpy().ravel() for each in (true, predicted))
        axes.plot(*scaled, ".", markersize=3, color=colour, label=f"{label}: {errors[names].mean().max():.2%}")
    axes.set(xlabel="Simulated, over the feature's range", ylabel="Predicted")
    axes.legend(title=f"Worst MAPE, {len(x)} fresh metals", loc="upper left", alignment="left")
    return {
        "4A: claimed worst error, config's floors": model.claimed_error,
        "4A: worst error, config's floors": relative_error(predicted, true, usual).max(axis=None),
        "4A: worst MAPE, config's floors": relative_error(predicted, true, usual).mean().max(),
        "4A: worst MAPE": errors.mean().max(),
        **{f"4A: MAPE of {name}": error for name, error in errors.mean().items()},
    }


def flow_gap(pairs):
    """The mean relative difference between the two metals' flow stresses, at plastic strains from 0.02 to 0.2."""
    strains = [strain for strain in FLOW.values() if 0.02 <= strain <= 0.2]
    at, sibling = (
        np.array(
            [pairs[f"{kind}_sy_MPa"] + pairs[f"{kind}_K_MPa"] * strain ** pairs[f"{kind}_n"] for strain in strains]
        )
        for kind in ("at", "sibling")
    )
    return pd.Series(relative_error(sibling, at, 0).mean(axis=0), pairs.index)


def twins(load, profile, pairs, solver, tight):
    """Figs. 4B1 and 4B2. Of the pairs with the same load curve, it takes the one whose flow stresses differ most."""
    gaps = flow_gap(pairs[pairs["ratio"] <= _TWINS])
    pair = pairs.loc[gaps.idxmax()]
    inputs = solver.config.inputs
    x = np.array([[pair[f"{kind}_{name}"] for name in inputs] for kind in ("at", "sibling")])
    y = pd.DataFrame(solver.results(x), columns=list(solver.config.learnt))
    for metal, style in zip(x, ({"color": BLUE}, {"color": ORANGE, "linestyle": "--"}), strict=True):
        row = np.abs(solver.box.to_unit(solver.table.matrix(inputs)) - solver.box.to_unit(metal)).max(axis=1).argmin()
        label = "E {:.0f} GPa, n {:.2f}\nyield {:.0f}, K {:.0f} MPa".format(*metal[[0, 2, 1, 3]])
        load.plot(*solver.table.columns["curve"][row], label=label, **style)
        distance, height = solver.table.columns["surface"][row]
        shown = (distance >= 2.6) & (distance <= 9)  # from just inside the rim
        profile.plot(distance[shown], height[shown], **style)
    load.set(xlabel="Depth / h", ylabel="Load / h² (GPa)")
    load.legend(loc="upper left")
    profile.axhline(0, color=GREY, linewidth=0.6)
    profile.set(xlabel="Distance / h", ylabel="Residual height / h")

    def ratio(names):
        point, sibling = y[names].to_numpy()
        return distinguishing_ratio(sibling, point, np.array([tight.get(name, 0) for name in names]))

    return {
        "4B: gap in flow stress": gaps.max(),
        "4B: predicted ratio, force and hardness": pair["ratio"],
        "4B: simulated ratio, force and hardness": ratio(FORCE + HARDNESS),
        "4B: simulated ratio, pile-up": ratio(PILE_UP),
    }
