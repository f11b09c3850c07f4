"""Keep workers busy, and replace those that die."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping
from typing import Any

import ray
from ray.exceptions import RayActorError

from simjury.actors.job import Job
from simjury.actors.worker import Worker
from simjury.engine.problem import Result

_ATTEMPTS = 3  # a worker may be killed from outside, so one death does not condemn a point


class Pool:
    def __init__(self, job: Job) -> None:
        self._job, self.size = job, job.workers or int(ray.cluster_resources()["CPU"])
        self._idle: list[Any] = []
        self._busy: dict[Any, tuple[Any, int]] = {}  # by the reference to its result: a worker and its row

    def simulate(self, points: Mapping[int, Mapping[str, float]]) -> Iterator[dict[int, Result]]:
        """Yield results by row, as many at a time as are ready. Workers carry on while the caller stores them."""
        waiting = deque(points)
        deaths: Counter[int] = Counter()
        results: dict[int, Result] = {}
        while waiting or self._busy or results:
            while waiting and len(self._busy) < self.size:
                worker = self._idle.pop() if self._idle else Worker.remote(self._job)  # type: ignore[attr-defined]
                row = waiting.popleft()
                self._busy[worker.simulate.remote(points[row])] = worker, row
            if results:
                yield results
                results = {}
            for reference in self._wait():
                worker, row = self._busy.pop(reference)
                try:
                    results[row] = ray.get(reference)
                    self._idle.append(worker)
                except RayActorError:
                    deaths[row] += 1
                    if deaths[row] < _ATTEMPTS:
                        waiting.appendleft(row)
                    else:
                        results[row] = Result({}, failure=f"the solver's process crashed, {_ATTEMPTS} times")

    def _wait(self) -> list[Any]:
        if not (references := list(self._busy)):
            return []
        ray.wait(references)
        return ray.wait(references, num_returns=len(references), timeout=0)[0]
