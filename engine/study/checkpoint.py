"""What a campaign must remember beside its tables and models, in order to resume exactly."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from simjury.engine.store.table import Origin

PlannedPoints = tuple[tuple[Origin, list[float]], ...]  # points that may become rows, in the order to propose them


@dataclass(frozen=True)
class RowSet:
    """The rows of a table below `stop`, other than those that are `missed`."""

    stop: int = 0
    missed: tuple[int, ...] = ()

    @property
    def count(self) -> int:
        return self.stop - len(self.missed)

    def mask(self, length: int) -> np.ndarray:
        """For each row of a table of this length, whether it is in the set."""
        chosen = np.arange(length) < self.stop
        chosen[list(self.missed)] = False
        return chosen

    def without(self, rows: list[int]) -> "RowSet":
        missed = {*self.missed, *(row for row in rows if row < self.stop)}
        return RowSet(self.stop, tuple(sorted(missed)))


@dataclass(frozen=True)
class Round:
    """One line of a campaign's history: a model that got a claim."""

    number: int
    trained_on: int
    members: int
    checks: int
    observed_error: float
    claimed_error: float
    fully_checked: bool
    given_up: float | None = None  # the tolerance, if the solver's noise puts it out of reach


@dataclass(frozen=True)
class Trial:
    """How a model fared on the rows that followed it."""

    round: int
    rows: int  # that it was trained on
    claim: float  # that it would have got with all its checks
    scores: list[list[float]]  # of each kind of member in each output, as `score_kinds` gives them


@dataclass(frozen=True)
class Candidate:
    """A trained model that has no claim yet."""

    round: int
    seen: RowSet  # the rows that it was trained on
    disagreement: tuple[float, ...]  # its committee's greatest, for each output

    @property
    def name(self) -> str:
        """Its name among the campaign's models."""
        return f"candidate{self.round}"


@dataclass(slots=True)
class Checkpoint:
    """The names of the fields are keys of the store's format."""

    round: int = 0  # the number of the latest model
    horizon: int = 0  # how many results the next model waits for
    due: RowSet | None = None  # the rows to train the next model on, once they are in
    latest: Candidate | None = None  # the newest model, until the rows up to the horizon have tested it
    earlier: Candidate | None = None  # one that was not good enough, but gets its claim when its own points are in
    reserve: PlannedPoints = ()  # the latest model's points that have not been proposed
    closing: bool = False  # nothing more is trained until the latest model is fully checked
    history: tuple[Round, ...] = ()  # the last is that of the delivered model
    trained: RowSet = RowSet()  # the rows that the delivered model was trained on
    checked: tuple[int, ...] = ()  # the rows that its claim rests on
    outdated: bool = False  # rows that it took for failures have been run again
    verified: int = 0  # the imported rows below this have passed their spot checks, or have been rejected
    spot_checks: tuple[tuple[int, int], ...] = ()  # a simulation's row, and the imported row that it repeats
    trials: tuple[Trial, ...] = ()  # of the last few models

    def to_json(self) -> Any:
        return _SCHEMA.dump_python(self, mode="json")

    @staticmethod
    def from_json(stored: Any) -> "Checkpoint":
        return _SCHEMA.validate_python(stored)


_SCHEMA = TypeAdapter(Checkpoint)
