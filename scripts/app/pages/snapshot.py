"""One commit of a store, as plain values. No other part of the report reads the store."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from simjury.engine.models.model import Model
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Input, Output
from simjury.engine.store.models import read_stored_model
from simjury.engine.store.table import Origin, RowStatus
from simjury.engine.study.checkpoint import Checkpoint
from simjury.engine.study.names import IMPORTED, SIMULATIONS
from simjury.engine.study.physics import StoredConfig
from simjury.engine.study.record import Record
from simjury.engine.study.status import State, Status, read_status
from simjury.engine.study.store import StudyStore


@dataclass(frozen=True, eq=False)
class ScalarTable:
    """A table's scalar columns. A row's id is its position. A table that does not exist yet has no columns."""

    columns: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name] if self.columns else np.empty(0)

    def having(self, *statuses: RowStatus) -> np.ndarray:
        """The rows that have one of these statuses."""
        return np.flatnonzero(np.isin(self["status"], statuses))

    def matrix(self, names: Iterable[str], rows: np.ndarray) -> np.ndarray:
        return np.column_stack([self[name][rows] for name in names])


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`config`, `checkpoint`, `simulations` and `imported` are those of the config's own problem, if it has one."""

    commit: int
    status: Status
    record: Record | None  # a store has none before its first proposals
    tables: Mapping[str, ScalarTable]  # the simulations of each level
    imported: ScalarTable
    delivered: Model | None

    @property
    def simulations(self) -> ScalarTable:
        return self.tables.get("", ScalarTable())

    @property
    def model(self) -> Surrogate | None:
        """The delivered model, if it is a forward surrogate."""
        return self.delivered if isinstance(self.delivered, Surrogate) else None

    @property
    def config(self) -> StoredConfig | None:
        level = self.record.levels.get("") if self.record else None
        return level.config if level else None

    @property
    def checkpoint(self) -> Checkpoint:
        level = self.record.levels.get("") if self.record else None
        return level.checkpoint if level else Checkpoint()

    @property
    def inputs(self) -> Mapping[str, Input]:
        return self.config.inputs if self.config else {}

    @property
    def outputs(self) -> dict[str, Output]:
        """The outputs, with the floors that the model's claim was made under, should the config's have changed."""
        outputs = dict(self.config.outputs) if self.config else {}
        if self.model:
            outputs |= self.model.outputs
        return outputs

    @property
    def trained(self) -> np.ndarray:
        """The rows of `simulations` that the model learnt from."""
        ok = self.simulations.having(RowStatus.OK)
        seen = self.checkpoint.trained.mask(len(self.simulations["status"]))
        return ok[seen[ok] & (self.simulations["origin"][ok] != Origin.PROBE)]


def take_snapshot(root: Path) -> Snapshot:
    store, model = _store_and_model(root)
    status = replace(store.record.status, kind=store.record.kind) if store.record else Status()
    if status.state == State.RUNNING and read_status(root).state == State.INTERRUPTED:
        status = replace(status, state=State.INTERRUPTED)
    if isinstance(model, Surrogate):
        model = replace(model, state=status.state.value, tolerance=status.tolerance)
    levels = {name: store.read_tables(name, arrays=False) for name in store.level_names}
    simulations = {name: ScalarTable(tables.get(SIMULATIONS, {})) for name, tables in levels.items()}
    imported = ScalarTable(levels.get("", {}).get(IMPORTED, {}))
    return Snapshot(store.marker.commit, status, store.record, simulations, imported, model)


def _store_and_model(root: Path) -> tuple[StudyStore, Model | None]:
    """A commit and its model. A model's file goes when the next is delivered, and then both are read again."""
    while True:
        store = StudyStore.existing(root)
        name = store.record.kind.delivered_model if store.record else ""
        if name not in store.marker.models:
            return store, None
        model = read_stored_model(root, store.marker, name)
        if StudyStore(root).marker.models.get(name) == store.marker.models[name]:
            return store, model
