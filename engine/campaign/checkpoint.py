"""With its tables and models, all of a campaign's state."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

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
class Checkpoint:
    round: int = 0  # the number of the latest model
    horizon: int = 0  # how many results the next model waits for
    due: Rows | None = None  # what it trains on, once they are in
    # Of the latest model, the candidate:
    seen: Rows = Rows()
    disagreement: tuple[float, ...] = ()  # its greatest, for each output
    reserve: tuple[tuple[Origin, list[float]], ...] = ()  # its points that have not been proposed
    closing: bool = False  # nothing more is trained until it is fully checked
    # Of the delivered model:
    history: tuple[Round, ...] = ()
    trained: Rows = Rows()
    checked: tuple[int, ...] = ()
    outdated: bool = False  # rows that it took for failures have been run again
    # Of imported results:
    verified: int = 0  # the rows below this have passed their spot checks, or been rejected
    spot_checks: tuple[tuple[int, int], ...] = ()  # a simulation's row, and the imported row that it repeats

    def to_json(self) -> dict[str, Any]:
        rows = {name: vars(value) for name, value in vars(self).items() if isinstance(value, Rows)}
        return vars(self) | rows | {"history": [vars(entry) for entry in self.history]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Checkpoint":
        rows = {name: Rows(v["stop"], tuple(v["missed"])) for name, v in stored.items() if isinstance(v, dict)}
        sequences: dict[str, Any] = {
            "disagreement": tuple(stored["disagreement"]),
            "reserve": tuple((Origin(origin), point) for origin, point in stored["reserve"]),
            "history": tuple(Round(**fields) for fields in stored["history"]),
            "checked": tuple(stored["checked"]),
            "spot_checks": tuple(map(tuple, stored["spot_checks"])),
        }
        return cls(**{**stored, **rows, **sequences})
