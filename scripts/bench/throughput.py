"""What the engine costs around simulations that only sleep. `overhead` needs `libensemble` and `ray[tune]`.

    python scripts/bench/throughput.py overhead   a worker's time between simulations, beside libEnsemble and Ray Tune
    python scripts/bench/throughput.py busy       16 workers on log-normal tasks of 2 s, in each mode
    python scripts/bench/throughput.py large      appending and `status`, at 1,000 and at 100,000 results
    python scripts/bench/throughput.py scale      how many workers one campaign can feed, from the rates of its parts

Times run from the start of the first simulation to the end of the last, so they leave out the start of Ray.

In `overhead`, Ray Tune reuses its actors, and the aim is half of libEnsemble's time. `busy` has 2,000 tasks with sigma
= 0.5, and the default committee.

`scale` measures each part on one core, and extrapolates how many workers it could keep 90% busy, with runs of equal
length in repeatable order. The pool has at most 1,024 workers.

                                         measured                         workers at 1 s   at 100 s
    the committee, with lag = 256        29 s a round, on 20,000 rows     10               220
    with 1,000, the default's most       28 s                             38               870
    with 10,000, the limit               56 s                             190              7,100
    messages                             0.71 ms a result                 1,600            160,000
    and commits, of 1 or 50 outputs      13 or 72 CPU-ms each             1,400 or 550     160,000

At 1 s the committee gives way first. At 100 s the limit on workers does, once `lag` is about 1,200. A slow disk lowers
the last row.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import synthetic
from threadpoolctl import threadpool_limits

import simjury
from simjury.actors.isolation import make_private_folder, private_environment
from simjury.actors.launch import end_session
from simjury.engine.active.campaign import Campaign
from simjury.engine.active.multi_fidelity import MultiFidelityCampaign
from simjury.engine.config.loading import load_config
from simjury.engine.execute.sandbox import thread_limits
from simjury.engine.execute.workers import MOST_WORKERS
from simjury.engine.problem import Result
from simjury.engine.study.store import StudyStore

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


def in_private(script, *arguments):
    """What a script that may start Ray has saved as times.npy."""
    folder = make_private_folder()
    command = [sys.executable, Path(__file__).with_name(script).absolute(), *map(str, arguments)]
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
        counts = {"libensemble": count, "tune": 100}
        peers = {name: between(*in_private("peers.py", name, seconds, n)) for name, n in counts.items()}
        listed = ", ".join(f"{name} {cost:.2f} ms" for name, cost in peers.items())
        print(f"tasks of {seconds} s: simjury {ours:.2f} ms, {listed}; {ours / min(peers.values()):.2f} of the better")


def bench_busy():
    for settings in ({"campaign.order": "arrival"}, {"campaign.lag": 256}, {}):
        started, seconds, rounds = campaign(LOG_NORMAL, 16, {"campaign.budget": 2000} | settings)
        share = seconds.sum() / (16 * (np.max(started + seconds) - started.min()))
        print(f"{settings or 'defaults'}: {share:.1%} busy over {len(seconds)} simulations and {rounds.max()} fits")


def append(store, path, rows):
    """Median wall and CPU seconds to take in and commit one result, after `rows` others."""
    config = load_config(path, {"campaign.budget": rows + 200, "campaign.initial": rows + 100})
    times = []
    sequence = MultiFidelityCampaign(config, [config.freeze()])
    with StudyStore.writing(store, sequence) as commit:
        sequence.highest.ask()
        for told in (range(rows), *([row] for row in range(rows, rows + 40))):
            results = {row: Result(dict.fromkeys(config.outputs, 1 + math.sin(row) ** 2), row) for row in told}
            wall = time.perf_counter()
            cpu = time.process_time()
            sequence.highest.tell(results)
            sequence.highest.ask()
            commit("")
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.median(times, axis=0)


def bench_large():
    for rows in (1000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            store = Path(name, "store")
            cost, _ = append(store, write_problem(Path(name), 0), rows)
            start = time.perf_counter()
            subprocess.run([sys.executable, "-Pm", "simjury", "status", store], check=True, capture_output=True)
            print(f"{rows} results: append {1000 * cost:.1f} ms, status {time.perf_counter() - start:.2f} s")


def time_rounds(path, lags, rows=20_000):
    """For each lag, the CPU seconds of one round: training, the search for queries, and the orchestrator's part."""
    os.environ.update(thread_limits(1), JAX_PLATFORMS="cpu")  # before JAX is imported
    from simjury.engine.models.learner import TrainingSet, load_learner
    from simjury.engine.models.surrogate import Surrogate

    def clocked(function, *arguments):
        start = time.process_time()
        return function(*arguments), time.process_time() - start

    def settle(loop):
        points = {row: loop.table.point(row) for row in loop.table.pending}
        loop.tell({row: Result({"y": 3 + math.sin(3 * x["x1"] * x["x2"]) + x["x3"]}) for row, x in points.items()})

    committee = None
    for lag in lags:
        config = load_config(path, {"campaign.budget": 10**6, "campaign.initial": rows, "campaign.lag": lag})
        loop = Campaign(config, config.freeze())
        loop.ask()
        settle(loop)
        (fit,) = loop.ask()
        if not committee:  # its time, which includes compiling, does not depend on the lag
            known = TrainingSet(fit.x, fit.y, np.zeros(1))
            committee, training = clocked(load_learner(fit.committee).train, known, 0, 1)
        model = Surrogate(fit.inputs, fit.outputs, committee.ensemble())
        result, search = clocked(
            fit.selector.select_queries,
            fit,
            model,
            committee.disagreement,
            committee.correlation(),
            np.random.default_rng(0),
        )
        planning = clocked(loop.tell, result)[1]
        settle(loop)
        yield lag, training, search, planning + clocked(loop.ask)[1]


def bench_scale():
    """Workers that stay 90% busy on runs of equal length, as each part alone would allow."""
    lengths = np.array([1.0, 100.0])

    def show(part, measured, workers):
        print(f"| {part} | {measured} |", " | ".join(f"{max(0, count):,.0f}" for count in workers), "|", flush=True)

    print("| Part | Measured | Workers at 1 s | At 100 s |\n|---|---|---|---|")
    show("The pool's limit", "", [MOST_WORKERS] * 2)
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        path = write_problem(Path(name), 0)
        message, look = in_private("messages.py", path)
        show("Messages", f"{1e3 * message:.2f} ms a result", lengths / 0.9 / message)
        for outputs in (1, 50):
            wide = synthetic.write_problem(Path(name, str(outputs)), 4, outputs)
            commit, cpu = append(wide.with_name("store"), wide, 100_000)
            # A worker waits for at most one turn of the orchestrator: a commit, a look at each of N workers, and the
            # messages that came meanwhile. At 90% a turn lasts a ninth of a run, in which N / 10 results come.
            measured = f"{1e3 * commit:.0f} ms a commit ({1e3 * cpu:.0f} of CPU), {1e6 * look:.1f} µs a worker"
            show(f"Messages and commits, outputs: {outputs}", measured, (lengths / 9 - commit) / (look + message / 10))
        for lag, training, search, own in time_rounds(path, (256, 1000, 4000, 10_000)):
            # The rows of the lag are all that there is to do from a round's last result to the next one's proposals.
            measured = f"training {training:.0f} s, search {search:.1f} s, orchestrator {own:.1f} s"
            show(f"Committee, lag {lag:,}", measured, lag * lengths / 0.9 / (lengths + training + search + own))


if __name__ == "__main__":
    benches = {"overhead": bench_overhead, "busy": bench_busy, "large": bench_large, "scale": bench_scale}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bench", choices=benches)
    benches[parser.parse_args().bench]()
