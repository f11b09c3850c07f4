"""An actor that runs one simulation at a time, on one CPU core."""

import os
from collections.abc import Mapping

import ray

from simjury.actors.isolation import THREAD_LIMITS
from simjury.actors.job import Job
from simjury.engine.errors import SimjuryError
from simjury.engine.problem import Problem, Result, run_simulation


@ray.remote(num_cpus=1)
class Worker:
    def __init__(self, job: Job) -> None:
        os.environ.update(THREAD_LIMITS, HOME=str(job.home), JAX_PLATFORMS="cpu")
        os.chdir(job.folder)
        self._job = job
        self._problem: Problem | None = None

    def simulate(self, point: Mapping[str, float]) -> Result:
        if self._problem is None:  # loaded here, since Ray would report an error in __init__ as a death
            self._problem = self._job.config.load_problem()
        if self._problem.solver != self._job.solver:
            raise SimjuryError("the solver was changed during the run; change it back to resume")
        return run_simulation(self._problem, point, self._job.config.outputs)
