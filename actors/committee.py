"""The actor that trains the committee. It holds no state but compiled programs, so it can be replaced."""

import os
from typing import Any

import ray
from ray.exceptions import RayError

from simjury.actors.errors import raise_if_users
from simjury.engine.campaign.stages import Fit, Regression
from simjury.engine.committee.settings import GPU_FLAGS
from simjury.engine.errors import SimjuryError, last_words
from simjury.engine.solver.parallel import MOST_WORKERS, available_cpus
from simjury.engine.solver.sandbox import thread_limits
from simjury.engine.surrogate.model import Surrogate

_ATTEMPTS = 10


@ray.remote(num_cpus=0)
class CommitteeActor:
    def __init__(self, gpu: bool) -> None:
        os.environ.update(thread_limits(1))
        os.environ.update({"XLA_PYTHON_CLIENT_PREALLOCATE": "false"} if gpu else {"JAX_PLATFORMS": "cpu"})
        os.environ["XLA_FLAGS"] = f"{GPU_FLAGS} {os.environ.get('XLA_FLAGS', '')}"
        import jax  # only in this process, and only once the device is settled

        from simjury.engine.campaign.fitting import run_fit, run_regression

        jax.config.update("jax_cpu_enable_async_dispatch", False)  # a tile runs on the thread that asks for it
        self._runners: dict[type, Any] = {Fit: run_fit, Regression: run_regression}

    def fit(self, stage: Fit | Regression, threads: int) -> Any:
        return self._runners[type(stage)](stage, min(threads, available_cpus()))


class Trainer:
    """The orchestrator's hold on the committee actor. A fit whose actor dies is begun again on a new one."""

    def __init__(self) -> None:
        self.call: Any = None  # the reference to wait for
        self._start()

    def submit(self, stage: Fit | Regression, threads: int) -> None:
        self._arguments, self._attempts = (stage, max(1, threads)), 1
        self.call = self._actor.fit.remote(*self._arguments)

    def regress(self, stage: Regression) -> Surrogate:
        """Wait for the model. Nothing is simulated meanwhile, so it may take every core."""
        self.submit(stage, MOST_WORKERS)
        while not (model := self.collect()):
            pass
        return model

    def collect(self) -> Any:
        """The stage's outcome, or None if it was begun again."""
        try:
            outcome = ray.get(self.call)
        except RayError as error:
            raise_if_users(error)
            if self._attempts == _ATTEMPTS:
                cause = last_words(error)
                raise SimjuryError(f"the committee's process died {_ATTEMPTS} times in one fit: {cause}") from error
            ray.kill(self._actor)
            self._start()
            self.call, self._attempts = self._actor.fit.remote(*self._arguments), self._attempts + 1
            return None
        self.call = None
        return outcome

    def _start(self) -> None:
        gpu = ray.available_resources().get("GPU", 0) >= 1  # one that another job holds would never come
        self._actor = CommitteeActor.options(num_gpus=int(gpu)).remote(gpu)  # type: ignore[attr-defined]
