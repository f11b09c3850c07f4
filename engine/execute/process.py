"""Start the processes in which a problem lives, call its runner, and stop them. `guardian.py` shows their tree."""

import fcntl
import os
import select
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

from simjury.engine.errors import SimjuryError

_LOG_BYTES = 2**16  # of the end of the log, which is all that is read
_SECONDS_TO_DIE = 5  # a runner that has hung up is left so long, so that its exit code is its own


class RunnerEnded(Exception):
    """The runner gave no answer. `code` is its exit code, or None if its time ran out. `log` is what it printed."""

    def __init__(self, code: int | None, log: str) -> None:
        self.code = code
        self.log = log


class RunnerProcess:
    """A `Runner` in a process of its own, below a guardian. Once it has stopped it cannot be started again.

    Two pipes lead there. Requests and their answers go to and from the runner. The lifeline goes to the guardian, which
    kills the runner when it receives anything or the pipe closes, and which sends back the runner's exit code.
    """

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (`stop` closes it)
        fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)  # so that writers follow when it is emptied
        self._requests, their_requests = Pipe()
        self._lifeline, their_lifeline = Pipe()
        with their_requests, their_lifeline:
            descriptors = (their_requests.fileno(), their_lifeline.fileno())
            self._child = subprocess.Popen(
                [sys.executable, "-uPm", "simjury.engine.execute.guardian", *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=descriptors,
                env=environment,
                start_new_session=True,
            )
        self._poller = select.poll()
        self._poller.register(self._requests, select.POLLIN)
        self._poller.register(self._lifeline, select.POLLIN)
        self.is_running = True
        self._exit_code = -signal.SIGKILL.value  # unless the guardian lives to report another
        self._last_log = ""

    def call(self, method: str, *arguments: Any, timeout: float | None = None) -> Any:
        """The value of a method of the runner. After either exception, the process has stopped.

        Raises:
            RunnerEnded: It died, or gave no answer in `timeout` seconds.
            SimjuryError: The method raised one.
        """
        milliseconds = None if timeout is None else 1000 * timeout
        try:
            self._requests.send((method, *arguments))
            ready = dict(self._poller.poll(milliseconds))
            if not ready:
                self.stop()
                raise RunnerEnded(None, self._last_log)
            if self._requests.fileno() not in ready:  # only the guardian has spoken, so the runner is dead
                raise EOFError
            answer = self._requests.recv()
        except (EOFError, OSError):
            self.pause(_SECONDS_TO_DIE)
            self.stop()
            raise RunnerEnded(self._exit_code, self._last_log) from None
        if isinstance(answer, SimjuryError):
            self.stop()
            raise answer
        return answer

    def pause(self, seconds: float) -> bool:
        """Wait so long, or until the runner ends. Returns whether it did end."""
        return self._lifeline.poll(seconds)

    def require_alive_for(self, seconds: float) -> None:
        """Wait so long, and raise `RunnerEnded` if the runner ends meanwhile."""
        if self.pause(seconds):
            self.stop()
            raise RunnerEnded(self._exit_code, self._last_log)

    def kill(self) -> None:
        """Ask the guardian to kill the runner, and return at once. Any thread may call this."""
        with suppress(OSError):
            self._lifeline.send(None)

    def stop(self) -> None:
        """Kill the runner, and return once all its processes and its folder are gone."""
        if not self.is_running:
            return
        self.is_running = False
        with self._requests, self._lifeline, self._log:
            self.kill()
            try:
                self._exit_code = self._lifeline.recv()
            except (EOFError, OSError):  # the guardian itself was killed
                with suppress(OSError):
                    os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
            self._last_log = self.read_log()

    def clear_log(self) -> None:
        os.ftruncate(self._log.fileno(), 0)

    def read_log(self) -> str:
        """The end of what the runner and its solver have printed since the log was cleared."""
        size = os.fstat(self._log.fileno()).st_size
        return os.pread(self._log.fileno(), _LOG_BYTES, max(0, size - _LOG_BYTES)).decode(errors="replace")
