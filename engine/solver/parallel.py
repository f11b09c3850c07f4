"""How many simulations this machine can run at once, and a plain way to run them, with no store and no Ray."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.engine.problem import Point, Result, RunSettings
from simjury.engine.solver.sandbox import Sandbox
from simjury.engine.solver.setup import Setup

MOST_WORKERS = 1024


def available_cpus() -> int:
    """The least of what the affinity mask, a Slurm allocation and a container's quota allow."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    with suppress(ValueError):
        limits.append(int(os.environ.get("SLURM_CPUS_ON_NODE") or os.environ.get("SLURM_CPUS_PER_TASK", "")))
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        limits.append(math.ceil(int(quota) / int(period)))
    return max(1, min(limits))


def require_workers(workers: int | None) -> None:
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise SimjuryError(f"--workers must lie between 1 and {MOST_WORKERS}, not {workers}")


def count_workers(run: RunSettings, workers: int | None) -> int:
    """`workers`, or else as many as fill the CPUs; never more than the problem allows at once."""
    require_workers(workers)
    if not (count := workers or available_cpus() // run.cores):
        raise SimjuryError(
            f"problem.cores = {run.cores}, but only {available_cpus()} CPUs are ours; lower it, or give --workers 1"
        )
    return min(count, run.max_concurrent or count)


def simulate_all(
    first: Sandbox,
    setup: Setup,
    points: Sequence[Point],
    workers: int,
    on_success: Callable[[int, Sandbox], None] | None = None,
) -> list[Result]:
    """Results in the order of `points`. `first` has been started; the other sandboxes join in as they load.

    `on_success` is called with the row and its sandbox, before that takes another point.
    """
    waiting, results = iter(list(enumerate(points))), {}
    sandboxes = [first, *(Sandbox(setup) for _ in range(min(workers, len(points)) - 1))]

    def work(sandbox: Sandbox) -> None:
        with sandbox:
            sandbox.start(prepare=True)
            for row, point in waiting:
                results[row] = sandbox.simulate(point)
                if on_success and not results[row].failure:
                    on_success(row, sandbox)

    with ThreadPoolExecutor(len(sandboxes)) as threads:
        try:
            for finished in wait([threads.submit(work, s) for s in sandboxes], return_when=FIRST_EXCEPTION).done:
                finished.result()
        finally:
            for sandbox in sandboxes:
                sandbox.cancel()
    return [results[row] for row in range(len(points))]
