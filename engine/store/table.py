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
    PENDING = "pending"
    OK = "ok"
    FAILED = "failed"
    TIMEOUT = "timeout"
    REJECTED = "rejected"  # imported, and found not to match the solver


class Origin(StrEnum):
    DESIGN = "design"  # simulated at a space-filling point
    QUERY = "query"  # simulated where the committee was likely to be wrong
    SPOT_CHECK = "spot-check"  # simulated at an imported point
    IMPORTED = "imported"  # simulated elsewhere
    MEASURED = "measured"  # not simulated at all


class Table:
    """Rows are added as proposals and then settled. A result's numbers never change."""

    def __init__(self, inputs: Mapping[str, Input], outputs: Mapping[str, Output], solver_version: str = "") -> None:
        self.inputs = inputs
        self.outputs = outputs
        self.solver_version = solver_version
        # What a pending row holds in the columns that its result will fill.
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
        self.changed: set[int] = set()  # rows whose results a writer has yet to store
        self.failed = 0

    def __len__(self) -> int:
        return len(self.columns["row"])

    @property
    def settled(self) -> int:
        return len(self) - len(self.pending)

    def propose(self, points: np.ndarray, round: int, origins: Sequence[Origin]) -> range:
        rows = range(len(self), len(self) + len(points))
        for name, values in self._new_rows(points, round, origins, rows.start).items():
            self.columns[name] = np.concatenate([self.columns[name], values])
        self.pending.update(rows)
        return rows

    def settle(self, row: int, result: Result) -> None:
        if row not in self.pending:
            raise ValueError(f"row {row} is not waiting for a result")
        status = RowStatus.TIMEOUT if result.timed_out else RowStatus.FAILED if result.failure else RowStatus.OK
        cells = {
            **result.outputs,
            "status": status.value,
            "seconds": result.seconds,
            "started": result.started,
            "worker": result.worker,
            "failure": result.failure.encode(errors="replace").decode(),  # a file name may hold lone surrogates
            "log": result.log.encode(errors="replace").decode(),
        }
        for name, value in cells.items():
            self.columns[name][row] = value
        self.pending.remove(row)
        self.changed.add(row)
        self.failed += bool(result.failure)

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
        """Those that ran out of a shorter time than `limit`. Returns their rows."""
        hurried = (self.columns["status"] == RowStatus.TIMEOUT) & (self.columns["seconds"] < (limit or np.inf))
        rows = np.flatnonzero(hurried).tolist()
        self.reopen(rows)
        return rows

    def reject(self, rows: range) -> None:
        self.failed += int(self.ok[rows].sum())
        self.columns["status"][rows] = RowStatus.REJECTED.value
        self.changed.update(rows)

    def restore(self, columns: Mapping[str, np.ndarray]) -> None:
        self.columns = {name: np.array(columns[name], held.dtype) for name, held in self.columns.items()}
        self.pending = set(np.flatnonzero(self.columns["status"] == RowStatus.PENDING).tolist())
        self.failed = self.settled - int(self.ok.sum())

    @property
    def ok(self) -> np.ndarray:
        return np.asarray(self.columns["status"] == RowStatus.OK)

    def matrix(self, names: Iterable[str]) -> np.ndarray:
        """Scalar columns side by side."""
        return np.column_stack([self.columns[name] for name in names])

    def point(self, row: int) -> dict[str, float]:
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
