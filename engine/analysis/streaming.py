"""Simulate on this machine, and hand over each result as it arrives."""

from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from queue import Empty, SimpleQueue

from simjury.engine.problem import Point, Result
from simjury.engine.solver.sandbox import Sandbox
from simjury.engine.solver.setup import Setup

_TICK = 0.25  # seconds


def stream_results(
    first: Sandbox, setup: Setup, points: Mapping[int, Point], workers: int, take: Callable[[int, Result], None]
) -> Generator[int, None, None]:
    """Pass each row and its result to `take`, in the caller's thread, and yield how many that makes.

    It yields a few times a second even when nothing arrives. Closing it early stops the solvers, and still passes on
    what had finished. Otherwise `first` stays open, so that the next batch need not load the problem again.
    """
    waiting, arrived, done = iter(list(points.items())), SimpleQueue[tuple[int, Result]](), 0

    def work(worker: int, sandbox: Sandbox) -> None:
        for row, point in waiting:
            arrived.put((row, replace(sandbox.simulate(point), worker=worker)))

    with ExitStack() as others:
        sandboxes = [first, *(others.enter_context(Sandbox(setup)) for _ in range(min(workers, len(points)) - 1))]
        threads = ThreadPoolExecutor(len(sandboxes))
        try:
            tasks = [threads.submit(work, *each) for each in enumerate(sandboxes)]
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
