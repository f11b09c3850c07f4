"""An executor whose workers are processes of this machine. It needs no Ray."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Thread

from simjury.engine.execute.executor import Outcome, Sample, Stage
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.execute.sandbox import Sandbox
from simjury.engine.execute.workers import available_cpus, count_workers
from simjury.engine.models.fit import Fit
from simjury.engine.problem import Point, Result

OnSuccess = Callable[[int, Sandbox], None]  # gets a row and its sandbox, before that takes another point

_GATHERING_SECONDS = 1.0  # results are collected in batches, so that quick solvers do not wait for commits


class LocalExecutor:
    """Each worker is a thread that waits for a `Sandbox`. Fits run in the thread that calls `collect`.

    Args:
        workers: The most simulations at once. By default they fill this machine's CPUs.
        loaded: A sandbox that has loaded the problem already. It serves as the first worker, and stays open.
        on_success: Called in a worker's thread after each simulation that succeeds.
    """

    remark = ""

    def __init__(
        self, workers: int | None = None, loaded: Sandbox | None = None, on_success: OnSuccess | None = None
    ) -> None:
        self.workers = 1
        self._wanted_workers = workers
        self._loaded = loaded
        self._on_success = on_success
        self._problem: FrozenProblem | None = None
        self._threads: dict[Sandbox, Thread] = {}
        self._waiting: SimpleQueue[tuple[int, Point] | None] = SimpleQueue()  # None ends the worker that takes it
        self._arrived: SimpleQueue[tuple[int, Result] | Exception] = SimpleQueue()
        self._finished: dict[int, Result] = {}
        self._unfinished = 0  # rows
        self._fit: Fit | None = None

    @property
    def busy(self) -> bool:
        return bool(self._unfinished or self._finished or self._fit)

    def use(self, problem: FrozenProblem | None) -> None:
        self.close()
        self._problem = problem
        self.workers = count_workers(problem.spec.run, self._wanted_workers) if problem else available_cpus()

    def submit(self, stage: Stage) -> None:
        if isinstance(stage, Fit):
            self._fit = stage
            return
        assert self._problem, "`use` comes before the first sample"
        for row, point in stage.points.items():
            self._waiting.put((row, point))
        self._unfinished += len(stage.points)
        for number in range(len(self._threads), min(self.workers, self._unfinished)):
            sandbox = self._loaded if number == 0 and self._loaded else Sandbox(self._problem)
            self._threads[sandbox] = Thread(target=self._work, args=(number, sandbox), daemon=True)
            self._threads[sandbox].start()

    def collect(self) -> list[Outcome]:
        if self._fit:
            from simjury.engine.models.fitting import run_fit  # a run that only simulates is spared JAX

            result = run_fit(self._fit, min(self.workers, available_cpus()))
            self._fit = None
            return [result]
        deadline = time.monotonic() + _GATHERING_SECONDS
        while self._unfinished and time.monotonic() < deadline:
            try:
                arrival = self._arrived.get(timeout=max(0, deadline - time.monotonic()))
            except Empty:
                break
            if isinstance(arrival, Exception):
                raise arrival
            self._keep(*arrival)
        return self._hand_over()

    def cancel(self) -> list[Outcome]:
        for sandbox in self._threads:
            if self._unfinished or sandbox is not self._loaded:
                sandbox.cancel()
            self._waiting.put(None)
        for sandbox, thread in self._threads.items():
            thread.join()
            if sandbox is not self._loaded:
                sandbox.close()
        while not self._arrived.empty():
            arrival = self._arrived.get()
            if not isinstance(arrival, Exception):  # cancelling a sandbox makes its worker raise
                self._keep(*arrival)
        self._threads = {}
        self._waiting = SimpleQueue()
        self._unfinished = 0
        self._fit = None
        return self._hand_over()

    def close(self) -> None:
        self.cancel()

    def _work(self, number: int, sandbox: Sandbox) -> None:
        """A worker's thread: simulate waiting points until it takes a None. An exception goes to `collect`."""
        try:
            sandbox.start(prepare=True)  # the other workers get on with the points meanwhile
            for row, point in iter(self._waiting.get, None):
                result = sandbox.simulate(point)
                if self._on_success and not result.failure:
                    self._on_success(row, sandbox)
                self._arrived.put((row, replace(result, worker=number)))
        except Exception as error:
            self._arrived.put(error)

    def _keep(self, row: int, result: Result) -> None:
        self._finished[row] = result
        self._unfinished -= 1

    def _hand_over(self) -> list[Outcome]:
        """All results since the last call, as one outcome."""
        finished = self._finished
        self._finished = {}
        return [finished] if finished else []


def simulate_all(problem: FrozenProblem, points: Sequence[Point], executor: LocalExecutor) -> list[Result]:
    """The results at `points`, in their order, with no store. It closes the executor."""
    results: dict[int, Result] = {}
    with closing(executor):
        executor.use(problem)
        executor.submit(Sample(dict(enumerate(points))))
        while executor.busy:
            for outcome in executor.collect():
                assert isinstance(outcome, dict)
                results |= outcome
    return [results[row] for row in range(len(points))]
