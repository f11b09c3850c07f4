"""The actor that trains the committee. It holds no state but compiled programs, so it can be replaced."""

import os
from typing import Any

import ray
from ray.exceptions import RayError

from simjury.actors.errors import raise_if_users
from simjury.engine.errors import SimjuryError, last_words
from simjury.engine.execute.sandbox import thread_limits
from simjury.engine.execute.workers import available_cpus
from simjury.engine.models.fit import Fit, FitResult
from simjury.engine.models.settings import GPU_FLAGS

_MOST_ATTEMPTS = 10  # at one fit


@ray.remote(num_cpus=0)
class CommitteeActor:
    def __init__(self, gpu: bool) -> None:
        os.environ.update(thread_limits(1))
        os.environ.update({"XLA_PYTHON_CLIENT_PREALLOCATE": "false"} if gpu else {"JAX_PLATFORMS": "cpu"})
        os.environ["XLA_FLAGS"] = f"{GPU_FLAGS} {os.environ.get('XLA_FLAGS', '')}"
        import jax  # only in this process, and only once the device is settled

        from simjury.engine.models.fitting import run_fit

        jax.config.update("jax_cpu_enable_async_dispatch", False)  # a tile runs on the thread that asks for it
        self._run_fit = run_fit

    def fit(self, stage: Fit, threads: int) -> FitResult:
        return self._run_fit(stage, min(threads, available_cpus()))


class RemoteCommittee:
    """The executor's handle on the committee actor. A fit whose actor dies is begun again on a new one."""

    def __init__(self) -> None:
        self.call: Any = None  # the reference to wait for, while a fit is out
        self._actor: Any = None

    def start(self) -> None:
        """Start the actor, on a GPU if one is free. One that another job holds would never come."""
        gpu = ray.available_resources().get("GPU", 0) >= 1
        self._actor = CommitteeActor.options(num_gpus=int(gpu)).remote(gpu)  # type: ignore[attr-defined]

    def submit(self, stage: Fit, threads: int) -> None:
        self._stage = stage
        self._threads = max(1, threads)
        self._attempts = 0
        self._attempt()

    def collect(self) -> FitResult | None:
        """The outcome of `call`, which must be ready, or None if the fit was begun again."""
        try:
            result: FitResult = ray.get(self.call)
        except RayError as error:
            raise_if_users(error)
            if self._attempts == _MOST_ATTEMPTS:
                cause = last_words(error)
                raise SimjuryError(
                    f"the committee's process died {_MOST_ATTEMPTS} times in one fit: {cause}"
                ) from error
            ray.kill(self._actor)
            self._actor = None
            self._attempt()
            return None
        self.call = None
        return result

    def _attempt(self) -> None:
        if self._actor is None:
            self.start()
        self._attempts += 1
        self.call = self._actor.fit.remote(self._stage, self._threads)
