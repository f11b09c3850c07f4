"""Run a job on a cluster or a private Ray instance, and leave nothing behind. This module does not import Ray."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing import Pipe
from pathlib import Path

import psutil

from simjury.actors.isolation import cluster_environment, make_private_folder, private_environment, reach
from simjury.actors.job import Job
from simjury.engine.errors import RunInterrupted, last_words
from simjury.engine.execute.workers import count_workers
from simjury.engine.study.drive import Tick
from simjury.engine.study.protocols import StudySequence

_TICK_SECONDS = 0.2
_CLEARING_SECONDS = 10.0  # the longest wait for a session's processes to go
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class RayLaunch:
    """Runs a sequence of studies on the cluster at `address`, or on a private Ray instance if that is None.

    `workers` is the most simulations at once. By default they fill the CPUs.
    """

    workers: int | None = None
    address: str | None = None

    def __call__(self, sequence: StudySequence, root: Path, tick: Tick) -> None:
        job = Job(sequence, root, self.workers, self.address)
        workers = self.workers or 0
        if self.address:
            reach(self.address)
        else:
            runs = [level.problem.spec.run for level in sequence.levels]
            cpus = max((count_workers(run, self.workers) * run.cores for run in runs), default=1)
            workers = count_workers(runs[-1], self.workers) if runs else 0
            # A private instance has a home of its own, and solvers get the user's back.
            job = replace(job, cpus=cpus, environment={"HOME": _home()})
        sequence.warn_of_idle_workers(workers)
        run_job(job, tick)


def run_job(job: Job, tick: Tick) -> None:
    """Return when the job has ended. `tick` is called a few times a second.

    The host leads a session of its own. So Ctrl-C reaches only this process, and whichever of the two outlives
    the other can find every process that Ray started.
    """
    folder = make_private_folder()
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
            while not here.poll(_TICK_SECONDS):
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
    deadline = time.monotonic() + _CLEARING_SECONDS
    outside = set()
    while (members := _members(leader)) and time.monotonic() < deadline:
        for process in members:
            with suppress(psutil.Error):
                outside.update(process.children(recursive=True))
        for process in members:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(_POLL_SECONDS)
    outside.discard(psutil.Process())
    while any(map(_is_alive, outside)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    shutil.rmtree(folder, ignore_errors=True)


def _home() -> str:
    """The user's home folder. A container's user may have none."""
    try:
        return str(Path.home())
    except RuntimeError:
        return os.devnull


def _members(leader: int) -> list[psutil.Process]:
    """The living processes of a session, other than this one."""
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
