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

import psutil

# What a scheduler, a shutdown or a person sends. A solver's own faults raise other signals.
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
_SET_CHILD_SUBREAPER = 36


def main() -> None:
    requests, lifeline = (Connection(int(descriptor)) for descriptor in sys.argv[1:])
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    _on_stop_signals(signal.SIG_IGN)
    if os.fork():
        requests.close()
        lifeline.close()
        os.wait()
        os._exit(0)
    _adopt_orphans()
    folder = Path(tempfile.mkdtemp(prefix="simjury-solver-"))
    runner = os.fork()
    if runner:
        requests.close()
        _guard(runner, lifeline, folder)
        os._exit(0)
    lifeline.close()
    os.set_inheritable(requests.fileno(), False)
    _on_stop_signals(signal.SIG_DFL)
    _adopt_orphans()
    from simjury.engine.execute.runner import serve

    serve(requests, folder)


def _guard(runner: int, lifeline: Connection, folder: Path) -> None:
    """Send the runner's exit code down the `lifeline`, once nothing of it is left."""
    watched = psutil.Process(runner)

    def watch() -> None:
        lifeline.poll(None)  # a word or a death
        with suppress(psutil.Error):
            watched.kill()

    threading.Thread(target=watch, daemon=True).start()
    while (ended := os.wait())[0] != runner:
        pass
    with suppress(ChildProcessError):
        while True:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
            os.wait()
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        lifeline.send(os.waitstatus_to_exitcode(ended[1]))
    if sys.platform != "linux":  # no subreaper, but most orphans stay in the group
        os.killpg(0, signal.SIGKILL)


def _on_stop_signals(action: signal.Handlers) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, action)


def _adopt_orphans() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


if __name__ == "__main__":
    main()
