"""One commit of a store, as plain values. No other part of the report reads the store."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from simjury.engine.campaign.checkpoint import Checkpoint
from simjury.engine.campaign.status import CAMPAIGN, DELIVERED, IMPORTED, TABLE, State, Status, read_status
from simjury.engine.errors import SimjuryError
from simjury.engine.store.marker import Marker, read_marker
from simjury.engine.store.models import read_model
from simjury.engine.store.reader import read_table
from simjury.engine.store.table import RowStatus
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.variables import Input, Output


@dataclass(frozen=True, eq=False)
class Columns:
    """A table's scalar columns. A row's id is its position. A table that does not exist yet has no columns."""

    columns: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name] if self.columns else np.empty(0)

    def having(self, *statuses: RowStatus) -> np.ndarray:
        return np.flatnonzero(np.isin(self["status"], statuses))

    def matrix(self, names: Iterable[str], rows: np.ndarray) -> np.ndarray:
        return np.column_stack([self[name][rows] for name in names])


@dataclass(frozen=True, eq=False)
class Snapshot:
    commit: int
    status: Status
    record: Mapping[str, Any]  # the marker's; empty before the first proposals
    checkpoint: Checkpoint
    simulations: Columns
    imported: Columns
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
    def trained(self) -> np.ndarray:
        """The simulations that the model learnt from."""
        ok = self.simulations.having(RowStatus.OK)
        return ok[self.checkpoint.trained.mask(len(self.simulations["status"]))[ok]]


def take_snapshot(root: Path) -> Snapshot:
    marker, model = _marker_and_model(root)
    status = Status(**marker.record.get("status", {}))
    if status.kind != CAMPAIGN:
        raise SimjuryError(f"{root} has no report, since it holds an inverse model; `simjury status` gives its errors")
    state = State(status.state)
    if state == State.RUNNING and read_status(root).state == State.INTERRUPTED:
        state = State.INTERRUPTED
    return Snapshot(
        marker.commit,
        replace(status, state=state),
        marker.record,
        Checkpoint.from_json(marker.record["checkpoint"]) if marker.record else Checkpoint(),
        _read_columns(root, marker, TABLE),
        _read_columns(root, marker, IMPORTED),
        model and replace(model, state=state.value, tolerance=status.tolerance),
    )


def _marker_and_model(root: Path) -> tuple[Marker, Surrogate | None]:
    """Results stay in the store, but a model's file goes when the next is delivered. Then both are read again."""
    while True:
        marker = read_marker(root)
        if DELIVERED not in marker.models:
            return marker, None
        model = read_model(root, marker, DELIVERED)
        if read_marker(root).models.get(DELIVERED) == marker.models[DELIVERED]:
            return marker, model


def _read_columns(root: Path, marker: Marker, table: str) -> Columns:
    columns = read_table(root, marker, table, arrays=False) if table in marker.tables else {}
    return Columns({name: column.values for name, column in columns.items()})
