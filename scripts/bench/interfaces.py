"""Each command and its Python twin, beside a pandas read and write of the same table.

python scripts/bench/interfaces.py STORE      STORE holds a finished pentagon campaign
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import simjury
from simjury.engine.variables import Box

COPY = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.stdout, index=False)"


def seconds(function, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def python(*arguments):
    return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


if __name__ == "__main__":
    store = sys.argv[1]
    model, command = simjury.load(store), partial(python, "-m", "simjury")
    print(f"--help {seconds(command('--help')):.2f} s, status {seconds(command('status', store)):.2f} s")
    print(f"open_store {seconds(partial(simjury.open_store, store)):.3f} s")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (1, 1_000_000):
            points = Box(model.inputs.values()).from_unit(np.random.default_rng(0).random((rows, 4)))
            frame, path = pd.DataFrame(points, columns=list(model.inputs)), Path(folder, f"{rows}.csv")
            frame.to_csv(path, index=False)
            repeats = 3 if rows == 1 else 1
            ours, peer = (seconds(f, repeats) for f in (command("predict", store, path), python("-c", COPY, path)))
            twin = seconds(partial(model.predict, frame), repeats)
            print(f"predict {rows}: {ours:.2f} s, {ours / peer:.1f} times pandas; in Python {twin:.3g} s")
        print(f"simulate 1: {seconds(command('simulate', 'pentagon', Path(folder, '1.csv'))):.2f} s")
