"""The 3D simulations of `pentagon-stacked` beside `pentagon`, and its error beside SMT's multi-fidelity kriging.

    python scripts/bench/stacking.py FOLDER [--seeds FIRST STOP]

It needs `smt`, and shares FOLDER with campaign.py. `pentagon` also runs with the stacked config's `lag = 0`.

The models are judged on the fresh simulations of campaign.py. The kriging is fitted to the stacked model's training
rows. It takes one low-fidelity value, and so gets the harmonic mean of the two features.

Two things limit the saving. Of each count, 19 simulations are probes and the final checks. And a 2D model knows nothing
of how K varies along the front, so `y_mid` decides when the campaign ends.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from campaign import fresh_set
from smt.applications import MFK

import simjury
from simjury.engine.space.design import scatter
from simjury.engine.space.variables import Box

RUNS = {"seed": ("pentagon", {}), "unlagged": ("pentagon", {"campaign.lag": 0}), "stacked": ("pentagon-stacked", {})}


def kriging(store, points):
    """MFK on the 3D rows that the delivered model trained on, in logarithms; the better of two trends for each output.

    It takes one cheap value on the same inputs, so it gets the paper's harmonic mean of the two features: at the 3D
    rows, as it requires, and at as many more points as the 2D simulations would have paid for.
    """
    model = simjury.load(store)
    table = simjury.open_store(store)
    rows = table.to_dataframe().query("origin != 'probe'").iloc[: table.attrs["history"][-1]["trained_on"]]
    box = Box(model.inputs.values())
    dear = box.to_unit(rows[list(model.inputs)].to_numpy())
    unit = box.to_unit(points[list(model.inputs)].to_numpy())
    cheap = np.vstack([scatter(4, simjury.status(store).fidelities["plane"] // 2, 2**20), dear])
    cheap = cheap[len(cheap) - 1 - np.sort(np.unique(cheap[::-1], axis=0, return_index=True)[1])[::-1]]
    features = model.stack.evaluate(dict(zip(model.inputs, box.from_unit(cheap).T, strict=True)))
    worst = []
    for name in model.outputs:
        errors = []
        for trend in ("constant", "linear"):
            peer = MFK(theta0=[1e-2] * 4, rho_regr=trend, poly=trend, n_start=2, seed=0, print_global=False)
            peer.set_training_values(cheap, -np.log(np.mean(1 / features, axis=1)), name=0)
            peer.set_training_values(dear, np.log(rows[name].to_numpy()))
            with warnings.catch_warnings(action="ignore"):
                peer.train()
            errors.append(np.abs(np.exp(peer.predict_values(unit)[:, 0]) / points[name] - 1).max())
        worst.append(min(errors))
    return max(worst)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 3))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    fresh = fresh_set(arguments.folder / "fresh.csv")
    results = []
    for seed in range(*arguments.seeds):
        for kind, (config, settings) in RUNS.items():
            store = arguments.folder / f"{kind}{seed}"
            status = simjury.run(config, store, set={"campaign.seed": seed, **settings})
            true = (simjury.predict(store, fresh) / fresh - 1).abs().max(axis=None)
            peer = kriging(store, fresh) if status.fidelities else np.nan
            results.append((kind, seed, status.state, status.simulations, status.claimed_error, true, peer))
            print(*results[-1], flush=True)
    table = pd.DataFrame(results, columns=["run", "seed", "state", "simulations", "claimed", "true", "MFK true"])
    print(table.drop(columns="seed").groupby("run").median(numeric_only=True).add_prefix("median "))
