"""With its tables and models, all of a campaign's state."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from simjury.engine.store.table import Origin


@dataclass(frozen=True)
class Rows:
    """The rows below `stop`, other than `missed`."""

    stop: int = 0
    missed: tuple[int, ...] = ()

    @property
    def count(self) -> int:
        return self.stop - len(self.missed)

    def mask(self, length: int) -> np.ndarray:
        chosen = np.arange(length) < self.stop
        chosen[list(self.missed)] = False
        return chosen

    def without(self, rows: list[int]) -> "Rows":
        return Rows(self.stop, tuple(sorted({*self.missed, *(row for row in rows if row < self.stop)})))


@dataclass(frozen=True)
class Round:
    number: int
    trained_on: int
    members: int
    checks: int
    observed_error: float
    claimed_error: float
    fully_checked: bool


@dataclass(frozen=True)
class Candidate:
    """A model that has no claim yet."""

    round: int
    seen: Rows
    disagreement: tuple[float, ...]  # its greatest, for each output

    @property
    def name(self) -> str:
        return f"candidate{self.round}"


@dataclass(frozen=True)
class Checkpoint:
    round: int = 0  # the number of the latest model
    horizon: int = 0  # how many results the next model waits for
    due: Rows | None = None  # what it trains on, once they are in
    latest: Candidate | None = None  # until the next horizon
    earlier: Candidate | None = None  # it was not good enough, but gets its claim when its own points are in
    reserve: tuple[tuple[Origin, list[float]], ...] = ()  # the latest's points that have not been proposed
    closing: bool = False  # nothing more is trained until the latest is fully checked
    # Of the delivered model:
    history: tuple[Round, ...] = ()
    trained: Rows = Rows()
    checked: tuple[int, ...] = ()
    outdated: bool = False  # rows that it took for failures have been run again
    # Of imported results:
    verified: int = 0  # the rows below this have passed their spot checks, or been rejected
    spot_checks: tuple[tuple[int, int], ...] = ()  # a simulation's row, and the imported row that it repeats

    def to_json(self) -> Any:
        return _SCHEMA.dump_python(self, mode="json")

    @staticmethod
    def from_json(stored: Any) -> "Checkpoint":
        return _SCHEMA.validate_python(stored)


_SCHEMA = TypeAdapter(Checkpoint)
