"""The rows that a model must learn from to reach a true worst error, beside SMT, BoTorch and OpenTURNS.

    python scripts/bench/efficiency.py FOLDER [--problems NAME ...] [--methods NAME ...] [--seeds FIRST STOP]

Each peer needs its package: `smt`, `botorch` or `openturns`. FOLDER keeps each run's curve, so the script resumes, and
pentagon's fresh points (see campaign.py). The target is each problem's tolerance. A count is interpolated between the
last model above it and the first below. A peer that has not got there by 300 rows is counted as 300, which favours it.

`simjury` is a default campaign with a budget of 400, so it also gives all its simulations, checks included, and its
final claim over the true worst error. The benchmark runs seeds 0 to 2. The aim is half of each peer's rows.
"""

import argparse
import json
import os
from importlib import import_module
from pathlib import Path

os.environ.setdefault("PJRT_NPROC", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
from campaign import fresh_set
from functions import FUNCTIONS, Function
from literature import FURTHER, HELD_OUT, STANDARD
from offline import campaign_on, judge, models_of

from simjury.engine.config.loading import load_config
from simjury.engine.models.fitting import run_fit
from simjury.engine.space.variables import Box

MOST = 300
BOX = Box(load_config("pentagon").inputs.values())
PEERS = {
    "smt": ("kriging", "kriging_models"),
    "botorch": ("botorch_process", "botorch_models"),
    "openturns": ("chaos", "chaos_models"),
}


def pentagon(u):
    from simjury.problems.cantilever.beam import Beam
    from simjury.problems.cantilever.solver import stress_intensity

    return np.array([list(vars(stress_intensity(Beam(*point))).values()) for point in BOX.from_unit(u)])


TUNED = STANDARD | {name: each for name, each in FUNCTIONS.items() if name not in ("diverging", "noisy")}
TUNED["pentagon"] = Function(pentagon, 4, 0.005, outputs=2)
PROBLEMS = TUNED | FURTHER | HELD_OUT


def run_peer(method, function, seed, true_error):
    module, name = PEERS[method]
    curve = []
    for rows, predict in getattr(import_module(module), name)(function.table, function.inputs, function.floor, seed):
        curve.append((rows, true_error(predict)))
        if curve[-1][1] <= function.tolerance or rows >= MOST:
            break
    return {"curve": curve}


def run_simjury(function, seed, true_error):
    curve = []

    def fit(stage):
        result = run_fit(stage)
        if not curve or curve[-1][1] > function.tolerance:
            curve.append((len(stage.x), true_error(result.model.evaluate)))
        return result

    campaign = campaign_on(function, seed=seed, tolerance=function.tolerance)
    *_, model = models_of(campaign, function, fit)
    ratio = model.claimed_error / true_error(model.evaluate)
    return {"curve": curve, "all": len(campaign.table), "state": campaign.status.state, "claim / true": ratio}


def true_error_of(folder, problem):
    if problem != "pentagon":
        return judge(PROBLEMS[problem], 20_000)
    fresh = fresh_set(folder / "fresh.csv").to_numpy()
    return lambda predict: np.abs(predict(BOX.to_unit(fresh[:, :4])) / fresh[:, 4:] - 1).max()


def run(folder, problem, method, seed):
    path = folder / f"{problem}-{method}-{seed}.json"
    if not path.exists():
        arguments = PROBLEMS[problem], seed, true_error_of(folder, problem)
        path.write_text(json.dumps(run_simjury(*arguments) if method == "simjury" else run_peer(method, *arguments)))
    return json.loads(path.read_text())


def needed(result, target, most):
    rows, errors = np.transpose(result["curve"][-2:])
    if errors[-1] > target:
        return most
    return min(most, np.interp(-np.log(target), -np.log(errors), rows))


def geometric_mean(values):
    return np.exp(np.log(values).mean(axis=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(TUNED))
    parser.add_argument("--methods", nargs="+", choices=["simjury", *PEERS], default=["simjury", *PEERS])
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 3))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print("geometric means over the seeds")
    table = []
    for problem in arguments.problems:
        table.append([])
        cells = []
        for method in arguments.methods:
            results = [run(arguments.folder, problem, method, seed) for seed in range(*arguments.seeds)]
            most = 400 if method == "simjury" else MOST
            table[-1].append(geometric_mean([needed(each, PROBLEMS[problem].tolerance, most) for each in results]))
            cells.append(f"{method} {table[-1][-1]:.0f}")
            if method == "simjury":
                converged = sum(each["state"] == "converged" for each in results)
                ratios = " ".join(f"{each['claim / true']:.2f}" for each in results)
                cells.append(f"in all {geometric_mean([each['all'] for each in results]):.0f}")
                cells.append(f"{converged} converged, claim / true {ratios}")
        print(f"{problem}: {', '.join(cells)}", flush=True)
    for method, ratios in list(zip(arguments.methods, (np.array(table)[:, :1] / table).T, strict=True))[1:]:
        print(f"{arguments.methods[0]} / {method}: mean {geometric_mean(ratios):.2f}, worst {ratios.max():.2f}")
