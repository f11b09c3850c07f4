"""The default pentagon campaign for several seeds, each judged on one set of 616 fresh simulations.

    python scripts/bench/campaign.py FOLDER [--seeds FIRST STOP]

FOLDER keeps the stores and the fresh set, so the script resumes. A resumed campaign's time is not shown.

The fresh set includes the faces and corners of the box. The aim is a claim of 0.5%, a tenth of the error of Liu et al.,
within 160 simulations. They reached 5% with 848.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import simjury
from simjury.engine.config.loading import load_config
from simjury.engine.space.variables import Box


def fresh_set(path):
    """The 16 corners, and random points of which about two thirds lie on a face or an edge."""
    if not path.exists():
        inside = np.random.default_rng(20_000).uniform(-0.15, 1.15, (600, 4))
        points = Box(load_config("pentagon").inputs.values()).from_unit(np.vstack([*product((0, 1), repeat=4), inside]))
        simjury.simulate("pentagon", points).to_csv(path, index=False)
    return pd.read_csv(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 10))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    fresh = fresh_set(arguments.folder / "fresh.csv")
    for seed in range(*arguments.seeds):
        store = arguments.folder / f"seed{seed}"
        resumed = store.exists()
        start = time.perf_counter()
        status = simjury.run("pentagon", store, set={"campaign.seed": seed})
        seconds = "resumed" if resumed else f"{time.perf_counter() - start:.0f} s"
        true = (simjury.predict(store, fresh) / fresh - 1).abs().max(axis=None)
        print(
            f"seed {seed}: {status.state}, {status.simulations} simulations, {seconds}, claimed "
            f"{status.claimed_error:.3%}, true {true:.3%}, {'covered' if true <= status.claimed_error else 'MISSED'}",
            flush=True,
        )
