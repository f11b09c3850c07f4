"""What the engine asks of a simulation, and how it finds one by name."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import Annotated, Any, Protocol

from annotated_types import Interval

from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.obstacles import LICENCE_ERROR
from simjury.engine.space.variables import Input, Output

Point = Mapping[str, float]


@dataclass(frozen=True)
class Solver:
    """What a store and a model record about a problem."""

    version: str = ""  # changes whenever results would, other than through the problem's files
    fixed: Mapping[str, float] = field(default_factory=dict)  # what could be an input, but is held constant


class Problem(Protocol):
    """A class under the entry point group `simjury.problems`. It lives in a process of its own.

    It is built in a frozen copy of the config's folder, and each simulation runs in a fresh folder with its own
    copies of those files. These further members are optional:

    - `prepare()` does slow set-up before the first simulation's timeout starts.
    - `shares_files = True` asks for links in place of the copies.
    - `vtu()` returns the fields of the last simulation as a file, for `simjury.simulate`.
    - A static `plot(figure, [(label, outputs), ...])` draws the outputs that `plotted` names.
    - `checked_columns` names columns of a table of points that are passed to `check` even if they are no inputs, so
      that they are not silently ignored.
    """

    solver: Solver

    def __init__(self, settings: Mapping[str, Any], inputs: Mapping[str, Input], outputs: Mapping[str, Output]) -> None:
        """`settings` is the rest of the `[problem]` table. Raise `SimjuryError` for what does not suit."""

    @staticmethod
    def files(settings: Mapping[str, Any], folder: Path) -> Iterable[Path]:
        """The user's files that it needs, for a config in `folder`."""

    def check(self, point: Point) -> None:
        """Raise `SimjuryError` for a point that is not physically valid. It must be quick."""

    def simulate(self, point: Point) -> Mapping[str, Any]:
        """An exception is a failure at this point, but a `SimjuryError` stops the campaign."""


@dataclass(frozen=True)
class RunSettings:
    """The keys of `[problem]` that any problem takes."""

    timeout: Annotated[float, Interval(gt=0, le=2_000_000)] | None = None  # seconds for one simulation
    cores: Annotated[int, Interval(gt=0, le=4096)] = 1  # for one simulation
    max_concurrent: Annotated[int, Interval(gt=0, le=100_000)] | None = None  # simulations at once
    retry_on: str = LICENCE_ERROR  # a failure whose message or log matches this is tried again
    retries: Annotated[int, Interval(ge=0)] = 15
    files: tuple[str, ...] = ()  # patterns for files that the problem needs, and does not find for itself
    version: str | tuple[str, ...] = ""  # the solver's, or a command that prints it

    def __post_init__(self) -> None:
        try:
            re.compile(self.retry_on)
        except re.error as error:
            raise ValueError(f"retry_on is not a regular expression: {error}") from error


@dataclass(frozen=True)
class ProblemSpec:
    """The `[problem]` table. It can be sent to another process, which a problem itself cannot."""

    name: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    run: RunSettings = field(default_factory=RunSettings)

    def find(self) -> type[Problem]:
        """Import the class that is registered under `name`."""
        known = entry_points(group="simjury.problems")
        if self.name not in known.names:
            raise SimjuryError(f"problem.name: no problem '{self.name}'; {suggest(self.name, sorted(known.names))}")
        problem_class: type[Problem] = known[self.name].load()
        return problem_class


@dataclass(frozen=True)
class Result:
    """What one simulation gave: every declared output, or the cause of its failure."""

    outputs: Mapping[str, Any]
    seconds: float = 0.0
    failure: str = ""
    log: str = ""  # its tail, if the simulation failed
    timed_out: bool = False
    signal: int = 0  # the one that ended the solver
    started: float = 0.0  # Unix time
    worker: int = 0
