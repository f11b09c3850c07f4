"""What the engine asks of a simulation, and how it finds one by name."""

import hashlib
import importlib.util
import inspect
import sys
import time
import traceback
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.variables import Output


@dataclass(frozen=True)
class Solver:
    """What a store and a model record about a problem."""

    version: str = ""  # changes whenever results would
    fixed: Mapping[str, float] = field(default_factory=dict)  # what could be an input, but is held constant


class Problem(Protocol):
    """A class under the entry point group `simjury.problems`, built as `Class(settings, inputs, outputs)`.

    It gets the rest of the `[problem]` table and the config's names, and raises `SimjuryError` if they do not suit.
    """

    solver: Solver

    def check(self, point: Mapping[str, float]) -> None:
        """Raise `SimjuryError` for a point that is not physically valid. It must be quick."""

    def simulate(self, point: Mapping[str, float]) -> Mapping[str, Any]: ...


@dataclass(frozen=True)
class ProblemSpec:
    """The `[problem]` table. It can be sent to another process, which a problem itself cannot."""

    name: str | None = None
    python: str | None = None  # "file.py:function"
    settings: Mapping[str, Any] = field(default_factory=dict)

    def load(self, inputs: Collection[str], outputs: Collection[str]) -> Problem:
        if self.python is not None:
            return PythonProblem(self.python, inputs)
        known = entry_points(group="simjury.problems")
        if self.name is None or self.name not in known.names:
            raise SimjuryError(f"problem.name: no problem '{self.name}'; {suggest(str(self.name), known.names)}")
        problem: Problem = known[self.name].load()(self.settings, inputs, outputs)
        return problem


class PythonProblem:
    """A user's `simulate(**inputs) -> {"y": ...}`. Its folder joins the import path, as a script's does."""

    def __init__(self, target: str, inputs: Collection[str]) -> None:
        file, _, name = target.rpartition(":")
        path = Path(file)
        spec = importlib.util.spec_from_file_location(f"simjury_problem_{path.stem}", path)
        if not path.is_file() or spec is None:
            raise SimjuryError(f"problem.python: no Python file {path}; the path is relative to the config")
        source = path.read_bytes()
        self.solver = Solver(f"{path.name} {hashlib.sha256(source).hexdigest()[:16]}")
        if str(path.parent) not in sys.path:
            sys.path.insert(0, str(path.parent))
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        try:
            # Compiled here, not from a cache, so that what runs is what was hashed.
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            raise SimjuryError(f"problem.python: {path} cannot be imported: {_describe(error)}") from error
        if not callable(function := getattr(module, name, None)):
            functions = [key for key, value in vars(module).items() if inspect.isfunction(value)]
            raise SimjuryError(f"problem.python: {path} has no function '{name}'; {suggest(name, functions)}")
        try:
            inspect.signature(function).bind(**dict.fromkeys(inputs))
        except TypeError as error:
            raise SimjuryError(f"problem.python: {name}() does not take {', '.join(inputs)}: {error}") from error
        self._function = function

    def check(self, point: Mapping[str, float]) -> None:
        """Any point is worth a try."""

    def simulate(self, point: Mapping[str, float]) -> Mapping[str, Any]:
        outputs: Mapping[str, Any] = self._function(**point)
        return outputs


@dataclass(frozen=True)
class Result:
    """What one simulation gave: every declared output, or the cause of its failure."""

    outputs: Mapping[str, Any]
    seconds: float = 0.0
    failure: str = ""


def run_simulation(problem: Problem, point: Mapping[str, float], outputs: Mapping[str, Output]) -> Result:
    """A failure of the solver is a result. Only a `SimjuryError`, which no other point would escape, is raised."""
    start = time.perf_counter()
    try:
        returned = problem.simulate(point)
    except SimjuryError:
        raise
    except (Exception, SystemExit) as error:
        return Result({}, time.perf_counter() - start, _describe(error))
    seconds = time.perf_counter() - start
    if not isinstance(returned, Mapping):
        return Result({}, seconds, f"the solver returned {type(returned).__name__}, not a dict of outputs")
    values = {}
    for name, output in outputs.items():
        if name not in returned:
            return Result({}, seconds, f"the solver returned no '{name}', only {list(returned)!s:.200}")
        try:
            value = np.asarray(returned[name]).astype(float, casting="same_kind")
            values[name] = value.reshape(output.shape) if value.size == 1 else value
            if values[name].shape != output.shape:
                raise ValueError
        except (TypeError, ValueError):
            expected = f"real numbers of shape {list(output.shape)}" if output.shape else "one real number"
            return Result({}, seconds, f"'{name}' must be {expected}, not {returned[name]!r:.80}")
        if not np.isfinite(values[name]).all():
            return Result({}, seconds, f"'{name}' is not finite")
    return Result(values, seconds)


def _describe(error: BaseException) -> str:
    """One line: the exception, and the line that raised it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = "" if frame.filename == __file__ else f" ({Path(frame.filename).name}, line {frame.lineno})"
    return f"{type(error).__name__}: {' '.join(str(error).split()):.500}{place}"
