"""The process that hosts a private Ray instance for one run. `local.call_orchestrator` starts it.

The parent sends a call for the orchestrator down their connection, and gets back its value or its exception.
When the connection closes, however the parent died, this process ends all of Ray.
"""

import os
import sys
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from simjury.actors.job import Job
from simjury.actors.local import end_session
from simjury.engine.errors import SimjuryError


def main() -> None:
    parent = Connection(int(sys.argv[1]))
    os.set_inheritable(parent.fileno(), False)
    with suppress(EOFError, OSError):
        threading.Thread(target=_serve, args=(parent, *parent.recv()), daemon=True).start()
        parent.recv()
    end_session(os.getpid(), Path(sys.argv[2]))
    os._exit(0)


def _serve(parent: Connection, method: str, job: Job, argument: object) -> None:
    try:
        import ray

        from simjury.actors.orchestrator import Orchestrator

        ray.init(
            address="local",
            num_cpus=job.workers,
            include_dashboard=False,
            object_store_memory=256 * 2**20,
            log_to_driver=False,
        )
        orchestrator = Orchestrator.remote()  # type: ignore[attr-defined]
        parent.send(ray.get(getattr(orchestrator, method).remote(job, argument)))
    except SimjuryError as error:
        while hasattr(error, "cause"):  # Ray wraps an exception for each actor that it passes through
            error = error.cause
        parent.send(error)
    except Exception:
        parent.send(RuntimeError(f"the run broke off; the same command resumes it\n{traceback.format_exc()}"))
    threading.Event().wait()  # Linux ends Ray's processes with the thread that started them


if __name__ == "__main__":
    main()
