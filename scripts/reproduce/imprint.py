"""Figs. 4, 6 and 7 of Chen, arXiv 2311.10278, from the shipped simulations.

    python scripts/reproduce/imprint.py OUT [--seeds 5]

OUT gets the figures and summary.csv, which is also printed. Every simulation and network is kept there, so the same
command resumes. The paper's experiments are not public, and the panels that need them show a synthetic laboratory.
docs/papers.md has the figures, and docs/benchmarks.md the results.

That laboratory has held-out simulations, moved to nu = 0.34 and mu = 0.08, with errors drawn as the config expects
them. The paper's text does not describe a Fig. 6D. The choice of three pile-up features is ours.

In Fig. 4A, signed features take a floor of a tenth of their largest value. With none, all MAPEs but one are under 1.3%.
In Fig. 4C, sixteen simulated pairs of siblings are within 0.9 points of their predicted ratios. With nine features and
hardness, siblings' flow stresses differ by a median of 0.8%, and by 11% at worst. Fig. 4D trains on 1,600 Ludwik runs
in 2D. Fig. 6B has runs of all laws, five seeds and 40 held-out runs.
"""

import argparse
import os
import sys
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # as in a campaign's actors; they are read when the libraries load
os.environ.setdefault("PJRT_NPROC", "1")

import pandas as pd
from chen2023 import stand_in, transfer, uniqueness
from chen2023.fits import Fits
from drawing import saved

LAYOUTS = {
    4: [["A", "B1", "B2"], ["C", "C", "D"]],
    6: [["A", "B", "C"], ["E", "F1", "F2"]],
    7: [["A", "B"], ["C", "D"]],
}


def fig4(axes, fits, options):
    return uniqueness.panels(axes, options.out) | transfer.parameters(axes["D"], fits)


def fig6(axes, fits, options):
    quoted = transfer.stacking(axes["A"], axes["B"], fits, options.seeds)
    lab = stand_in.Laboratory(fits)
    lab.gaps(axes["E"])
    lab.curves(axes["F1"], [2])
    lab.curves(axes["F2"], [3])
    return quoted | lab.repeats(axes["C"])


def fig7(axes, fits, options):
    transfer.point_stress_law(axes["A"])
    lab = stand_in.Laboratory(fits)
    lab.curves(axes["C"], [0, 1], "two references")
    lab.curves(axes["D"], [4, 5], "two other metals")
    return transfer.epochs(axes["B"], fits)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, default=5, help="of Fig. 6B")
    parser.add_argument("--figures", type=int, nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    options = parser.parse_args()
    quoted = {}
    fits = Fits(options.out / "networks")
    for number in options.figures:
        with saved(options.out / f"fig{number}.png", (3.7 * len(LAYOUTS[number][0]), 6.4)) as figure:
            axes = figure.subplot_mosaic(LAYOUTS[number])
            quoted |= {4: fig4, 6: fig6, 7: fig7}[number](axes, fits, options)
            for letter, panel in axes.items():
                panel.set_title(letter, loc="left", fontweight="bold")
    summary = pd.Series(quoted, name="value").rename_axis("quantity")
    for destination in (options.out / "summary.csv", sys.stdout):
        summary.to_csv(destination, float_format="%.3g")
