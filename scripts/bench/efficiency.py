"""Simulations needed to reach a true worst error, beside SMT's kriging with greedy variance. It needs `smt`.

    python scripts/bench/efficiency.py FOLDER [--problems NAME ...] [--methods NAME ...] [--seeds FIRST STOP]

FOLDER keeps each run's curve, so the script resumes, and pentagon's fresh points (see campaign.py). The target is
each problem's tolerance. A count is interpolated between the last model above it and the first below; a method that
has not got there by 600 simulations is counted as 600. All methods share the first design and the scaling.

The benchmark runs seeds 0 to 2, and the aim is half of kriging's simulations. The cap of 600 favours kriging on
`column`.

Results beyond docs/benchmarks.md: with the simulations that are still running, simjury's counts are 106 for `borehole`,
124 for `bump`, 113 for `spike`, 81 for `crease`, 203 for `crossing`, 100 for `resonance`, 151 for `column` and 123 for
`pentagon`. `--problems resonance borehole --methods simjury sobol members4 members256` shows that the choice of points
matters, and the committee's size does not:

                 32 members   on Sobol points   4 members   256 members
    resonance    84           227               82          88
    borehole     90           111               91          84
"""

import argparse
import json
import os
from pathlib import Path

os.environ.setdefault("PJRT_NPROC", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
from campaign import fresh_set
from functions import FUNCTIONS, Function
from offline import campaign_on, judge, models_of

from simjury.engine.config.loading import load_config
from simjury.engine.models.fitting import run_fit
from simjury.engine.models.learner import TrainingSet, load_learner
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.space.design import scatter
from simjury.engine.space.variables import Box
from simjury.problems.cantilever.beam import Beam
from simjury.problems.cantilever.solver import stress_intensity

MOST = 600
BOX = Box(load_config("pentagon").inputs.values())


def pentagon(u):
    return np.array([list(vars(stress_intensity(Beam(*point))).values()) for point in BOX.from_unit(u)])


PROBLEMS = {name: f for name, f in FUNCTIONS.items() if name not in ("diverging", "noisy")}
PROBLEMS["pentagon"] = Function(pentagon, 4, 0.005, outputs=2)


def kriging(function, seed):
    from kriging import kriging_models

    for rows, predict in kriging_models(function.table, function.inputs, function.floor, seed):
        yield rows, rows, predict


def committee(function, seed, members=32):
    """Yield the rows that a model learnt from, those and the ones still running, and the model."""
    fitted = []

    def fit(stage):
        result = run_fit(stage)
        fitted.append((len(stage.x), len(stage.x) + len(stage.selector.pending), result.model.evaluate))
        return result

    for _ in models_of(campaign_on(function, members, seed=seed, budget=2 * MOST), function, fit):
        while fitted:
            yield fitted.pop(0)


def sobol(function, seed):
    x = scatter(function.inputs, 2 * MOST, seed)
    rows = max(16, 8 * function.inputs)
    while True:
        floor = np.full(function.outputs, function.floor)
        known = TrainingSet(x[:rows], function.table(x[:rows]), floor)
        yield rows, rows, load_learner(CommitteeSettings()).train(known, seed, 1).ensemble().mean
        rows += max(16, rows // 7)


METHODS = {
    "kriging": kriging,
    "simjury": committee,
    "sobol": sobol,
    "members4": lambda function, seed: committee(function, seed, 4),
    "members256": lambda function, seed: committee(function, seed, 256),
}


def curve(folder, problem, method, seed):
    path = folder / f"{problem}-{method}-{seed}.json"
    function = PROBLEMS[problem]
    if not path.exists():
        if problem == "pentagon":
            fresh = fresh_set(folder / "fresh.csv").to_numpy()
            true_error = lambda predict: np.abs(predict(BOX.to_unit(fresh[:, :4])) / fresh[:, 4:] - 1).max()  # noqa: E731
        else:
            true_error = judge(function, 20_000)
        points = []
        for learnt, spent, predict in METHODS[method](function, seed):
            points.append((learnt, spent, true_error(predict)))
            if points[-1][2] <= function.tolerance or learnt >= MOST:
                break
        path.write_text(json.dumps(points))
    return np.array(json.loads(path.read_text()))


def needed(points, target):
    if points[-1, 2] > target:
        return MOST, MOST
    return [np.interp(-np.log(target), -np.log(points[-2:, 2]), counts) for counts in points[-2:, :2].T]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["kriging", "simjury"])
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 3))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print("geometric means over the seeds: simulations learnt from (and with those still running)")
    table = []
    for problem in arguments.problems:
        runs = [[curve(arguments.folder, problem, m, s) for s in range(*arguments.seeds)] for m in arguments.methods]
        counts = np.array([[needed(points, PROBLEMS[problem].tolerance) for points in seeds] for seeds in runs])
        table.append(np.exp(np.log(counts).mean(axis=1)))
        cells = (f"{m} {a:.0f} ({b:.0f})" for m, (a, b) in zip(arguments.methods, table[-1], strict=True))
        print(f"{problem}: {', '.join(cells)}", flush=True)
    ratios = np.array(table) / np.array(table)[:, :1]
    for method, ratio in list(zip(arguments.methods, ratios.swapaxes(0, 1), strict=True))[1:]:
        mean = np.exp(np.log(ratio).mean(axis=0)).round(2)
        worst = ratio.max(axis=0).round(2)
        print(f"{method} / {arguments.methods[0]}: mean {mean[0]} ({mean[1]}), worst {worst[0]} ({worst[1]})")
