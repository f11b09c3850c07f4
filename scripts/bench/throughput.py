"""What the engine costs around simulations that only sleep. `overhead` needs `libensemble` and `ray[tune]`.

    python scripts/bench/throughput.py overhead   a worker's time between simulations, beside libEnsemble and Ray Tune
    python scripts/bench/throughput.py busy       16 workers on log-normal tasks of 2 s, in each mode
    python scripts/bench/throughput.py large      appending and `status`, at 1,000 and at 100,000 results

Times run from the start of the first simulation to the end of the last, so they leave out the start of Ray.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import simjury
from simjury.actors.isolation import make_private_folder, private_environment
from simjury.actors.launch import end_session
from simjury.engine.campaign.ledger import Ledger
from simjury.engine.config import load_config
from simjury.engine.problem import Result

MODEL = """
import math, random, time
def simulate(x1, x2, x3, x4):
    time.sleep({seconds})
    return {{"y": 3 + math.sin(3 * x1 * x2) + x3 * math.exp(x4)}}
"""
CONFIG = 'problem.python = "model.py:simulate"\noutputs.y = {}\n' + "".join(
    f"inputs.x{n} = {{ min = 0, max = 1 }}\n" for n in range(1, 5)
)
LOG_NORMAL = "2 * random.Random(x1 + 2 * x2 + 4 * x3 + 8 * x4).lognormvariate(-0.125, 0.5)"  # its mean is 2 s
TINY_COMMITTEE = {"committee.members": 2, "committee.steps": 20}


def write_problem(folder, seconds):
    (folder / "model.py").write_text(MODEL.format(seconds=seconds))
    (folder / "config.toml").write_text(CONFIG)
    return folder / "config.toml"


def campaign(seconds, workers, settings):
    """Each simulation's start, duration and round."""
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        simjury.run(write_problem(Path(name), seconds), Path(name, "store"), set=settings, workers=workers)
        table = simjury.open_store(Path(name, "store"))
    return table.started.values, table.seconds.values, table["round"].values


def peer(name, seconds, count):
    folder = make_private_folder()
    command = [sys.executable, Path(__file__).with_name("peers.py").absolute(), name, str(seconds), str(count)]
    options = {"cwd": folder, "env": private_environment(folder), "start_new_session": True}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            process.wait()
            return np.load(folder / "times.npy").T
        finally:
            end_session(process.pid, folder)


def between(started, seconds, workers=2):
    """Milliseconds a simulation in which a worker was not simulating, while all had begun and none had finished."""
    first, last = np.sort(started)[[len(started) // 10, -workers - 1]]
    inside = np.clip(started + seconds, first, last) - np.clip(started, first, last)
    return 1000 * (workers * (last - first) - inside.sum()) / np.sum((first <= started) & (started < last))


def bench_overhead():
    for seconds, count in ((0, 2000), (0.02, 1000), (0.5, 100)):
        sizes = {"campaign.budget": count + 8, "campaign.initial": count, "campaign.checks": 8}
        started, durations, rounds = campaign(seconds, 2, sizes | TINY_COMMITTEE)
        ours = between(started[rounds == 0], durations[rounds == 0])
        peers = {name: between(*peer(name, seconds, n)) for name, n in (("libensemble", count), ("tune", 100))}
        listed = ", ".join(f"{name} {cost:.2f} ms" for name, cost in peers.items())
        print(f"tasks of {seconds} s: simjury {ours:.2f} ms, {listed}; {ours / min(peers.values()):.2f} of the better")


def bench_busy():
    for settings in ({"campaign.order": "arrival"}, {"campaign.lag": 256}, {}):
        started, seconds, rounds = campaign(LOG_NORMAL, 16, {"campaign.budget": 2000} | settings)
        share = seconds.sum() / (16 * (np.max(started + seconds) - started.min()))
        print(f"{settings or 'defaults'}: {share:.1%} busy over {len(seconds)} simulations and {rounds.max()} fits")


def bench_large():
    for rows in (1000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            sizes = {"campaign.budget": rows + 200, "campaign.initial": rows + 100}
            config, store, times = load_config(write_problem(Path(name), 0), sizes), Path(name, "store"), []
            with Ledger(store, config, config.freeze()) as ledger:
                ledger.campaign.ask()
                ledger.campaign.tell({row: Result({"y": 1 + np.sin(row) ** 2}, row) for row in range(rows)})
                for row in range(rows, rows + 100):
                    start = time.perf_counter()
                    ledger.campaign.ask()
                    ledger.campaign.tell({row: Result({"y": 1.0})})
                    ledger.commit()
                    times.append(time.perf_counter() - start)
            start = time.perf_counter()
            subprocess.run([sys.executable, "-Pm", "simjury", "status", store], check=True, capture_output=True)
            print(
                f"{rows} results: append {1000 * np.median(times):.1f} ms, status {time.perf_counter() - start:.2f} s"
            )


if __name__ == "__main__":
    benches = {"overhead": bench_overhead, "busy": bench_busy, "large": bench_large}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bench", choices=benches)
    benches[parser.parse_args().bench]()
