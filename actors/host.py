"""Ray's driver, in a process of its own. `launch.run_job` starts it.

The parent sends a job down their connection, and gets back None or an exception. When the connection closes,
however the parent died, this process ends with all that it started.
"""

import os
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from simjury.actors.errors import raise_if_users
from simjury.actors.job import Job
from simjury.actors.launch import end_session
from simjury.engine.errors import RunInterrupted, SimjuryError, last_words
from simjury.engine.store.marker import has_marker
from simjury.engine.study.status import State, Status, read_status

_MOST_STARTS_WITHOUT_PROGRESS = 5
_OBJECT_STORE_BYTES = 2**28


def main() -> None:
    parent = Connection(int(sys.argv[1]))
    os.set_inheritable(parent.fileno(), False)
    with suppress(EOFError, OSError):
        job = parent.recv()
        threading.Thread(target=_serve, args=(parent, job), daemon=True).start()
        parent.recv()  # nothing more is sent, so this waits for the connection to close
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
        ray.init(
            "local",
            num_cpus=job.cpus,
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            log_to_driver=False,
        )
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
    starts_without_progress = 0
    while True:
        before = _progress(job.store)
        orchestrator = Orchestrator.options(scheduling_strategy=here).remote()  # type: ignore[attr-defined]
        try:
            ray.get(orchestrator.run.remote(job))
            return
        except RayError as error:
            raise_if_users(error)
            if not isinstance(error, RayActorError | OutOfMemoryError):
                raise
            starts_without_progress = starts_without_progress + 1 if _progress(job.store) == before else 0
            if starts_without_progress == _MOST_STARTS_WITHOUT_PROGRESS:
                raise RunInterrupted(f"the orchestrator keeps dying: {last_words(error)}") from error
            ray.kill(orchestrator)


def _progress(store: Path) -> Status:
    """The store's status, other than whether its writer is alive. Every start commits, even if it gets nowhere."""
    return replace(read_status(store), state=State.RUNNING) if has_marker(store) else Status()


if __name__ == "__main__":
    main()
