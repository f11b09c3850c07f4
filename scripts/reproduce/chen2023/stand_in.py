"""Figs. 6C, 6E, 6F, 7C and 7D, which need the paper's experiments, from a synthetic laboratory.

Its specimens are shipped 3D simulations that no network has seen. The lift moves them to a pair of nu and mu between
the nine, and they get a bias and noise from the config's own model of errors. So they show how the method works, and
do not test that model. scripts/bench/virtual_lab.py does, on finer meshes and whole scans.
"""

from dataclasses import replace

import numpy as np
from matplotlib.ticker import PercentFormatter

from chen2023.fits import CURVE
from simjury import Specimen
from simjury.engine.inverse.boosting import boost
from simjury.engine.inverse.trainer import InverseTrainer
from simjury.pages.charts import BLUE, GREEN, ORANGE
from simjury.problems.indentation.hardening import FLOW
from simjury.problems.indentation.stress_strain import STRAINS, stresses

PAIR = (0.34, 0.08)
REPEATS = (1, 2, 4, 8)
TESTED = 20
_LABEL = {"loc": "right", "fontsize": 8, "style": "italic"}


class Laboratory:
    def __init__(self, fits):
        self.fits = fits
        self.model = replace(fits.model, jury=replace(fits.model.jury, spec=fits.default))
        trainer = InverseTrainer.of(self.model)
        spec = fits.default
        random = np.random.default_rng(2023)
        trainer.variants = np.vstack([trainer.variants, PAIR])
        rows = trainer.moved(trainer.high_fidelity.for_testing(), len(trainer.variants) - 1)
        targets = trainer.targets.decode(rows.targets)
        metals = random.permutation(np.flatnonzero(targets[:, 1] < 12 * targets[:, 0]))[: 3 + TESTED]  # MPa and GPa

        def draw(table, *shape):
            return random.standard_normal((*shape, len(table))) @ trainer.features.modes(table)

        errors = draw(spec.bias) + draw(spec.scatter, len(metals), 1) + draw(spec.noise, len(metals), REPEATS[-1])
        self.targets = targets[metals]
        self.features = trainer.features.decode(rows.features[metals, None] + errors)
        self.calibrated = self.calibrate(2, 4)

    def calibrate(self, materials, repeats):
        known = np.ones(self.targets.shape[1], bool)
        sure = np.zeros((0, self.targets.shape[1]))
        specimens = [
            Specimen(str(n), self.features[n, :repeats], self.targets[n], known, sure) for n in range(materials)
        ]
        return boost(self.model, specimens, self.fits)

    def error(self, model):
        columns = [model.targets.names.index(name) for name in CURVE]
        pairs = zip(self.features[3:], self.targets[3:], strict=True)
        return np.mean([np.abs(model.evaluate(repeats).value / true - 1)[:, columns] for repeats, true in pairs])

    def repeats(self, axes):
        before = self.error(self.model)
        quoted = {"6C: not calibrated": before}
        axes.axhline(before, color="black", linestyle="--", linewidth=0.9, label="not calibrated")
        for materials, colour in zip((1, 2, 3), (ORANGE, GREEN, BLUE), strict=True):
            errors = [self.error(self.calibrate(materials, count)) for count in REPEATS]
            axes.plot(REPEATS, errors, marker=".", color=colour, label=f"{materials} reference{'s' * (materials > 1)}")
            quoted[f"6C: {materials} references, 4 repeats"] = errors[REPEATS.index(4)]
        axes.set(xlabel="Repeats on each reference", ylabel=f"Error of {TESTED} other curves", ylim=(0, None))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=1))
        axes.set_title("synthetic stand-in", **_LABEL)
        axes.legend(fontsize=8)
        return quoted

    def gaps(self, axes):
        gaps = {tuple(each["variant"].values()): each["gap"] for each in self.calibrated.record["gaps"]}
        ratios, frictions = (sorted(set(values)) for values in zip(*gaps, strict=True))
        axes.imshow([[gaps[nu, mu] for mu in frictions] for nu in ratios], cmap="Oranges", origin="lower", alpha=0.6)
        for rank, ((nu, mu), gap) in enumerate(gaps.items()):
            place = frictions.index(mu), ratios.index(nu)
            axes.text(*place, f"{gap:.2f}", ha="center", va="center", fontweight="bold" if rank < 3 else None)
        axes.set_xticks(range(len(frictions)), frictions)
        axes.set_yticks(range(len(ratios)), ratios)
        axes.set(xlabel="Friction", ylabel="Poisson's ratio")
        axes.set_title(f"gaps; synthetic, at {PAIR}", **_LABEL)

    def curves(self, axes, metals, note=""):
        names = self.model.targets.names
        for metal, colour in zip(metals, (BLUE, ORANGE), strict=False):
            found = vars(self.calibrated.pool(self.features[metal, :4])).values()
            true, value, *band = (dict(zip(names, part, strict=True)) for part in (self.targets[metal], *found))
            axes.plot(STRAINS, stresses(true), color="black", linewidth=0.9, label="true")
            axes.fill_between(STRAINS, *map(stresses, band), color=colour, alpha=0.2, linewidth=0)
            strains = np.array([strain + value[name] / 1000 / value["E_GPa"] for name, strain in FLOW.items()])
            axes.plot(strains, stresses(value, strains), ".", color=colour, label="predicted, with 90% band")
        axes.set(xlabel="True strain", ylabel="True stress (MPa)", xlim=(0, 0.22), ylim=(0, None))
        axes.set_title(f"{note}; " * bool(note) + "synthetic stand-in", **_LABEL)
        axes.legend(*(part[:2] for part in axes.get_legend_handles_labels()), loc="lower right", fontsize=8)
