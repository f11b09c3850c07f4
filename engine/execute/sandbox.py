"""Run a problem in a child process, so that a crash or a hang is a result like any other."""

import fcntl
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from multiprocessing import Pipe
from typing import Any, Self

from simjury.engine.errors import SimjuryError, last_words
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.execute.guardian import STOP_SIGNALS
from simjury.engine.obstacles import DISK_FULL
from simjury.engine.problem import Point, Result, Solver

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "PJRT_NPROC")
_LOG_TAIL = 2000  # characters that are stored
_LOG_SEARCHED = 2**16
_KILLS = 3  # so many at one point are the solver's own doing, or its appetite for memory
_LONGEST_PAUSE = 60.0


def thread_limits(cores: int) -> dict[str, str]:
    return dict.fromkeys(_THREADS, str(cores))


class _Ended(Exception):
    """The runner gave no answer. `code` is its exit code, or None if its time ran out."""

    def __init__(self, code: int | None) -> None:
        self.code = code


class Sandbox:
    """One simulation at a time. The process starts when it is needed, and anew after a crash or a timeout."""

    def __init__(self, frozen: FrozenProblem, environment: Mapping[str, str] | None = None) -> None:
        self._frozen = frozen
        self._run = frozen.spec.run
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
        self._environment = {
            **inherited,
            **(environment or {}),
            **thread_limits(self._run.cores),
            "SIMJURY_CORES": str(self._run.cores),
            "JAX_PLATFORMS": "cpu",
            "CUDA_VISIBLE_DEVICES": "",
        }
        self._process: subprocess.Popen[bytes] | None = None
        self._cancelled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop()

    def cancel(self) -> None:
        """From another thread: kill the solver, and make the call that waits for it raise."""
        self._cancelled = True
        with suppress(AttributeError, OSError):
            self._lifeline.send(None)

    def start(self, prepare: bool = False) -> Solver:
        """Load the problem. A `SimjuryError` says why it cannot be."""
        for _ in range(_KILLS):
            try:
                if self._process is None:
                    self._launch()
                    self._solver = self._call("load", self._frozen)
                    self._prepared = False
                    self._require_the_same_solver()
                if prepare and not self._prepared:
                    self._call("prepare")
                    self._prepared = True
                return self._solver
            except _Ended as ended:
                code = ended.code or 0
                if not _from_outside(-code):
                    break
        raise SimjuryError(f"loading the problem {_describe_exit(code)}: {last_words(self._said)}")

    def first_invalid(self, points: Sequence[Point]) -> tuple[int, str] | None:
        """The index of the first point that is not physically valid, and why."""
        self.start()
        found: tuple[int, str] | None = self._call("first_invalid", points)
        return found

    def simulate(self, point: Point) -> Result:
        """A run that was killed from outside, or lacked a licence or disk space, is tried again."""
        kills = waits = 0
        while (result := self._attempt(point)).failure:
            if _from_outside(result.signal):
                kills = kills + 1
                if kills == _KILLS:
                    result = replace(result, failure=f"{result.failure}, {_KILLS} times (out of memory?)")
                    break
            elif obstacle := self._obstacle(result):
                if waits == self._run.retries:
                    raise SimjuryError(
                        f"the solver could not run in {waits + 1} tries on {socket.gethostname()}: {obstacle!r}; put "
                        "that right and resume, or change problem.retry_on if this is a failure of the point itself"
                    )
                if self._process:
                    self._lifeline.poll(min(0.5 * 2 ** min(waits, 10), _LONGEST_PAUSE))  # a pause that `cancel` ends
                waits += 1
            else:
                break
        return replace(result, log=result.log[-_LOG_TAIL:]) if result.log else result

    def vtu(self) -> bytes:
        """The fields of the simulation that has just succeeded, if the problem has `vtu`."""
        try:
            content: bytes = self._call("vtu")
        except _Ended as ended:
            cause = f"{_describe_exit(ended.code or 0)}: {last_words(self._said)}"
            raise SimjuryError(f"writing the VTU file {cause}") from None
        return content

    def _attempt(self, point: Point) -> Result:
        self.start(prepare=True)
        os.ftruncate(self._log.fileno(), 0)
        started = time.time()
        clock = time.perf_counter()
        try:
            result: Result = self._call("simulate", point, timeout=self._run.timeout)
            if not result.failure:
                return replace(result, started=started)
            # In a shutdown the solver may notice first, and exit as if it had failed. Our own turn then comes soon.
            if self._lifeline.poll(min(0.5, 0.2 * result.seconds)):
                raise _Ended(self._stop())
            return replace(result, log=self._tail() + result.log, started=started)
        except _Ended as ended:
            if ended.code is None:
                timeout = self._run.timeout or 0.0
                return Result({}, timeout, f"timed out after {timeout:g} s", self._said, True, started=started)
            failure = f"the solver's process {_describe_exit(ended.code)}"
            seconds = time.perf_counter() - clock
            return Result({}, seconds, failure, self._said, signal=max(0, -ended.code), started=started)

    def _obstacle(self, result: Result) -> str:
        """The line that shows that the machine is at fault, and not the point."""
        patterns = [f"{DISK_FULL}|Disk quota exceeded", *filter(None, [self._run.retry_on])]
        for line in [result.failure, *result.log.splitlines()]:
            if not line.startswith("    ") or "Traceback" not in result.log:  # quoted source is not a message
                for pattern in patterns:
                    found = re.search(pattern, line)
                    if found:
                        return line[max(0, found.start() - 100) : found.end() + 100].strip()
        return ""

    def _launch(self) -> None:
        if self._cancelled:
            raise SimjuryError("the simulation was cancelled")
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)  # so that writers follow when it is emptied
        (self._requests, requests) = Pipe()
        (self._lifeline, lifeline) = Pipe()
        with requests, lifeline:
            descriptors = requests.fileno(), lifeline.fileno()
            self._process = subprocess.Popen(
                [sys.executable, "-uPm", "simjury.engine.execute.guardian", *map(str, descriptors)],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=descriptors,
                env=self._environment,
                start_new_session=True,
            )
        self._poller = select.poll()
        for connection in (self._requests, self._lifeline):
            self._poller.register(connection, select.POLLIN)
        if self._cancelled:
            self.cancel()

    def _call(self, *request: Any, timeout: float | None = None) -> Any:
        try:
            self._requests.send(request)
            ready = dict(self._poller.poll(timeout and 1000 * timeout))
            if not ready:
                self._stop()
                raise _Ended(None)
            if self._requests.fileno() not in ready:
                raise EOFError
            answer = self._requests.recv()
        except (EOFError, OSError):
            self._lifeline.poll(5)  # let it finish dying, so that the exit code is its own
            raise _Ended(self._stop()) from None
        if isinstance(answer, SimjuryError):
            self._stop()
            raise answer
        return answer

    def _stop(self) -> int:
        """Return the runner's exit code, once all its processes and its folder are gone."""
        process = self._process
        self._process = None
        code = -signal.SIGKILL.value
        if process:
            with self._requests, self._lifeline, self._log:
                with suppress(OSError):
                    self._lifeline.send(None)
                try:
                    code = self._lifeline.recv()
                except (EOFError, OSError):  # the guardian itself was killed
                    with suppress(OSError):
                        os.killpg(process.pid, signal.SIGKILL)
                process.wait()
                self._said = self._tail()
        return code

    def _tail(self) -> str:
        start = max(0, os.fstat(self._log.fileno()).st_size - _LOG_SEARCHED)
        return os.pread(self._log.fileno(), _LOG_SEARCHED, start).decode(errors="replace")

    def _require_the_same_solver(self) -> None:
        wanted = self._frozen.solver
        if wanted and self._solver != wanted:
            self._stop()
            raise SimjuryError(
                f"the solver on {socket.gethostname()} is {self._solver.version!r}, but the run began with "
                f"{wanted.version!r}; install the same one on every node, and resume"
            )


def _from_outside(number: int) -> bool:
    return number in (signal.SIGKILL, *STOP_SIGNALS)


def _describe_exit(code: int) -> str:
    if code >= 0:
        return f"crashed with exit code {code}"
    return f"{'was killed by' if _from_outside(-code) else 'crashed with'} signal {-code} ({signal.strsignal(-code)})"
