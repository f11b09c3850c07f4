"""An actor that runs one simulation at a time, in a sandbox."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import ray

from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.execute.sandbox import Sandbox
from simjury.engine.problem import Point, Result


@dataclass(frozen=True)
class Delivery:
    """A worker's answer to one message."""

    results: Mapping[int, Result]
    returned: list[int]  # rows that it did not get to


@ray.remote
class Worker:
    def __init__(self, problem: FrozenProblem, environment: Mapping[str, str]) -> None:
        self._sandbox = Sandbox(problem, environment)
        self._thread = ThreadPoolExecutor(1)
        self._runs: dict[int, Future[Result]] = {}

    def start(self) -> Delivery:
        """Load the problem. It answers as `exchange` does, so that the pool treats both alike."""
        self._sandbox.start(prepare=True)
        return Delivery({}, [])

    def exchange(self, points: Mapping[int, Point], patience: float) -> Delivery:
        """Add `points` to the runs, and return as the last one starts, so that more can come before it ends.

        An unexpectedly slow run must not hold up the others: after `patience` seconds they are handed over,
        done or not. While a run is left, call again.
        """
        runs = self._runs
        runs |= {row: self._thread.submit(self._sandbox.simulate, point) for row, point in points.items()}
        futures = list(runs.values())
        if len(futures) > 1:
            is_late = bool(wait([futures[-2]], patience).not_done)
        else:
            wait(futures)
            is_late = False
        # From the back, so that a cancelled run is never followed by one that has started.
        returned = [row for row in reversed(runs) if is_late and runs[row].cancel()]
        for row in returned:
            del runs[row]
        finished = [row for row, run in runs.items() if run.done()]
        return Delivery({row: runs.pop(row).result() for row in finished}, returned)

    def close(self) -> None:
        self._sandbox.cancel()
        self._thread.shutdown(cancel_futures=True)
        self._sandbox.close()
