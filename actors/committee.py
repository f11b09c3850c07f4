"""The actor that trains the committee. It holds no state but compiled programs, so it can be restarted."""

import os

import ray

from simjury.engine.campaign.stages import Fit, Verdict


@ray.remote(num_cpus=0, max_restarts=2, max_task_retries=2)
class CommitteeActor:
    def __init__(self, threads: int, gpu: bool) -> None:
        os.environ.update({"XLA_PYTHON_CLIENT_PREALLOCATE": "false"} if gpu else {"JAX_PLATFORMS": "cpu"})
        import jax  # only in this process, and only once the device is settled

        from simjury.engine.campaign.fitting import run_fit

        jax.config.update("jax_cpu_enable_async_dispatch", False)  # a tile runs on the thread that asks for it
        self._run_fit, self._threads = run_fit, threads

    def fit(self, stage: Fit) -> Verdict:
        return self._run_fit(stage, self._threads)
