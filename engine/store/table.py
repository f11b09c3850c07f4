"""A table of a campaign, in memory. A row's id is its position, and never changes."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any

import numpy as np

from simjury.engine.problem import Result
from simjury.engine.space.variables import Input, Output

BOOKKEEPING = ("row", "round", "origin", "status", "seconds", "started", "worker", "failure", "log")
NO_WORKER = -1  # of a row that was not simulated here, or not yet


class RowStatus(StrEnum):
    """What became of a row."""

    PENDING = "pending"
    OK = "ok"
    FAILED = "failed"
    TIMEOUT = "timeout"
    REJECTED = "rejected"  # imported, and found not to match the solver


class Origin(StrEnum):
    """Why a row is in its table."""

    DESIGN = "design"  # simulated at a space-filling point
    QUERY = "query"  # simulated where the committee was likely to be wrong
    PROBE = "probe"  # simulated right beside another row, to find the solver's noise
    SPOT_CHECK = "spot-check"  # simulated at an imported point
    IMPORTED = "imported"  # simulated elsewhere
    MEASURED = "measured"  # not simulated at all


class Table:
    """Rows are added as proposals, and then settled with a result. A result's numbers never change.

    Attributes:
        columns: An array for each input, each output and each name in `BOOKKEEPING`.
        blanks: What a pending row holds in the columns that its result will fill.
        pending: The rows that wait for a result.
        changed: The rows whose results a writer has yet to store.
        failed: How many rows are settled, but not good.
    """

    def __init__(self, inputs: Mapping[str, Input], outputs: Mapping[str, Output], solver_version: str = "") -> None:
        self.inputs = inputs
        self.outputs = outputs
        self.solver_version = solver_version
        self.blanks: dict[str, np.ndarray] = {
            **{name: np.full(output.shape, np.nan) for name, output in outputs.items()},
            "status": np.array(RowStatus.PENDING.value, object),
            "seconds": np.array(np.nan),
            "started": np.array(np.nan),
            "worker": np.array(NO_WORKER, np.int64),
            "failure": np.array("", object),
            "log": np.array("", object),
        }
        self.columns = self._new_rows(np.empty((0, len(inputs))), 0, [])
        self.pending: set[int] = set()
        self.changed: set[int] = set()
        self.failed = 0

    def __len__(self) -> int:
        return len(self.columns["row"])

    @property
    def settled(self) -> int:
        """How many rows have a result, good or not."""
        return len(self) - len(self.pending)

    def propose(self, points: np.ndarray, round: int, origins: Sequence[Origin]) -> range:
        """Add a pending row for each point, and return their ids."""
        rows = range(len(self), len(self) + len(points))
        for name, values in self._new_rows(points, round, origins, rows.start).items():
            self.columns[name] = np.concatenate([self.columns[name], values])
        self.pending.update(rows)
        return rows

    def settle(self, row: int, result: Result) -> None:
        """Fill in the result of a pending row."""
        if row not in self.pending:
            raise ValueError(f"row {row} is not waiting for a result")
        cells = {
            **result.outputs,
            "status": _status_of(result).value,
            "seconds": result.seconds,
            "started": result.started,
            "worker": result.worker,
            "failure": _storable(result.failure),
            "log": _storable(result.log),
        }
        for name, value in cells.items():
            self.columns[name][row] = value
        self.pending.remove(row)
        self.changed.add(row)
        if result.failure:
            self.failed += 1

    def borrow(self, row: int, outputs: Mapping[str, Any]) -> None:
        """Settle a row with a result from elsewhere. An output that it lacks stays NaN."""
        self.settle(row, Result(outputs, np.nan, started=np.nan, worker=NO_WORKER))

    def reopen(self, rows: list[int]) -> None:
        """Make failed rows proposals again."""
        for name, blank in self.blanks.items():
            self.columns[name][rows] = blank
        self.pending.update(rows)
        self.failed -= len(rows)

    def reopen_timeouts(self, limit: float | None) -> list[int]:
        """Reopen the rows that timed out in less than `limit` seconds, or all if there is no limit, and return them."""
        timed_out = self.columns["status"] == RowStatus.TIMEOUT
        had_less_time = self.columns["seconds"] < (limit or np.inf)
        rows = np.flatnonzero(timed_out & had_less_time).tolist()
        self.reopen(rows)
        return rows

    def reject(self, rows: range) -> None:
        """Mark imported rows as not matching the solver. They keep their numbers, but are no longer learnt from."""
        self.failed += int(self.ok[rows].sum())
        self.columns["status"][rows] = RowStatus.REJECTED.value
        self.changed.update(rows)

    def restore(self, columns: Mapping[str, np.ndarray]) -> None:
        """Replace all rows with those that were read from a store."""
        self.columns = {name: np.array(columns[name], held.dtype) for name, held in self.columns.items()}
        self.pending = set(np.flatnonzero(self.columns["status"] == RowStatus.PENDING).tolist())
        self.failed = self.settled - int(self.ok.sum())

    @property
    def ok(self) -> np.ndarray:
        """For each row, whether it has a good result."""
        return np.asarray(self.columns["status"] == RowStatus.OK)

    def matrix(self, names: Iterable[str]) -> np.ndarray:
        """The scalar columns `names`, as (rows, columns)."""
        return np.column_stack([self.columns[name] for name in names])

    def point(self, row: int) -> dict[str, float]:
        """A row's inputs, by name."""
        return {name: float(self.columns[name][row]) for name in self.inputs}

    def describe_point(self, row: int) -> str:
        """A row's inputs, for a message."""
        return ", ".join(f"{name} = {value:g}" for name, value in self.point(row).items())

    def _new_rows(
        self, points: np.ndarray, round: int, origins: Sequence[Origin], first: int = 0
    ) -> dict[str, np.ndarray]:
        count = len(points)
        return {
            "row": np.arange(first, first + count, dtype=np.int64),
            **dict(zip(self.inputs, np.asarray(points, float).T, strict=True)),
            **{name: np.repeat(blank[None], count, axis=0) for name, blank in self.blanks.items()},
            "round": np.full(count, round, np.int64),
            "origin": np.array([origin.value for origin in origins], object),
        }


def _status_of(result: Result) -> RowStatus:
    if result.timed_out:
        return RowStatus.TIMEOUT
    return RowStatus.FAILED if result.failure else RowStatus.OK


def _storable(text: str) -> str:
    """The text without lone surrogates, which a file name may hold but UTF-8 cannot."""
    return text.encode(errors="replace").decode()
