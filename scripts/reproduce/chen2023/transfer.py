"""Figs. 4D, 6A, 6B, 7A and 7B: the inverse in 2D, and its transfer to 3D."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.ticker import NullFormatter, PercentFormatter, ScalarFormatter

from chen2023.fits import PARAMETERS, errors
from simjury.engine.inverse.trainer import DISCREPANCY, Y1, InverseTrainer
from simjury.engine.models.inverse.model import Jury
from simjury.engine.models.mlp import adam
from simjury.pages.charts import BLUE, GREEN, GREY, ORANGE, PURPLE
from simjury.problems.indentation import hardening

CHEAP_COUNTS = (100, 400, 1600)
DEAR_COUNTS = (12, 25, 50, 100)
QUOTED = 50
WAYS = {"3D alone": ORANGE, "with Y1": GREEN, "with Y1 and the lift": BLUE}


def _for_parameters(fits):
    """The default method, with Ludwik's parameters as further targets."""
    own = {name: replace(fits.paper.targets[name], proportional=name != "n", weight=0.3) for name in PARAMETERS[1:]}
    return replace(fits.default, targets={**fits.default.targets, **own})


def _log_axes(axes, counts, **labels):
    axes.set(xscale="log", yscale="log", xticks=counts, **labels)
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=1))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_minor_formatter(NullFormatter())
    low, high = axes.get_ylim()
    axes.set_yticks([tick for tick in (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if low <= tick <= high])


def parameters(axes, fits):
    """Fig. 4D, on Ludwik metals alone."""
    quoted = {}
    for label, spec, style in (("paper's network", fits.paper, "--"), ("default", _for_parameters(fits), "-")):
        for noise, counts in ((False, CHEAP_COUNTS), (True, CHEAP_COUNTS[-1:])):
            trainer = fits.trainer(spec, noise, "ludwik")
            rows = trainer.low_fidelity.for_training()
            test = trainer.low_fidelity.for_testing()
            noisy = (trainer.noisy(Y1, rows[np.arange(count)], trainer.errors) for count in counts)
            table = pd.DataFrame(errors(trainer, trainer.invert(fits, Y1, each), test) for each in noisy)
            for name, colour in zip(PARAMETERS, (BLUE, ORANGE, GREEN, PURPLE), strict=True):
                quoted[f"4D: {name}, {label}{', with noise' * noise}"] = table[name].iloc[-1]
                if not noise:
                    axes.plot(
                        counts, table[name], style, color=colour, marker=".", label=name if style == "-" else None
                    )
    axes.set_ylim(0.006, 0.8)
    _log_axes(axes, CHEAP_COUNTS, xlabel="2D simulations trained on", ylabel="MAPE, without noise")
    axes.legend(title="dashed: the paper's network", ncols=2, fontsize=8, title_fontsize=8, loc="lower left")
    return quoted


def stacking(parity, convergence, fits, seeds):
    """Figs. 6A and 6B. A seed chooses the 3D rows and starts the networks. All is at the first pair of nu and mu."""
    rows = []
    quoted = {}
    for noise, counts in ((False, DEAR_COUNTS), (True, (QUOTED,))):
        base = fits.trainer(_for_parameters(fits), noise)
        base.train_y1(fits)
        dear = base.high_fidelity[base.high_fidelity.variant == 0]
        test = dear[dear.held_out]
        for seed in range(seeds):
            spec = replace(base.spec, inverse=replace(base.spec.inverse, seed=seed))
            order = np.random.default_rng(seed).permutation(np.flatnonzero(~dear.held_out))
            for count, way in ((count, way) for count in counts for way in WAYS):
                trainer = InverseTrainer(
                    spec, base.low_fidelity, dear[order[:count]], {} if way == "3D alone" else base.auxiliary_models
                )
                if way.endswith(DISCREPANCY):
                    trainer.train_discrepancy(fits)
                member = trainer.train_y2(fits, 0)
                rows.append({"noise": noise, "way": way, "count": count} | errors(trainer, member, test))
                if (noise, seed, count, way) == (True, 0, QUOTED, "with Y1 and the lift"):
                    _parity(parity, base, member, test)
    table = pd.DataFrame(rows)
    for way, colour in WAYS.items():
        own = table[table["way"] == way]
        curve = own[~own["noise"]].groupby("count")["curve"]
        convergence.plot(curve.mean(), color=colour, marker=".", label=way)
        convergence.fill_between(DEAR_COUNTS, curve.min(), curve.max(), color=colour, alpha=0.15, linewidth=0)
        convergence.plot(QUOTED, own[own["noise"]]["curve"].mean(), "x", color=colour)
        for noise, part in own[own["count"] == QUOTED].groupby("noise"):
            means = part[["curve", *PARAMETERS]].mean()
            quoted |= {f"6B: {name}, {way}{', with noise' * noise}": error for name, error in means.items()}
    _log_axes(convergence, DEAR_COUNTS, xlabel="3D simulations trained on", ylabel=f"Error of the curve, {seeds} seeds")
    convergence.legend(title="x: with the noise of a scan", fontsize=8, title_fontsize=8)
    return quoted


def _parity(axes, trainer, member, test):
    """The paper shows Ludwik's n, which noise hides. This is how much a metal of any law hardens."""
    ends = [trainer.targets.names.index(name) for name in ("flow20_MPa", "flow200_MPa")]

    def exponent(targets):
        return np.diff(targets[:, ends])[:, 0] / np.log(10)

    axes.plot([0, 0.6], [0, 0.6], color=GREY, linewidth=0.8)
    for label, network, colour in (
        ("Y1", trainer.auxiliary_models[Y1], GREEN),
        (f"Y2, {QUOTED} 3D runs", member, BLUE),
    ):
        predicted = Jury(trainer.spec, (network,))(test.features)
        axes.plot(exponent(test.targets), exponent(predicted), ".", color=colour, label=label)
    axes.set(xlabel="Hardening exponent, from 2 to 20% of strain", ylabel="Predicted from 3D features")
    axes.legend()


def point_stress_law(axes):
    """Fig. 7A."""
    for q, ratio, colour in ((1.1, 0.6, BLUE), (1.5, 0.75, ORANGE)):
        strain = hardening.point_strains(0.004, q)
        stress = 1e5 * hardening.concave_stresses(strain, 0.004, [ratio] * (hardening.POINTS - 1))
        axes.plot(np.r_[0, strain], np.r_[0, stress], marker=".", color=colour, label=f"q = {q}")
    axes.set(xlabel="True strain", ylabel="True stress (MPa)")
    axes.legend(loc="lower right")


def epochs(axes, fits):
    """Fig. 7B: the paper's network on all three laws in 2D. Its error is the mean over the modulus and the curve."""
    counts = (20, 200, 2000)
    found = {"training": [], "test": []}
    targets = {name: column for name, column in fits.paper.targets.items() if not column.family}
    for count in counts:
        committee = replace(fits.paper.committee, steps=adam.STEPS * count // counts[-1])
        trainer = fits.trainer(replace(fits.paper, targets=targets, committee=committee), noise=False)
        trainer.train_y1(fits)
        for label, rows in zip(found, (~trainer.low_fidelity.held_out, trainer.low_fidelity.held_out), strict=True):
            scores = errors(trainer, trainer.auxiliary_models[Y1], trainer.low_fidelity[rows])
            found[label].append(pd.Series(scores)[list(targets)].mean())
    for (label, values), style in zip(found.items(), ({"color": BLUE}, {"color": ORANGE, "ls": "--"}), strict=True):
        axes.plot(counts, values, marker=".", label=label, **style)
    _log_axes(axes, counts, xlabel="Epochs of the paper's network", ylabel="Mean error of all targets")
    axes.legend()
    return {f"7B: {label} error at {counts[-1]} epochs": values[-1] for label, values in found.items()}
