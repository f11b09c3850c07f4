"""An actor that runs one simulation at a time, in a sandbox."""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

import ray

from simjury.engine.problem import Point, Result
from simjury.engine.solver.sandbox import Sandbox
from simjury.engine.solver.setup import Setup

SLICE = 0.2  # seconds for which a worker may keep results and points to itself


@dataclass(frozen=True)
class Delivery:
    results: Mapping[int, Result]
    returned: list[int]  # rows that it did not get to


@ray.remote
class Worker:
    def __init__(self, setup: Setup, environment: Mapping[str, str]) -> None:
        self._sandbox, self._thread = Sandbox(setup, environment), ThreadPoolExecutor(1)
        self._runs: dict[int, Future[Result]] = {}

    def start(self) -> Delivery:
        self._sandbox.start(prepare=True)
        return Delivery({}, [])

    def exchange(self, points: Mapping[int, Point]) -> Delivery:
        """Simulate `points`. Quick ones come several at a time, and an unexpectedly slow one must not hold them up.

        So this returns after `SLICE` if it has something to hand over, while that run goes on. Call it again.
        """
        runs = self._runs
        runs |= {row: self._thread.submit(self._sandbox.simulate, point) for row, point in points.items()}
        wait(list(runs.values())[-1:], SLICE if len(runs) > 1 else None)
        returned = [row for row in reversed(runs) if runs[row].cancel()]
        for row in returned:
            del runs[row]
        return Delivery({row: runs.pop(row).result() for row in list(runs) if runs[row].done()}, returned)

    def close(self) -> None:
        self._sandbox.cancel()
        self._thread.shutdown(cancel_futures=True)
        self._sandbox.close()
