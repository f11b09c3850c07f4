"""The kinds of work that a study asks for, and the interface of whatever carries them out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.models.fit import Fit, FitResult
from simjury.engine.problem import Point, Result


@dataclass(frozen=True)
class Sample:
    """Simulate these points. Their results come back by row, in any order and in any number of parts."""

    points: Mapping[int, Point]


Stage = Sample | Fit
Outcome = Mapping[int, Result] | FitResult


class Executor(Protocol):
    """Runs simulations side by side, and one fit at a time."""

    def use(self, problem: FrozenProblem | None) -> None:
        """Simulate `problem` from now on. With None, only fits follow, and they may take every core."""

    @property
    def workers(self) -> int:
        """How many simulations may run at once, as things stand."""

    @property
    def remark(self) -> str:
        """Why nothing can run just now, or an empty text."""

    @property
    def busy(self) -> bool:
        """Whether any stage has an outcome still to come."""

    def submit(self, stage: Stage) -> None:
        """Queue a stage, and return at once."""

    def collect(self) -> list[Outcome]:
        """The outcomes that have arrived. If there are none after a second or two of waiting, the list is empty."""

    def cancel(self) -> list[Outcome]:
        """Give up all unfinished work, and return the outcomes that were not yet collected."""

    def close(self) -> None:
        """End its workers."""
