"""Keep a campaign in a store, and take it up again."""

import platform
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Self

from simjury.engine.campaign.checkpoint import Checkpoint
from simjury.engine.campaign.identity import FILES, changed_physics, changed_scope, describe, list_changes
from simjury.engine.campaign.imports import Existing
from simjury.engine.campaign.loop import Campaign
from simjury.engine.campaign.settings import Config
from simjury.engine.campaign.status import IMPORTED, TABLE, State, Status
from simjury.engine.errors import SimjuryError
from simjury.engine.solver.setup import Setup
from simjury.engine.store.marker import Marker
from simjury.engine.store.models import read_model
from simjury.engine.store.reader import read_table
from simjury.engine.store.writer import StoreWriter

_LIBRARIES = ("simjury", "numpy", "scipy", "jax", "flax", "optax", "ray", "zarr", "scikit-fem", "gmsh")


class Ledger:
    """A campaign and the writer of its store. A user's error inside the `with` block is recorded as a failure."""

    def __init__(self, root: Path, config: Config, setup: Setup, existing: Iterable[Existing] = ()) -> None:
        self._root, self._config, self._setup, self._existing = root, config, setup, existing

    def __enter__(self) -> Self:
        self._writer = writer = StoreWriter(self._root)
        try:
            self.campaign = restore(self._root, writer.marker, self._config, self._setup, self._existing)
            versions = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
            used = list(writer.marker.record.get("versions", []))
            self._facts = describe(self._config, self._setup) | {"versions": used + [versions] * (versions not in used)}
            if not _is_worth_keeping(writer.marker):
                writer.commit({}, {}, {})
                writer.attach(FILES, self._setup.files.to_bytes())
        except BaseException:
            writer.close()
            raise
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with closing(self._writer):
            if isinstance(error, SimjuryError):
                self.commit(str(error).partition("; its log ends")[0], failed=True)

    def commit(self, message: str = "", failed: bool = False) -> None:
        campaign = self.campaign
        status = campaign.status
        status = replace(status, state=State.FAILED if failed else status.state, message=message)
        record = {**self._facts, "status": asdict(status), "checkpoint": campaign.checkpoint.to_json()}
        tables = {TABLE: campaign.table, IMPORTED: campaign.imports.table}
        self._writer.commit({name: table for name, table in tables.items() if len(table)}, campaign.models, record)


def restore(root: Path, marker: Marker, config: Config, setup: Setup, existing: Iterable[Existing] = ()) -> Campaign:
    """The campaign as last committed, under `config`, and with the `existing` results that it lacks."""
    campaign = Campaign(config, setup.solver)
    if _is_worth_keeping(marker):
        _require_the_same_campaign(root, marker, config, setup)
        for name, table in {TABLE: campaign.table, IMPORTED: campaign.imports.table}.items():
            if name in marker.tables:
                table.restore({key: column.values for key, column in read_table(root, marker, name).items()})
        campaign.checkpoint = Checkpoint.from_json(marker.record["checkpoint"])
        campaign.models = {name: read_model(root, marker, name) for name in marker.models}
        campaign.requeue_timeouts()
    for results in existing:
        campaign.adopt(results)
    return campaign


def _is_worth_keeping(marker: Marker) -> bool:
    """A campaign that got no result, or was stopped for having only failures, starts afresh."""
    last = Status(**marker.record.get("status", {}))
    return last.simulations > (last.failed if last.state == State.FAILED else 0)


def _require_the_same_campaign(root: Path, marker: Marker, config: Config, setup: Setup) -> None:
    wanted = describe(config, setup)
    physics, scope = changed_physics(root, marker.record, wanted, setup.files), changed_scope(marker.record, wanted)
    if physics or scope:
        reuse = f"--import {root} if you know that its results still hold" if physics else f"--reuse {root}"
        raise SimjuryError(
            f"{root} holds a different campaign ({list_changes(physics + scope)}); "
            f"undo that to resume, or give a new --store, and add {reuse}"
        )
