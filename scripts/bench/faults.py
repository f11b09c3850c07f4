"""Kill the parts of a campaign at random, on a two-node cluster, and check that no harm is done.

    python scripts/bench/faults.py [--faults N] [--seed N]

After each fault the store must hold all that it held before. In the end no stored point has been simulated again or
stored twice, none has failed, no solver process is left, and points and model equal those of an undisturbed run.

The kills go to workers, solvers, the committee, the orchestrator, a node and the driver: 16 or 17 of 100 to each.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from cluster import Cluster

import simjury
from simjury.engine.models.surrogate_file import ensemble_to_stored

KINDS = ("worker", "solver", "committee", "orchestrator", "node", "driver")

# Each run leaves a daemon behind for as long as its worker lives.
MODEL = """
import json, math, os, pathlib, random, subprocess, time
FOLDER = pathlib.Path({folder!r})

def simulate(x1, x2):
    with open(FOLDER / "calls", "a") as log:
        print(json.dumps([x1, x2, os.getpid(), os.environ["NODE"]]), file=log)
    subprocess.Popen(["sleep", "9999"], start_new_session=True, env=os.environ | {{"FAULTS": str(FOLDER)}})
    time.sleep(random.expovariate(1) * (FOLDER / "slow").exists())
    return {{"y": math.exp(x1) * (2 + math.sin(5 * x2))}}
"""
CONFIG = """
problem.python = "model.py:simulate"
inputs = {{ x1 = {{ min = 0, max = 1 }}, x2 = {{ min = 0, max = 1 }} }}
outputs.y = {{}}
campaign = {{ budget = {budget} }}
committee = {{ members = 4, hidden = [8], steps = 10 }}
"""


def wait_for(condition, what, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)
    return found


class Trial:
    def __init__(self, cluster, folder, budget, rng):
        self.cluster = cluster
        self.folder = folder
        self.rng = rng
        self.store = folder / "store"
        (folder / "model.py").write_text(MODEL.format(folder=str(folder)))
        (folder / "config.toml").write_text(CONFIG.format(budget=budget))
        self.stored = {}  # by row: its cells, and how often its point had been simulated when it was first seen here

    def start(self, store="store"):
        command = ["-Pm", "simjury", "run", "config.toml", "--store", store, "--address", self.cluster.address]
        with (self.folder / "log").open("a") as log:
            self.driver = subprocess.Popen(
                [sys.executable, *command], cwd=self.folder, env=self.cluster.user_environment, stderr=log
            )

    def finish(self):
        assert self.driver.wait(900) == 0, (self.folder / "log").read_text()

    def calls(self):
        path = self.folder / "calls"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def count(self):
        return simjury.status(self.store).simulations if (self.store / "zarr.json").exists() else 0

    def audit(self):
        table = simjury.open_store(self.store).to_dataframe()
        calls = Counter(tuple(call[:2]) for call in self.calls())
        now = {row: (tuple(cells), calls[cells.x1, cells.x2]) for row, cells in table.iterrows()}
        assert all(now.get(row) == entry for row, entry in self.stored.items()), "a result was lost, or run again"
        assert not table.duplicated(["x1", "x2"]).any() and (table.status == "ok").all()
        self.stored = now

    def strike(self, kind):
        """Return whether there was something to kill."""
        if kind == "node":
            self.cluster.kill(self.cluster.nodes[-1])
            self.cluster.add_node(2)
        elif kind == "driver":
            how = self.rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
            self.driver.send_signal(how)
            assert self.driver.wait(60) in (0, -how if how == signal.SIGKILL else os.EX_TEMPFAIL)
            self.start()
        else:
            try:
                solver = kind == "solver"
                victims = [psutil.Process(self.calls()[-1][2])] if solver else self.cluster.actors(kind.title())
                if solver and victims[0].environ().get("HOME") != self.cluster.home:
                    return False  # it has ended, and its number has gone to another process
                self.rng.choice(victims).kill()
            except (IndexError, psutil.Error):
                return False
        return True

    def orphans(self):
        found = [actor for kind in ("Worker", "Committee", "Orchestrator") for actor in self.cluster.actors(kind)]
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                found += [process] * (process.environ().get("FAULTS") == str(self.folder))
        return found


def run_faults(cluster, folder, faults, seed):
    """`cluster` has two nodes. Return how many faults there were of each kind."""
    rng = random.Random(seed)
    dealt = Counter()
    trial = Trial(cluster, folder, budget=60 + 12 * faults, rng=rng)
    waiting = [KINDS[n % len(KINDS)] for n in range(faults)]
    rng.shuffle(waiting)
    (folder / "slow").touch()
    trial.start()
    try:
        while waiting:
            before = trial.count()
            if not before or rng.random() < 0.7:  # otherwise the next fault falls into the recovery
                wait_for(lambda n=before: trial.count() > n or trial.driver.poll() is not None, "a result")
            time.sleep(rng.uniform(0, 0.5))
            assert trial.driver.poll() is None, (
                f"it ended after {dealt.total()} faults:\n{(folder / 'log').read_text()}"
            )
            trial.audit()
            if trial.strike(waiting[-1]):
                dealt[waiting.pop()] += 1
        (folder / "slow").unlink()
        trial.finish()
        trial.audit()
        wait_for(lambda: not trial.orphans(), "all processes to end", seconds=20)
        assert len({call[3] for call in trial.calls()}) > 1, "only one node worked"
        trial.start("undisturbed")
        trial.finish()
    finally:
        trial.driver.kill()
        trial.driver.wait()
    stores = folder / "store", folder / "undisturbed"
    ours, reference = (simjury.open_store(store).drop_vars(["seconds", "started", "worker"]) for store in stores)
    assert ours.identical(reference)
    np.testing.assert_equal(*(ensemble_to_stored(simjury.load(store).ensemble) for store in stores))
    return dealt


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Cluster(2) as cluster:
        cluster.add_node(2)
        dealt = run_faults(cluster, Path(folder), arguments.faults, arguments.seed)
    print(f"{dealt.total()} faults, {dict(dealt)}: nothing lost, nothing stored twice, no orphan, the same model")
