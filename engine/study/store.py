"""The one way in which a study of any kind is read from its store, compared with it, restored and committed."""

import copy
import platform
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from simjury.engine.errors import DamagedModel, SimjuryError
from simjury.engine.models.model import Model
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.store.marker import Marker, has_marker, read_marker
from simjury.engine.store.models import read_stored_model
from simjury.engine.store.reader import read_table
from simjury.engine.store.table import RowStatus
from simjury.engine.store.writer import StoreWriter
from simjury.engine.study.first_runs import LOG_FOLLOWS
from simjury.engine.study.level import Columns, Level
from simjury.engine.study.names import IMPORTED, PROBLEM_FILES, SIMULATIONS, level_of, prefixed, table_name
from simjury.engine.study.physics import changed_constants, changed_files, changed_physics, list_changes
from simjury.engine.study.protocols import StudySequence
from simjury.engine.study.record import Record
from simjury.engine.study.status import State, Status

Commit = Callable[[str], None]  # stores a study's state, with a remark on what it waits for, which may be empty

_LIBRARIES = ("simjury", "numpy", "scipy", "jax", "flax", "optax", "ray", "zarr", "scikit-fem", "gmsh")


class StudyStore:
    """The folder `root` as of its last commit. It need not exist yet, and it may be read while a run writes it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.marker = read_marker(root) if has_marker(root) else Marker()
        self.record = _parse(root, self.marker)

    @classmethod
    def existing(cls, root: Path) -> "StudyStore":
        """The store at `root`, where any other folder is an error."""
        read_marker(root)
        return cls(root)

    @classmethod
    @contextmanager
    def writing(cls, root: Path, sequence: StudySequence) -> Iterator[Commit]:
        """Become the store's only writer, restore `sequence` from it, and yield a function that commits.

        A user's error inside the `with` block is committed as the study's failure.
        """
        with closing(StoreWriter(root)) as writer:
            store = cls(root)
            restored = store.restore(sequence)
            versions = store._versions_with_ours()
            if len(restored) < len(sequence.levels):
                # A level that starts afresh may have other points or columns, so the store first drops its old ones.
                _commit(writer, sequence, restored, versions)
            for level in sequence.levels:
                files = prefixed(level.name, PROBLEM_FILES)
                if level not in restored or not (root / files).exists():
                    writer.attach(files, level.problem.files.to_bytes())
            try:
                yield lambda remark: _commit(writer, sequence, sequence.levels, versions, remark)
            except SimjuryError as error:
                cause = str(error).partition(LOG_FOLLOWS)[0]
                _commit(writer, sequence, sequence.levels, versions, cause, failed=True)
                raise

    @property
    def level_names(self) -> list[str]:
        return list(self.record.levels) if self.record else []

    def restore(self, sequence: StudySequence) -> list[Level]:
        """Bring a new `sequence` to where the store stands, or refuse it. Returns the levels that go on from there."""
        if self.record and self.record.kind != sequence.kind:
            raise SimjuryError(f"{self.root} holds {self.record.kind.with_article}; {sequence.advise_new_store(self)}")
        restored = [self._restore_level(sequence, name) for name in self.level_names]
        sequence.resume(self)
        return [level for level in restored if level]

    def has_finished(self, sequence: StudySequence) -> bool:
        """Whether running `sequence` would change nothing. It refuses as `restore` does, but leaves `sequence` new."""
        if not self.record:
            return False
        trial = copy.deepcopy(sequence)
        self.restore(trial)
        status = trial.state().status
        return status.state != State.RUNNING and status == self.record.status

    def changed_physics(self, name: str, level: Level) -> list[str]:
        """Phrases for why a result of the stored level `name` might not hold for `level` at the same point."""
        assert self.record
        stored = self.record.levels[name].physics
        kept = self.root / prefixed(name, PROBLEM_FILES)
        return changed_files(stored, level.physics, kept, level.problem) + changed_physics(stored, level.physics)

    def read_tables(self, name: str, arrays: bool = True) -> dict[str, Columns]:
        """The tables that the level `name` has so far: its simulations and its imported results."""
        assert self.record
        stored_names = {table: table_name(self.record.kind, name, table) for table in (SIMULATIONS, IMPORTED)}
        return {
            table: self.read_columns(stored_name, arrays)
            for table, stored_name in stored_names.items()
            if stored_name in self.marker.tables
        }

    def read_columns(self, table: str, arrays: bool = True) -> Columns:
        """A table's committed rows. Without `arrays`, only its scalar columns are read."""
        return {key: column.values for key, column in read_table(self.root, self.marker, table, arrays).items()}

    def read_models(self, name: str) -> Iterator[tuple[str, Model | None]]:
        """The models of the level `name`, oldest first. A damaged one is None, and a warning says so."""
        for stored_name, file in self.marker.models.items():
            if level_of(stored_name) != name:
                continue
            try:
                model = read_stored_model(self.root, self.marker, stored_name)
            except DamagedModel:
                message = f"{self.root}: {file} is damaged or missing, and is trained again from the stored rows"
                warnings.warn(message, RuntimeWarning, stacklevel=2)
                model = None
            yield stored_name.removeprefix(prefixed(name, "")), model

    def refusal(self, sequence: StudySequence, detail: str) -> SimjuryError:
        """The error for a store of the right kind that `sequence` cannot go on from."""
        advice = sequence.advise_new_store(self)
        return SimjuryError(f"{self.root} holds {sequence.mismatch} ({detail}); undo that to resume, or {advice}")

    def _restore_level(self, sequence: StudySequence, name: str) -> Level | None:
        """The level of `sequence` that goes on from the stored level `name`, unless it starts afresh.

        It starts afresh where only failures would be lost, so that a solver which never worked can be mended.
        """
        assert self.record
        stored = self.record.levels[name]
        if stored.only_failures:
            return None
        tables = self.read_tables(name)
        successes = {table: np.sum(columns["status"] == RowStatus.OK) for table, columns in tables.items()}
        has_no_result = all(np.all(columns["status"] == RowStatus.PENDING) for columns in tables.values())
        failed_with_no_success = self.record.status.state == State.FAILED and not successes.get(SIMULATIONS)
        if has_no_result or failed_with_no_success:
            return None
        level = next((each for each in sequence.levels if each.name == name), None)
        if level is None:
            changes = ["the config no longer lists it"]
        else:
            changes = self.changed_physics(name, level) + changed_constants(stored.physics, level.physics)
            changes += level.changed_scope(stored, tables.get(SIMULATIONS))
        if changes and any(successes.values()):
            place = f"in {sequence.level_noun} '{name}', " if name else ""
            raise self.refusal(sequence, place + list_changes(changes))
        if changes or level is None:
            return None
        models = {key: model for key, model in self.read_models(name) if isinstance(model, Surrogate)}
        level.restore(stored, tables, models)
        return level

    def _versions_with_ours(self) -> list[Mapping[str, str]]:
        ours = {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}
        versions = list(self.record.versions) if self.record else []
        return versions if ours in versions else [*versions, ours]


def _parse(root: Path, marker: Marker) -> Record | None:
    if not marker.record:
        return None
    try:
        return Record.from_json(marker.record)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise SimjuryError(f"{root} has a damaged record of its study; restore the store from a copy") from error


def _commit(
    writer: StoreWriter,
    sequence: StudySequence,
    kept: Sequence[Level],
    versions: Sequence[Mapping[str, str]],
    remark: str = "",
    failed: bool = False,
) -> None:
    """Store the state of `sequence`, with the tables and models of the levels that are `kept`."""

    def remarked(status: Status) -> Status:
        return replace(status, state=State.FAILED if failed else status.state, message=remark or status.message)

    state = sequence.state()
    tables = dict(state.tables)
    models = dict(state.models)
    for level in kept:
        tables |= {table_name(sequence.kind, level.name, name): table for name, table in level.tables.items()}
        models |= {prefixed(level.name, name): model for name, model in level.models.items()}
    levels = {level.name: level.state() for level in sequence.levels}
    levels = {name: replace(level, status=remarked(level.status)) for name, level in levels.items()}
    record = Record(sequence.kind, remarked(state.status), levels, versions, state.recipe)
    writer.commit({name: table for name, table in tables.items() if len(table)}, models, record.to_json())
