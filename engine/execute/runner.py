"""The process in which a problem lives. It answers a `Sandbox`, and prints into that sandbox's log."""

import faulthandler
import os
import subprocess
import time
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from simjury.engine.errors import SimjuryError, SolverFailure, describe_exception
from simjury.engine.execute.folders import RunFolders
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.execute.outputs import read_outputs
from simjury.engine.obstacles import DISK_FULL, is_full
from simjury.engine.problem import Point, Problem, Result, Solver
from simjury.engine.space.variables import Output

_OWN_FRAMES = 2  # at the top of a traceback: `run_simulation`, and the method of the problem's class
_CAPTURED_OUTPUT = 1000  # characters that are kept of each stream of a failed subprocess
_VERSION_SECONDS = 300
_LONGEST_VERSION = 500  # characters


def serve(requests: Connection, folder: Path) -> None:
    """Answer each request, which names a method of `Runner`, with its value or a `SimjuryError`."""
    faulthandler.enable()
    runner = Runner(folder)
    with suppress(EOFError, ConnectionError):
        while True:
            method, *arguments = requests.recv()
            try:
                answer = getattr(runner, method)(*arguments)
            except (SimjuryError, OSError) as error:
                answer = SimjuryError(runner.relative(str(error)))
            requests.send(answer)


class Runner:
    """Holds one problem, and keeps its files in the temporary `folder`. The first request must be `load`."""

    _problem: Problem
    _outputs: Mapping[str, Output]

    def __init__(self, folder: Path) -> None:
        self._root = folder
        self._folders: RunFolders | None = None

    def load(self, frozen: FrozenProblem) -> Solver:
        """Unpack the problem's files, and build the problem among them."""
        self._folders = RunFolders(self._root, frozen.files)
        os.chdir(self._folders.home)
        problem_class = frozen.spec.find()
        self._problem = problem_class(frozen.spec.settings, frozen.inputs, frozen.outputs)
        self._outputs = frozen.outputs
        if getattr(self._problem, "shares_files", False):
            self._folders.share_files()
        version = frozen.spec.run.version
        if not version:
            return self._problem.solver
        if not isinstance(version, str):
            version = _ask_for_version(version)
        return replace(self._problem.solver, version=version)

    def first_invalid(self, points: Iterable[Point]) -> tuple[int, str] | None:
        """The index of the first point that the problem refuses, and why."""
        for index, point in enumerate(points):
            try:
                self._problem.check(point)
            except SimjuryError as error:
                return index, str(error)
        return None

    def prepare(self) -> None:
        """Do the problem's slow set-up, if it has any."""
        if hasattr(self._problem, "prepare"):
            self._problem.prepare()

    def simulate(self, point: Point) -> Result:
        """Simulate one point in a clean folder."""
        assert self._folders, "`load` comes first"
        try:
            self._folders.enter()
        except OSError as error:
            return Result({}, failure=f"cannot set up a folder in {self._root.parent}: {error.strerror}")
        result = run_simulation(self._problem, point, self._outputs)
        if result.failure:
            failure = self.relative(result.failure)
            if is_full(self._root):  # a solver that ran out of space may have had none left to say so
                failure += f" ({DISK_FULL})"
            result = replace(result, failure=failure, log=self.relative(result.log))
        self._folders.clean_up()
        return result

    def vtu(self) -> bytes:
        """The fields of the last simulation, as a file."""
        content: bytes = self._problem.vtu()  # type: ignore[attr-defined]
        return content

    def relative(self, text: str) -> str:
        """A message without the temporary folders in its paths."""
        if self._folders is None:
            return text.replace(f"{self._root}/", "")
        return self._folders.relative(text)


def run_simulation(problem: Problem, point: Point, outputs: Mapping[str, Output]) -> Result:
    """Simulate here. A failure is a result: only a `SimjuryError`, which no point would escape, is raised."""
    start = time.perf_counter()
    try:
        values = read_outputs(problem.simulate(point), outputs)
    except SimjuryError:
        raise
    except SolverFailure as error:
        return Result({}, time.perf_counter() - start, str(error), error.log, signal=error.signal)
    except (Exception, SystemExit) as error:
        cause = describe_exception(error)
        log = _log_of(error)
        signal = max(0, -error.returncode) if isinstance(error, subprocess.CalledProcessError) else 0
        return Result({}, time.perf_counter() - start, cause, log, signal=signal)
    return Result(values, time.perf_counter() - start)


def _log_of(error: BaseException) -> str:
    """The user's part of an exception's traceback, and then what a subprocess that raised it had printed."""
    trace = traceback.TracebackException.from_exception(error)
    del trace.stack[: min(_OWN_FRAMES, len(trace.stack) - 1)]
    log = "".join(trace.format())
    if isinstance(error, subprocess.CalledProcessError):
        for output in (error.stdout, error.stderr):
            if output:
                log += os.fsdecode(output[-_CAPTURED_OUTPUT:])
    return log


def _ask_for_version(command: Iterable[str]) -> str:
    """What `command` prints. Its exit code is ignored: CalculiX, for one, prints its version and then fails."""
    try:
        done = subprocess.run(list(command), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=_VERSION_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SimjuryError(f"problem.version: {error}") from error
    if not done.stdout.strip():
        raise SimjuryError("problem.version: the command printed nothing")
    return " ".join(done.stdout.decode(errors="replace").split())[:_LONGEST_VERSION]
