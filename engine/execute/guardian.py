"""The process above a solver. When the runner ends, or the sandbox's owner does, it kills all that is left.

    sandbox's owner -> decoy -> guardian -> runner -> the solver's own processes

Ray kills the direct children of a worker that exits, which is why the decoy stands between. As a subreaper the
guardian inherits every orphan below it, so a solver cannot escape by starting a session or a daemon.
"""

import ctypes
import os
import shutil
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

import psutil

# What a scheduler, a shutdown or a person sends. A solver's own faults raise other signals.
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_SET_CHILD_SUBREAPER = 36  # an option of Linux's prctl


def main() -> None:
    """Fork twice. The arguments are the file descriptors of the two pipes of a `RunnerProcess`."""
    requests = Connection(int(sys.argv[1]))
    lifeline = Connection(int(sys.argv[2]))
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    _on_stop_signals(signal.SIG_IGN)

    guardian_pid = os.fork()
    if guardian_pid:
        _be_decoy(requests, lifeline)

    _adopt_orphans()
    folder = Path(tempfile.mkdtemp(prefix="simjury-solver-"))
    runner_pid = os.fork()
    if runner_pid:
        requests.close()
        _be_guardian(runner_pid, lifeline, folder)

    lifeline.close()
    _be_runner(requests, folder)


def _be_decoy(requests: Connection, lifeline: Connection) -> NoReturn:
    """Only wait for the guardian."""
    requests.close()
    lifeline.close()
    os.wait()
    os._exit(0)


def _be_guardian(runner_pid: int, lifeline: Connection, folder: Path) -> NoReturn:
    """Send the runner's exit code down the `lifeline`, once nothing of it is left."""
    runner = psutil.Process(runner_pid)
    threading.Thread(target=_kill_when_told, args=(runner, lifeline), daemon=True).start()
    exit_code = _wait_for(runner_pid)
    _kill_descendants()
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        lifeline.send(exit_code)
    if sys.platform != "linux":  # no subreaper, but most orphans stay in the group
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _be_runner(requests: Connection, folder: Path) -> None:
    os.set_inheritable(requests.fileno(), False)
    _on_stop_signals(signal.SIG_DFL)
    _adopt_orphans()
    from simjury.engine.execute.runner import serve  # after the forks, so that only this process loads NumPy

    serve(requests, folder)


def _kill_when_told(runner: psutil.Process, lifeline: Connection) -> None:
    """Kill the runner when the owner sends anything, or dies and so closes the pipe."""
    lifeline.poll(None)
    with suppress(psutil.Error):
        runner.kill()


def _wait_for(runner_pid: int) -> int:
    """The runner's exit code. Orphans that end before it are reaped on the way."""
    while True:
        pid, status = os.wait()
        if pid == runner_pid:
            return os.waitstatus_to_exitcode(status)


def _kill_descendants() -> None:
    """Kill and reap until no child is left, since one may start another at any time."""
    with suppress(ChildProcessError):
        while True:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
            os.wait()


def _on_stop_signals(action: signal.Handlers) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, action)


def _adopt_orphans() -> None:
    """Become the parent of any descendant whose own parent ends."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


if __name__ == "__main__":
    main()
