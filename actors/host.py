"""Ray's driver, in a process of its own. `launch.run_job` starts it.

The parent sends a job down their connection, and gets back None or an exception. When the connection closes,
however the parent died, this process ends with all that it started.
"""

import os
import sys
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from simjury.actors.errors import raise_if_users
from simjury.actors.job import Job
from simjury.actors.launch import end_session
from simjury.engine.errors import RunInterrupted, SimjuryError, last_words
from simjury.engine.store.marker import count_commits

_FRUITLESS_STARTS = 5


def main() -> None:
    parent = Connection(int(sys.argv[1]))
    os.set_inheritable(parent.fileno(), False)
    with suppress(EOFError, OSError):
        threading.Thread(target=_serve, args=(parent, parent.recv()), daemon=True).start()
        parent.recv()
    end_session(os.getpid(), Path(sys.argv[2]))
    os._exit(0)


def _serve(parent: Connection, job: Job) -> None:
    try:
        _connect(job)
        _orchestrate(job)
        parent.send(None)
    except SimjuryError as error:
        parent.send(error)
    except Exception:
        parent.send(RuntimeError(f"the run broke off; the same command resumes it\n{traceback.format_exc()}"))
    threading.Event().wait()  # Linux ends Ray's processes with the thread that started them


def _connect(job: Job) -> None:
    import ray
    from ray.exceptions import AuthenticationError

    if not job.address:
        ray.init("local", num_cpus=job.cpus, include_dashboard=False, object_store_memory=2**28, log_to_driver=False)
        return
    try:
        ray.init(job.address, log_to_driver=False)
    except AuthenticationError as error:
        raise SimjuryError(
            f"the cluster at {job.address} asks for its token; put it in ~/.ray/auth_token or RAY_AUTH_TOKEN"
        ) from error
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise SimjuryError(f"cannot join the cluster at {job.address}: {' '.join(str(error).split()):.600}") from error


def _orchestrate(job: Job) -> None:
    """The orchestrator stays on this node, which has the store. If it dies, another carries on from there."""
    import ray
    from ray.exceptions import OutOfMemoryError, RayActorError, RayError
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    from simjury.actors.orchestrator import Orchestrator

    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    fruitless = 0
    while True:
        before = count_commits(job.store)
        orchestrator = Orchestrator.options(scheduling_strategy=here).remote()  # type: ignore[attr-defined]
        try:
            ray.get(orchestrator.run.remote(job))
            return
        except RayError as error:
            raise_if_users(error)
            if not isinstance(error, RayActorError | OutOfMemoryError):
                raise
            fruitless = 0 if count_commits(job.store) > before + 1 else fruitless + 1
            if fruitless == _FRUITLESS_STARTS:
                raise RunInterrupted(f"the orchestrator keeps dying: {last_words(error)}") from error
            ray.kill(orchestrator)


if __name__ == "__main__":
    main()
