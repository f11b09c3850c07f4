"""Local mode: run a job on a private Ray instance, and leave nothing behind. This module does not import Ray."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import psutil

from simjury.actors.isolation import make_private_folder, private_environment
from simjury.actors.job import Job


def call_orchestrator(method: str, job: Job, argument: object, tick: Callable[[], None] = lambda: None) -> Any:
    """`Orchestrator.method(job, argument)`, while `tick` is called a few times a second.

    The host leads a session of its own. So Ctrl-C reaches only this process, and whichever of the two outlives
    the other can find every process that Ray started.
    """
    folder = make_private_folder()
    here, there = Pipe()
    with here, there, (folder / "host.log").open("w+") as log:
        host = subprocess.Popen(
            [sys.executable, "-m", "simjury.actors.host", str(there.fileno()), str(folder)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[there.fileno()],
            cwd=folder,
            env=private_environment(folder),
            start_new_session=True,
        )
        try:
            there.close()
            here.send((method, job, argument))
            while not here.poll(0.2):
                tick()
            outcome = here.recv()
        except (EOFError, ConnectionError):
            log.seek(0)
            outcome = RuntimeError(f"Ray's host process died; the same command resumes\n{log.read()[-2000:]}")
        finally:
            end_session(host.pid, folder)
            host.wait()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def end_session(leader: int, folder: Path) -> None:
    """Kill a session's processes and their descendants, other than this one, and remove its folder.

    The store needs no orderly shutdown, and Ray's leaves agents running for many seconds.
    """
    deadline = time.monotonic() + 10
    while (members := _members(leader)) and time.monotonic() < deadline:
        for process in members:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.02)
    shutil.rmtree(folder, ignore_errors=True)


def _members(leader: int) -> list[psutil.Process]:
    """Oldest first, so that a parent precedes its children."""
    members: dict[int, psutil.Process] = {}
    processes = psutil.process_iter(["ppid", "status", "create_time"], ad_value=0)
    for process in sorted(processes, key=lambda process: process.info["create_time"]):
        with suppress(OSError):
            if process.info["ppid"] in members or os.getsid(process.pid) == leader:
                members[process.pid] = process
    members.pop(os.getpid(), None)
    return [process for process in members.values() if process.info["status"] != psutil.STATUS_ZOMBIE]
