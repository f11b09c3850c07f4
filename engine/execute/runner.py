"""The process in which a problem lives. It answers a `Sandbox`, and prints into that sandbox's log."""

import faulthandler
import os
import shutil
import subprocess
import time
import traceback
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from simjury.engine.errors import SimjuryError, SolverFailure, describe_exception
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.execute.originals import Originals
from simjury.engine.execute.outputs import read_outputs
from simjury.engine.obstacles import DISK_FULL, is_full
from simjury.engine.problem import Point, Problem, Result, Solver
from simjury.engine.space.variables import Output


def serve(requests: Connection, folder: Path) -> None:
    """Each request names a method of `Runner`. The answer is its value, or a `SimjuryError`."""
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
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._attempts = 0
        self._homes = [folder]
        self._links: dict[str, Any] | None = None

    def load(self, frozen: FrozenProblem) -> Solver:
        self._frozen = frozen
        self._home = frozen.files.unpack(self._folder / "frozen")
        self._homes = [self._home]
        os.chdir(self._home)
        self._problem = frozen.spec.find()(frozen.spec.settings, frozen.inputs, frozen.outputs)
        self._shares_files = getattr(self._problem, "shares_files", False)
        self._originals = Originals(self._home, frozen.files.contents if self._shares_files else {})
        version = frozen.spec.run.version
        if version:
            return replace(self._problem.solver, version=version if isinstance(version, str) else _ask(version))
        return self._problem.solver

    def first_invalid(self, points: Iterable[Point]) -> tuple[int, str] | None:
        for index, point in enumerate(points):
            try:
                self._problem.check(point)
            except SimjuryError as error:
                return index, str(error)
        return None

    def prepare(self) -> None:
        getattr(self._problem, "prepare", lambda: None)()

    def simulate(self, point: Point) -> Result:
        try:
            scratch = self._enter_a_fresh_folder()
        except OSError as error:
            return Result({}, failure=f"cannot set up a folder in {self._folder.parent}: {error.strerror}")
        result = run_simulation(self._problem, point, self._frozen.outputs)
        if result.failure:
            # A solver that ran out of space may have had none left to say so.
            full = f" ({DISK_FULL})" if is_full(self._folder) else ""
            result = replace(result, failure=self.relative(result.failure) + full, log=self.relative(result.log))
        self._originals.restore()
        # A folder of links that is as it was serves again. Making one costs more than a quick function does.
        if self._links is None or _survey(scratch) != self._links:
            self._links = None
            shutil.rmtree(scratch, ignore_errors=True)
        return result

    def vtu(self) -> bytes:
        content: bytes = self._problem.vtu()  # type: ignore[attr-defined]
        return content

    def _enter_a_fresh_folder(self) -> Path:
        if self._links is None:
            self._attempts += 1
            self._scratch = scratch = self._folder / str(self._attempts)
            if self._shares_files:
                home = self._frozen.files.link(scratch, self._home)
                self._links = _survey(scratch)
            else:
                home = self._frozen.files.unpack(scratch)
            self._homes = [self._home, home]
        os.chdir(self._homes[1])
        return self._scratch

    def relative(self, text: str) -> str:
        """Without the temporary folders, which mean nothing to a user."""
        for home in self._homes:
            text = text.replace(f"{home}/", "")
        return text


def run_simulation(problem: Problem, point: Point, outputs: Mapping[str, Output]) -> Result:
    """A failure of the solver is a result. Only a `SimjuryError`, which no other point would escape, is raised."""
    start = time.perf_counter()
    try:
        return Result(read_outputs(problem.simulate(point), outputs), time.perf_counter() - start)
    except SimjuryError:
        raise
    except SolverFailure as error:
        cause = str(error)
        log = error.log
        signal = error.signal
    except (Exception, SystemExit) as error:
        cause = describe_exception(error)
        signal = 0
        trace = traceback.TracebackException.from_exception(error)
        del trace.stack[: min(2, len(trace.stack) - 1)]  # this function and the problem's class
        log = "".join(trace.format())
        if isinstance(error, subprocess.CalledProcessError):
            said = (os.fsdecode(text[-1000:]) for text in (error.stdout, error.stderr) if text)
            log = "".join([log, *said])
            signal = max(0, -error.returncode)
    return Result({}, time.perf_counter() - start, cause, log, signal=signal)


def _survey(folder: os.PathLike[str]) -> dict[str, Any] | None:
    """A tree of names, with whether each is a link."""
    with suppress(OSError), os.scandir(folder) as entries:
        return {e.name: _survey(e) if e.is_dir(follow_symlinks=False) else e.is_symlink() for e in entries}
    return None


def _ask(command: Iterable[str]) -> str:
    """The exit code is ignored: CalculiX, for one, prints its version and then reports an error."""
    try:
        said = subprocess.run(list(command), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SimjuryError(f"problem.version: {error}") from error
    if not said.strip():
        raise SimjuryError("problem.version: the command printed nothing")
    return " ".join(said.decode(errors="replace").split())[:500]
