"""Run a problem in a child process, so that a crash or a hang is a result like any other."""

import os
import socket
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

from simjury.engine.errors import SimjuryError, last_words
from simjury.engine.execute.causes import describe_exit, find_obstacle, is_from_outside
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.execute.process import RunnerEnded, RunnerProcess
from simjury.engine.problem import Point, Result, Solver

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS", "PJRT_NPROC")
_STORED_LOG = 2000  # characters, from the end
_MOST_KILLS = 3  # so many at one point are the solver's own doing, or it needs too much memory

# Seconds to wait for a licence or for disk space. The pause doubles after each try.
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60.0

# In a shutdown the solver may notice first, and exit as if it had failed. Its runner's turn then comes soon, so a
# failure is believed only after this share of the time that it took, or after so many seconds at most.
_GRACE_SHARE = 0.2
_LONGEST_GRACE = 0.5


def thread_limits(cores: int) -> dict[str, str]:
    """The environment variables that hold numerical libraries to so many threads."""
    return dict.fromkeys(_THREAD_VARIABLES, str(cores))


class Sandbox:
    """Runs one simulation at a time. Its process starts when it is needed, and anew after a crash or a timeout.

    Args:
        frozen: The problem, with its files.
        environment: Variables to add to those of this process. The solver sees no GPU, and none of Ray's variables.

    Example:
        >>> with Sandbox(load_config("config.toml").freeze()) as sandbox:
        ...     result = sandbox.simulate({"x1": 0.5, "x2": 2.0})
        >>> result.failure or result.outputs
    """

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
        self._process: RunnerProcess | None = None  # the latest, which may have stopped
        self._solver = Solver()
        self._is_prepared = False
        self._is_cancelled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the solver's processes and remove their folders."""
        if self._process:
            self._process.stop()

    def cancel(self) -> None:
        """From another thread: kill the solver, and make the call that waits for it raise."""
        self._is_cancelled = True
        if self._process:
            self._process.kill()

    def start(self, prepare: bool = False) -> Solver:
        """Load the problem, unless it is loaded, and with `prepare` do its slow set-up too.

        Raises:
            SimjuryError: The problem cannot be loaded, or its solver is not the one that the run began with.
        """
        self._ready_process(prepare)
        return self._solver

    def first_invalid(self, points: Sequence[Point]) -> tuple[int, str] | None:
        """The index of the first point that is not physically valid, and why."""
        process = self._ready_process(prepare=False)
        try:
            found: tuple[int, str] | None = process.call("first_invalid", points)
        except RunnerEnded as ended:
            raise SimjuryError(f"checking the inputs' ranges {_describe(ended)}") from None
        return found

    def simulate(self, point: Point) -> Result:
        """Simulate one point. A run that was killed from outside, or lacked a licence or disk space, is tried again."""
        result = self._attempt_with_retries(point)
        return replace(result, log=result.log[-_STORED_LOG:]) if result.log else result

    def vtu(self) -> bytes:
        """The fields of the simulation that has just succeeded, if the problem has `vtu`."""
        assert self._process, "`simulate` comes first"
        try:
            content: bytes = self._process.call("vtu")
        except RunnerEnded as ended:
            raise SimjuryError(f"writing the VTU file {_describe(ended)}") from None
        return content

    def _ready_process(self, prepare: bool) -> RunnerProcess:
        """A process that has loaded the problem. One that is killed from outside meanwhile is replaced."""
        kills = 0
        while True:
            try:
                process = self._process if self._process and self._process.is_running else self._load()
                if prepare and not self._is_prepared:
                    process.call("prepare")
                    self._is_prepared = True
                return process
            except RunnerEnded as ended:
                kills += 1
                if kills == _MOST_KILLS or not is_from_outside(-(ended.code or 0)):
                    raise SimjuryError(f"loading the problem {_describe(ended)}") from None

    def _load(self) -> RunnerProcess:
        """Start a new process, and have it load the problem."""
        if self._is_cancelled:
            raise SimjuryError("the simulation was cancelled")
        process = RunnerProcess(self._environment)
        self._process = process
        self._is_prepared = False
        if self._is_cancelled:  # by another thread, while the process was starting
            process.kill()
        self._solver = process.call("load", self._frozen)
        wanted = self._frozen.solver
        if wanted and self._solver != wanted:
            process.stop()
            raise SimjuryError(
                f"the solver on {socket.gethostname()} is {self._solver.version!r}, but the run began with "
                f"{wanted.version!r}; install the same one on every node, and resume"
            )
        return process

    def _attempt_with_retries(self, point: Point) -> Result:
        kills = 0
        retries = 0
        pause = _FIRST_PAUSE
        while True:
            process = self._ready_process(prepare=True)
            result = self._attempt(process, point)
            if not result.failure:
                return result

            if is_from_outside(result.signal):
                kills += 1
                if kills == _MOST_KILLS:
                    return replace(result, failure=f"{result.failure}, {kills} times (out of memory?)")
                continue

            obstacle = find_obstacle(result, self._run.retry_on)
            if not obstacle:
                return result
            if retries == self._run.retries:
                raise SimjuryError(
                    f"the solver could not run in {retries + 1} tries on {socket.gethostname()}: {obstacle!r}; put "
                    "that right and resume, or change problem.retry_on if this is a failure of the point itself"
                )
            if process.is_running:
                process.pause(pause)  # unlike a sleep, this ends on `cancel`
            retries += 1
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _attempt(self, process: RunnerProcess, point: Point) -> Result:
        """Simulate once. The death of the process, or the end of its time, is a failure like those that it reports."""
        process.clear_log()
        started = time.time()
        clock = time.perf_counter()
        try:
            result: Result = process.call("simulate", point, timeout=self._run.timeout)
            if not result.failure:
                return replace(result, started=started)
            process.require_alive_for(min(_LONGEST_GRACE, _GRACE_SHARE * result.seconds))
            return replace(result, log=process.read_log() + result.log, started=started)
        except RunnerEnded as ended:
            if ended.code is None:
                timeout = self._run.timeout or 0.0
                return Result({}, timeout, f"timed out after {timeout:g} s", ended.log, timed_out=True, started=started)
            failure = f"the solver's process {describe_exit(ended.code)}"
            seconds = time.perf_counter() - clock
            return Result({}, seconds, failure, ended.log, signal=max(0, -ended.code), started=started)


def _describe(ended: RunnerEnded) -> str:
    """How a call that had no timeout ended, and the last that the process printed."""
    return f"{describe_exit(ended.code or 0)}: {last_words(ended.log)}"
