"""The executor whose workers and committee are Ray actors."""

import time
from collections.abc import Mapping

import ray

from simjury.actors.committee import RemoteCommittee
from simjury.actors.pool import SURVEY_SECONDS, WorkerPool
from simjury.engine.execute.executor import Outcome, Stage
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.execute.workers import MOST_WORKERS
from simjury.engine.models.fit import Fit


class RayExecutor:
    """Each problem gets a pool of workers of its own. One committee actor serves all of them.

    Args:
        workers: The most simulations at once. None follows the cluster's size.
        environment: Variables for the solvers, over those of their node.
        trains: Whether fits will come. The committee actor then starts at once, while the first points are simulated.
    """

    def __init__(self, workers: int | None, environment: Mapping[str, str], trains: bool) -> None:
        self._workers = workers
        self._environment = environment
        self._pool: WorkerPool | None = None
        self._committee = RemoteCommittee()
        if trains:
            self._committee.start()

    @property
    def workers(self) -> int:
        return self._pool.size if self._pool else MOST_WORKERS

    @property
    def remark(self) -> str:
        return self._pool.remark if self._pool else ""

    @property
    def busy(self) -> bool:
        return bool(self._committee.call or (self._pool and self._pool.busy))

    def use(self, problem: FrozenProblem | None) -> None:
        self.close()
        if problem:
            self._pool = WorkerPool(problem, self._workers, self._environment)

    def submit(self, stage: Stage) -> None:
        if isinstance(stage, Fit):
            self._committee.submit(stage, threads=self.workers)
            return
        assert self._pool, "`use` comes before the first sample"
        self._pool.submit(stage.points)

    def collect(self) -> list[Outcome]:
        self._dispatch()
        collectors = dict.fromkeys(self._pool.calls, self._pool) if self._pool else {}
        calls = [*collectors, self._committee.call] if self._committee.call else list(collectors)
        if not calls:  # the cluster has no room just now
            time.sleep(SURVEY_SECONDS)
            return []
        ray.wait(calls, timeout=SURVEY_SECONDS)
        ready, _ = ray.wait(calls, num_returns=len(calls), timeout=0)
        outcomes = [
            collectors[call].collect(call) if call in collectors else self._committee.collect() for call in ready
        ]
        self._dispatch()  # so that workers have their next points before the commit
        return [outcome for outcome in outcomes if outcome]

    def cancel(self) -> list[Outcome]:
        """Results wait at their workers until they are collected, so there are none to hand over."""
        self.close()
        return []

    def close(self) -> None:
        """End the workers. The committee actor ends with the actor that owns it."""
        pool = self._pool
        self._pool = None
        if pool:
            pool.close()

    def _dispatch(self) -> None:
        if self._pool:
            self._pool.dispatch()
