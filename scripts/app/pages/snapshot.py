"""One commit of a store, as plain values. No other part of the report reads the store."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from simjury.engine.campaign.status import DELIVERED, TABLE, State, Status, read_status
from simjury.engine.store.marker import Marker, read_marker
from simjury.engine.store.models import read_model
from simjury.engine.store.reader import read_table
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.variables import Input, Output

_IMPORTED = "imported"


@dataclass(frozen=True, eq=False)
class Rows:
    """A table's columns. A row's id is its position. A table that does not exist yet has no columns."""

    columns: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name] if self.columns else np.empty(0)

    def having(self, *statuses: str) -> np.ndarray:
        return np.flatnonzero(np.isin(self["status"], statuses))

    def matrix(self, names: Iterable[str], rows: np.ndarray) -> np.ndarray:
        return np.column_stack([self[name][rows] for name in names])


@dataclass(frozen=True, eq=False)
class Snapshot:
    commit: int
    status: Status
    record: Mapping[str, Any]  # the marker's; empty before the first proposals
    solver_version: str
    simulations: Rows
    imported: Rows
    model: Surrogate | None

    @property
    def inputs(self) -> dict[str, Input]:
        return {name: Input(**fields) for name, fields in self.config.get("inputs", {}).items()}

    @property
    def outputs(self) -> dict[str, Output]:
        """With the floors that the model's claim was made under, should the config's have changed since."""
        listed = self.config.get("outputs", {})
        outputs = {name: Output(v["floor"], v["unit"], tuple(v["shape"])) for name, v in listed.items()}
        return outputs | dict(self.model.outputs if self.model else {})

    @property
    def config(self) -> Mapping[str, Any]:
        return self.record.get("config", {})

    @property
    def history(self) -> list[Mapping[str, Any]]:
        return self.record["checkpoint"]["history"] if self.record else []

    @property
    def checked(self) -> np.ndarray:
        """The rows behind the model's claim."""
        return np.array(self.record["checkpoint"]["checked"], int)

    @property
    def trained(self) -> np.ndarray:
        trained, ok = self.record["checkpoint"]["trained"], self.simulations.having("ok")
        return np.setdiff1d(ok[ok < trained["stop"]], trained["missed"])


def take_snapshot(root: Path) -> Snapshot:
    marker, model = _marker_and_model(root)
    status = Status(**marker.record.get("status", {}))
    state = State(status.state)
    if state == State.RUNNING and read_status(root).state == State.INTERRUPTED:
        state = State.INTERRUPTED
    return Snapshot(
        marker.commit,
        replace(status, state=state),
        marker.record,
        marker.tables[TABLE].solver_version if TABLE in marker.tables else "",
        _read_rows(root, marker, TABLE),
        _read_rows(root, marker, _IMPORTED),
        model and replace(model, state=state.value, tolerance=status.tolerance),
    )


def _marker_and_model(root: Path) -> tuple[Marker, Surrogate | None]:
    """Committed rows never change, but a model's file goes when the next is delivered. Then both are read again."""
    while True:
        marker = read_marker(root)
        if DELIVERED not in marker.models:
            return marker, None
        model = read_model(root, marker, DELIVERED)
        if read_marker(root).models.get(DELIVERED) == marker.models[DELIVERED]:
            return marker, model


def _read_rows(root: Path, marker: Marker, table: str) -> Rows:
    columns = read_table(root, marker, table) if table in marker.tables else {}
    return Rows({name: column.values for name, column in columns.items() if column.values.ndim == 1})
