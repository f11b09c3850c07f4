"""Default campaigns on two outside solvers, each judged on fresh runs. It needs `ccx` and `ngspice`.

    python scripts/bench/solvers.py FOLDER

The problems are the bundled CalculiX example, and a transistor stage in ngspice. The fresh runs are the box's corners
and 300 random points, many of them on its faces.
"""

import sys
from pathlib import Path

import numpy as np

import simjury
from simjury.engine.space.design import corners, scatter
from simjury.engine.space.variables import Box

HERE = Path(__file__).resolve().parent
CONFIGS = {
    "calculix": HERE.parents[1] / "configs" / "examples" / "calculix" / "config.toml",
    "ngspice": HERE / "amplifier" / "config.toml",
}

if __name__ == "__main__":
    for name, config in CONFIGS.items():
        store = Path(sys.argv[1]) / name
        status = simjury.run(config, store)
        model = simjury.load(store)
        rng = np.random.default_rng(2**40)
        unit = np.vstack([corners(len(model.inputs), 64, rng), scatter(len(model.inputs), 300, rng)])
        points = Box(model.inputs.values()).from_unit(unit)
        truth = simjury.simulate(config, points)[list(model.outputs)].to_numpy()
        true = np.abs(model.evaluate(points) / truth - 1).max()
        print(f"{name}: {status.state}, {status.progress}; claim / true {status.claimed_error / true:.2f}", flush=True)
