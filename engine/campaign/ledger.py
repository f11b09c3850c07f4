"""Keep a campaign in a store, and take it up again."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from simjury.engine.campaign.checkpoint import Checkpoint
from simjury.engine.campaign.first_runs import LOG_FOLLOWS, only_failures
from simjury.engine.campaign.identity import FILES, changed_physics, changed_scope, describe, list_changes
from simjury.engine.campaign.imports import Existing
from simjury.engine.campaign.settings import Config
from simjury.engine.campaign.shelves import ANALYSIS, FIDELITIES, INVERSE, Shelf, shelves
from simjury.engine.campaign.status import IMPORTED, TABLE, State, Status
from simjury.engine.errors import SimjuryError
from simjury.engine.fidelity.ladder import Ladder, Level
from simjury.engine.solver.setup import Setup
from simjury.engine.store.marker import Marker
from simjury.engine.store.models import read_if_sound
from simjury.engine.store.reader import read_table
from simjury.engine.store.table import Table
from simjury.engine.store.writer import StoreWriter

_LIBRARIES = ("simjury", "numpy", "scipy", "jax", "flax", "optax", "ray", "zarr", "scikit-fem", "gmsh")
_ONLY_FAILURES = "only_failures"  # the key that says that a level was stopped for its first failures


class Ledger:
    """A campaign and the writer of its store. A user's error inside the `with` block is recorded as a failure."""

    def __init__(
        self, root: Path, config: Config, setup: Setup, existing: Iterable[Existing] = (), cheaper: Sequence[Setup] = ()
    ) -> None:
        self._root, self._existing, self.ladder = root, existing, Ladder(config, setup, cheaper)
        self.campaign = self.ladder.top

    def __enter__(self) -> Self:
        self._writer = writer = StoreWriter(self._root)
        try:
            restore(self._root, writer.marker, self.ladder, self._existing)
            levels, fidelities = self.ladder.levels, self.campaign.config.fidelities
            self._facts = {level.name: describe(level.campaign.config, level.setup) for level in levels}
            for name, fidelity in fidelities.items():
                self._facts[name]["features"] = {key: asdict(feature) for key, feature in fidelity.features.items()}
            versions = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
            used = list(writer.marker.record.get("versions", []))
            self._facts[""]["versions"] = used + [versions] * (versions not in used)
            kept = {level.name: level for level in levels if _is_worth_keeping(Shelf(level.name).record(writer.marker))}
            if fresh := [level for level in levels if level.name not in kept]:
                self._write(list(kept.values()), self._record("", False) if kept else {})
                for level in fresh:
                    writer.attach(Shelf(level.name).name(FILES), level.setup.files.to_bytes())
        except BaseException:
            writer.close()
            raise
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with closing(self._writer):
            if isinstance(error, SimjuryError):
                self.commit(str(error).partition(LOG_FOLLOWS)[0], failed=True)

    def commit(self, message: str = "", failed: bool = False) -> None:
        self._write(self.ladder.levels, self._record(message, failed))

    def _record(self, message: str, failed: bool) -> dict[str, Any]:
        records = {}
        for level in self.ladder.levels:
            status = level.campaign.status if level.name else self.ladder.status
            status = replace(status, state=State.FAILED if failed else status.state, message=message or status.message)
            progress = {"status": asdict(status), "checkpoint": level.campaign.checkpoint.to_json()}
            progress[_ONLY_FAILURES] = failed and bool(only_failures(level.campaign.table.columns))
            records[level.name] = self._facts[level.name] | progress
        return records.pop("") | {FIDELITIES: records}

    def _write(self, levels: Sequence[Level], record: Mapping[str, Any]) -> None:
        tables = {name: table for level in levels for name, table in _tables(level).items() if len(table)}
        models = {Shelf(each.name).name(name): model for each in levels for name, model in each.campaign.models.items()}
        self._writer.commit(tables, models, record)


def restore(root: Path, marker: Marker, ladder: Ladder, existing: Iterable[Existing] = ()) -> None:
    """Bring a new `ladder` to where its store was last committed, and add the `existing` results that it lacks."""
    if ANALYSIS in marker.record:
        raise SimjuryError(f"{root} holds an analysis; {_advise(root, ladder)}")
    if INVERSE in marker.record:
        raise SimjuryError(f"{root} holds an inverse model; give a new --store")
    levels = {level.name: level for level in ladder.levels}
    for shelf in shelves(marker):
        if not _is_worth_keeping(record := shelf.record(marker)):
            continue
        changes = _changes(root, shelf, record, levels.get(shelf.level))
        if changes:
            place = f"in fidelity '{shelf.level}', " if shelf.level else ""
            raise SimjuryError(
                f"{root} holds a different campaign ({place}{list_changes(changes)}); "
                f"undo that to resume, or {_advise(root, ladder)}"
            )
        campaign = levels[shelf.level].campaign
        for name, table in _tables(levels[shelf.level]).items():
            if name in marker.tables:
                table.restore({key: column.values for key, column in read_table(root, marker, name).items()})
        campaign.checkpoint = Checkpoint.from_json(record["checkpoint"])
        models = {name: read_if_sound(root, marker, shelf.name(name)) for name in shelf.models(marker)}
        campaign.models = {name: model for name, model in models.items() if model}
        campaign.requeue_timeouts()
    for results in existing:
        levels[results.level].campaign.adopt(results)


def _tables(level: Level) -> dict[str, Table]:
    shelf = Shelf(level.name)
    return {shelf.name(TABLE): level.campaign.table, shelf.name(IMPORTED): level.campaign.imports.table}


def _is_worth_keeping(record: Mapping[str, Any]) -> bool:
    """A level that has no result, or was stopped for having only failures, starts afresh."""
    if record.get(_ONLY_FAILURES):
        return False
    last = Status(**record.get("status", {}))
    return last.simulations > last.failed if last.state == State.FAILED else last.simulations + last.imported > 0


def _changes(root: Path, shelf: Shelf, stored: Mapping[str, Any], level: Level | None) -> list[str]:
    if not level:
        return ["the config no longer lists it"]
    wanted = describe(level.campaign.config, level.setup)
    return changed_physics(root / shelf.name(FILES), stored, wanted, level.setup.files) + changed_scope(stored, wanted)


def _advise(root: Path, ladder: Ladder) -> str:
    from simjury.engine.campaign.advice import advise_new_store  # a run that resumes is spared pandas

    return advise_new_store(root, ladder.top.config, [level.setup for level in ladder.levels])
