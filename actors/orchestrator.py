"""The actor that drives a job's studies. It is the store's only writer."""

import ray

from simjury.actors.executor import RayExecutor
from simjury.actors.job import Job
from simjury.engine.study.drive import run_in_store


@ray.remote(num_cpus=0)
class Orchestrator:
    def run(self, job: Job) -> None:
        executor = RayExecutor(job.workers, job.environment, job.sequence.trains)
        run_in_store(job.sequence, job.store, executor)
