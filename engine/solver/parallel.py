"""How many simulations this machine can run at once, and a plain way to run them, with no store and no Ray."""

import math
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue

from simjury.engine.errors import SimjuryError
from simjury.engine.problem import Point, Result, RunSettings
from simjury.engine.solver.sandbox import Sandbox
from simjury.engine.solver.setup import Setup

MOST_WORKERS = 1024
_TICK = 0.25  # seconds

OnSuccess = Callable[[int, Sandbox], None]  # gets the row and its sandbox, before that takes another point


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
    first: Sandbox, setup: Setup, points: Sequence[Point], workers: int, on_success: OnSuccess | None = None
) -> list[Result]:
    """Results in the order of `points`. It closes `first`."""
    results: dict[int, Result] = {}
    stream = stream_results(first, setup, dict(enumerate(points)), workers, results.__setitem__, on_success)
    with first, closing(stream):
        for _ in stream:
            pass
    return [results[row] for row in range(len(points))]


def stream_results(
    first: Sandbox,
    setup: Setup,
    points: Mapping[int, Point],
    workers: int,
    take: Callable[[int, Result], None],
    on_success: OnSuccess | None = None,
) -> Generator[int, None, None]:
    """Pass each row and its result to `take`, in the caller's thread, and yield how many that makes.

    It yields a few times a second even when nothing arrives. Closing it early stops the solvers, and still passes on
    what had finished. Otherwise `first` stays open, so that the next batch need not load the problem again.
    """
    waiting, arrived, done = iter(list(points.items())), SimpleQueue[tuple[int, Result]](), 0

    def work(worker: int, sandbox: Sandbox) -> None:
        sandbox.start(prepare=True)  # the others get on with the points meanwhile
        for row, point in waiting:
            result = sandbox.simulate(point)
            if on_success and not result.failure:
                on_success(row, sandbox)
            arrived.put((row, replace(result, worker=worker)))

    with ExitStack() as others:
        sandboxes = [first, *(others.enter_context(Sandbox(setup)) for _ in range(min(workers, len(points)) - 1))]
        threads = ThreadPoolExecutor(len(sandboxes))
        try:
            tasks = [threads.submit(work, *each) for each in enumerate(sandboxes) if points]
            while done < len(points):
                with suppress(Empty):
                    take(*arrived.get(timeout=_TICK))
                    done += 1
                for task in tasks:
                    if task.done():
                        task.result()
                yield done
        finally:
            for sandbox in sandboxes if done < len(points) else ():
                sandbox.cancel()
            threads.shutdown()
            while not arrived.empty():
                take(*arrived.get())
