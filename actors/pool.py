"""Keep workers busy, replace those that die, and follow the size of the cluster."""

import heapq
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import ray
from ray.exceptions import RayError

from simjury.actors.errors import raise_if_users
from simjury.actors.worker import Delivery, Worker
from simjury.engine.errors import SimjuryError, last_words
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.execute.workers import MOST_WORKERS
from simjury.engine.problem import Point, Result

SURVEY_SECONDS = 2.0  # between looks at the cluster's nodes
_SECONDS_PER_MESSAGE = 0.2  # of quick simulations that go to a worker together
_QUICK_SECONDS = 1.0  # beside a longer simulation, the wait for the next point does not matter
_OVERHEAD_SECONDS = 2e-4  # of one simulation, beside the solver's own time
_FASTEST_GROWTH = 4  # of the points in one message, over the results in the last
_DEATHS_ALLOWED = 20  # of workers, with no result in between
_FURTHER_DEATHS_PER_WORKER = 2
_CLOSING_SECONDS = 10.0


@dataclass(eq=False)
class _Slot:
    """A place in the pool, and the worker that fills it."""

    number: int
    actor: Any
    rows: set[int] = field(default_factory=set)  # that the worker holds
    seconds: float = math.inf  # of the longest of its last simulations
    points_per_message: int = 1


class WorkerPool:
    """A row stays here until its result is in. The death of a worker or a node only puts it back in the queue."""

    def __init__(self, problem: FrozenProblem, workers: int | None, environment: Mapping[str, str]) -> None:
        self._run = problem.spec.run
        self._problem = ray.put(problem)
        self._workers = workers
        self._environment = environment
        self._points: dict[int, Point] = {}
        self._queue: list[int] = []  # a heap: the lowest row is the one that the loop needs first
        self._slots: dict[int, _Slot] = {}
        self._free: list[_Slot] = []  # those with no call out
        self.calls: dict[Any, _Slot] = {}  # by the references to wait for
        self._room = 0  # how many workers the nodes could hold
        self._size = 0
        self._surveyed = -math.inf  # when the nodes were last looked at
        self._deaths = 0  # since the last result

    @property
    def size(self) -> int:
        """How many simulations may run at once, as things stand."""
        if time.monotonic() > self._surveyed + SURVEY_SECONDS:
            cpus = (int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"])
            self._room = sum(count // self._run.cores for count in cpus)
            self._size = min(self._workers or self._room, self._run.max_concurrent or MOST_WORKERS, MOST_WORKERS)
            self._surveyed = time.monotonic()
        return self._size

    @property
    def remark(self) -> str:
        """Why nothing runs, if that is so."""
        return "" if self._room else f"waiting for a node with {self._run.cores} or more CPUs"

    @property
    def busy(self) -> bool:
        return bool(self._points)

    def submit(self, points: Mapping[int, Point]) -> None:
        self._points |= points
        for row in points:
            heapq.heappush(self._queue, row)

    def dispatch(self) -> None:
        """Start the workers that there is room and work for, and hand out points."""
        while len(self._slots) < min(self.size, len(self._points)):
            self._start_worker()
        free = sorted(self._free, key=lambda slot: len(slot.rows))
        self._free = []
        for slot in free:
            rows = [heapq.heappop(self._queue) for _ in range(self._points_for(slot))]
            slot.rows.update(rows)
            if not slot.rows:
                self._free.append(slot)
                continue
            points = {row: self._points[row] for row in rows}
            patience = _SECONDS_PER_MESSAGE + 2 * min(slot.seconds, _QUICK_SECONDS)
            self.calls[slot.actor.exchange.remote(points, patience)] = slot

    def collect(self, call: Any) -> dict[int, Result]:
        """The results of one of `calls`, which must be ready."""
        slot = self.calls.pop(call)
        try:
            delivery: Delivery = ray.get(call)
        except RayError as error:
            raise_if_users(error)
            self._lose(slot, error)
            return {}
        slot.rows -= {*delivery.results, *delivery.returned}
        for row in delivery.returned:
            heapq.heappush(self._queue, row)
        for row in delivery.results:
            del self._points[row]
        if delivery.results:
            self._deaths = 0
            _learn_pace(slot, delivery.results)
        if delivery.returned:
            slot.seconds = math.inf
        self._free.append(slot)
        return {row: replace(result, worker=slot.number) for row, result in delivery.results.items()}

    def close(self) -> None:
        """Return once the idle workers' processes and folders are gone. The others go when their actors do."""
        closing = [slot.actor.close.remote() for slot in self._free]
        if closing:
            ray.wait(closing, num_returns=len(closing), timeout=_CLOSING_SECONDS)
        for slot in self._slots.values():  # the next fidelity needs their CPUs
            ray.kill(slot.actor)

    def _start_worker(self) -> None:
        number = next(number for number in count() if number not in self._slots)
        worker = Worker.options(num_cpus=self._run.cores)  # type: ignore[attr-defined]
        slot = _Slot(number, worker.remote(self._problem, self._environment))
        self._slots[number] = slot
        self.calls[slot.actor.start.remote()] = slot

    def _points_for(self, slot: _Slot) -> int:
        """Points wait at a worker only if its simulations are quick, and there are enough for all workers."""
        fair_share = len(self._queue) // len(self._slots) if slot.seconds < _QUICK_SECONDS else 0
        least = 1 if self._queue and not slot.rows else 0
        return max(min(slot.points_per_message, fair_share), least)

    def _lose(self, slot: _Slot, error: RayError) -> None:
        """Queue the rows of a dead worker again. `dispatch` replaces it."""
        ray.kill(self._slots.pop(slot.number).actor)
        for row in slot.rows:
            heapq.heappush(self._queue, row)
        self._deaths += 1
        self._surveyed = -math.inf
        if self._deaths > _DEATHS_ALLOWED + _FURTHER_DEATHS_PER_WORKER * self._size:
            raise SimjuryError(
                f"{self._deaths} workers in a row died; see that every node has this simjury and enough memory, "
                f"and resume. The last: {last_words(error)}"
            )


def _learn_pace(slot: _Slot, results: Mapping[int, Result]) -> None:
    """Size a worker's next message from its last results. An idle worker gets a point to run and one to follow."""
    slot.seconds = max(result.seconds for result in results.values())
    fitting = int(_SECONDS_PER_MESSAGE / (slot.seconds + _OVERHEAD_SECONDS))
    fewest = 1 if slot.rows else 2
    slot.points_per_message = max(min(fitting, _FASTEST_GROWTH * len(results)), fewest)
