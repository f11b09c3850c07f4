"""Run a job on a cluster or a private Ray instance, and leave nothing behind. This module does not import Ray."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe
from pathlib import Path

import psutil

from simjury.actors.isolation import cluster_environment, make_private_folder, private_environment
from simjury.actors.job import Job
from simjury.engine.errors import RunInterrupted, last_words


def run_job(job: Job, tick: Callable[[], None]) -> None:
    """Return when the campaign has ended. `tick` is called a few times a second.

    The host leads a session of its own. So Ctrl-C reaches only this process, and whichever of the two outlives
    the other can find every process that Ray started.
    """
    folder = make_private_folder()
    if not job.address:  # a private instance has its own home, and solvers get the user's back
        job = replace(job, environment={"HOME": _home()})
    here, there = Pipe()
    with here, there, (folder / "host.log").open("w+", errors="replace") as log:
        host = subprocess.Popen(
            [sys.executable, "-m", "simjury.actors.host", str(there.fileno()), str(folder)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[there.fileno()],
            cwd=folder,
            env=cluster_environment(job.address) if job.address else private_environment(folder),
            start_new_session=True,
        )
        try:
            there.close()
            here.send(job)
            while not here.poll(0.2):
                tick()
            outcome = here.recv()
        except (EOFError, ConnectionError):
            log.seek(0)
            outcome = RunInterrupted(f"Ray's driver died, or lost its cluster: {last_words(log.read())}")
        finally:
            end_session(host.pid, folder)
            host.wait()
    if outcome:
        raise outcome


def end_session(leader: int, folder: Path) -> None:
    """Kill a session's processes, other than this one, and remove its folder.

    The store needs no orderly shutdown, and Ray's leaves agents running for many seconds. Solvers lie outside the
    session, under guardians that clear up after them. Those are given a moment to do so.
    """
    deadline, outside = time.monotonic() + 10, set()
    while (members := _members(leader)) and time.monotonic() < deadline:
        for process in members:
            with suppress(psutil.Error):
                outside.update(process.children(recursive=True))
        for process in members:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.02)
    outside.discard(psutil.Process())
    while any(map(_is_alive, outside)) and time.monotonic() < deadline:
        time.sleep(0.02)
    shutil.rmtree(folder, ignore_errors=True)


def _home() -> str:
    """A container's user may have none."""
    try:
        return str(Path.home())
    except RuntimeError:
        return os.devnull


def _members(leader: int) -> list[psutil.Process]:
    members = []
    for process in psutil.process_iter():
        with suppress(OSError):
            if os.getsid(process.pid) == leader and process.pid != os.getpid() and _is_alive(process):
                members.append(process)
    return members


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False
