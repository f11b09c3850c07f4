"""Read results that exist already, from a user's table or from another store."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simjury.engine.errors import SimjuryError
from simjury.engine.space.variables import Box, Input, Output
from simjury.engine.store.table import RowStatus
from simjury.engine.study.imported import ImportedResults
from simjury.engine.study.level import Level
from simjury.engine.study.names import IMPORTED, SIMULATIONS
from simjury.engine.study.physics import list_changes
from simjury.engine.study.store import StudyStore
from simjury.engine.tables.points import read_points

_MOST_ROWS = 10**6
_SAME_CONSTANT = 1e-9  # relative


class Inapplicable(SimjuryError):
    """A table or a store has no result that a config can use."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.reason}; leave it out"


@dataclass(frozen=True, eq=False)
class _StoredRows:
    """The scalar columns of a stored level, and a column for each quantity that its solver held fixed."""

    inputs: list[str]
    good: pd.DataFrame
    failed: pd.DataFrame


def read_import(source: Any, level: Level) -> ImportedResults:
    """Results to be spot-checked, from a store or from anything that `read_points` takes.

    A row with an empty output counts as a failed run.
    """
    is_path = isinstance(source, str | os.PathLike)
    name = os.fspath(source) if is_path else "the imported table"
    if is_path and Path(name).is_dir():
        stored = _read_levels(StudyStore.existing(Path(name)))
        if "" not in stored:
            raise Inapplicable(f"{name} holds no results")
        return _select(stored[""].good, name, level)
    config = level.config
    columns: dict[str, Input | Output] = {**config.inputs, **config.learnt}
    table = read_points(source, columns, optional=level.physics.solver.fixed, may_be_empty=config.learnt)
    return _select(table.frame, name, level)


def read_reuse(root: Path, levels: Sequence[Level]) -> list[ImportedResults]:
    """For each of `levels`, the results of the stored level that has the same physics. They need no spot checks."""
    store = StudyStore.existing(root)
    stored = _read_levels(store)
    found = []
    refusals = []
    remedy = "leave it out"
    for level in levels:
        changes = {name: _changes(store, name, rows, level) for name, rows in stored.items()}
        same = [name for name, listed in changes.items() if not listed]
        if same:
            rows = stored[level.name if level.name in same else same[0]]
            try:
                results = _select(rows.good, str(root), level)
            except Inapplicable as error:
                refusals.append(f"for the fidelity '{level.name}', {error.reason}" if level.name else error.reason)
                continue
            failed = rows.failed[list(level.config.inputs)].to_numpy(float)
            found.append(replace(results, trusted=True, level=level.name, failed=failed))
        elif level.name in changes:
            problem = f"the fidelity '{level.name}'" if level.name else "the problem"
            refusals.append(f"`reuse={root}`: {problem} has changed ({list_changes(changes[level.name])})")
            if not level.name and _can_import(stored[""].good, level):
                remedy = (
                    "if you know that its results still hold, `run` takes them with `import_=`, and spot-checks them"
                )
    if not found:
        raise SimjuryError(f"{refusals[-1]}; {remedy}" if refusals else f"{root} holds no results of this problem")
    if len(found) < len(stored):
        for refusal in refusals:
            warnings.warn(f"{refusal}, so its results are not used", stacklevel=3)
    return found


def advise_new_store(store: StudyStore, levels: Sequence[Level], can_import: bool) -> str:
    """Advice to give a new store, with the option that carries the results in `store` over to `levels`, if one does.

    `can_import` says whether the command takes results that must be spot-checked.
    """
    root = store.root
    with warnings.catch_warnings(action="ignore"):  # of rows that would be left out
        try:
            read_reuse(root, levels)
        except SimjuryError:
            pass
        else:
            return f"give a new `store=`, and add `reuse={root}`"
        if "" not in store.level_names:  # an inverse campaign or a calibration, which has nothing to import
            return "give a new `store=`"
        try:
            read_import(root, levels[-1])
        except Inapplicable as error:
            return f"give a new `store=`, which starts from nothing, since {error.reason}"
    if not can_import:
        return "give a new `store=`"
    return f"give a new `store=`, and add `import_={root}` if you know that its results still hold"


def _read_levels(store: StudyStore) -> dict[str, _StoredRows]:
    """The stored levels that have a good result. Imported results count once they have passed their spot checks."""
    levels = {}
    for name, record in store.record.levels.items() if store.record else ():
        frames = {
            table: pd.DataFrame(columns).assign(**record.physics.solver.fixed)
            for table, columns in store.read_tables(name, arrays=False).items()
        }
        if not (frames and record.config):
            continue
        if IMPORTED in frames:
            frames[IMPORTED] = frames[IMPORTED].iloc[: record.checkpoint.verified]
        rows = pd.concat([frames[table] for table in (SIMULATIONS, IMPORTED) if table in frames])
        good = rows[rows["status"] == RowStatus.OK]
        failed = rows[rows["status"].isin([RowStatus.FAILED, RowStatus.TIMEOUT])]
        if len(good):
            levels[name] = _StoredRows(list(record.config.inputs), good, failed)
    return levels


def _changes(store: StudyStore, name: str, rows: _StoredRows, level: Level) -> list[str]:
    known = {*level.config.inputs, *level.physics.solver.fixed}
    dropped = [f"{column} is no longer an input" for column in rows.inputs if column not in known]
    return store.changed_physics(name, level) + dropped


def _can_import(frame: pd.DataFrame, level: Level) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            _select(frame, "", level)
    except Inapplicable:
        return False
    return True


def _select(frame: pd.DataFrame, source: str, level: Level) -> ImportedResults:
    """The rows that lie in the level's box, have its fixed settings, and have every learnt output."""
    config = level.config
    for column in {**config.inputs, **config.learnt}:
        if column not in frame:
            raise Inapplicable(f"{source} has no '{column}'")
    if len(frame) > _MOST_ROWS:
        raise Inapplicable(f"{source} has more than {_MOST_ROWS:,} rows")
    x = frame[list(config.inputs)].to_numpy(float)
    y = frame[list(config.learnt)].to_numpy(float)
    elsewhere = Box(config.inputs.values()).outside(x).any(axis=1)
    for column, value in level.physics.solver.fixed.items():
        if column in frame:
            elsewhere |= ~np.isclose(frame[column], value, rtol=_SAME_CONSTANT, atol=0)
    empty = np.isnan(y).any(axis=1) & ~elsewhere
    left_out = elsewhere | empty
    reasons = f"{elsewhere.sum()} lie outside the box or have other settings, {empty.sum()} have an empty output"
    if left_out.all():
        raise Inapplicable(f"{source} has no row that applies (of {len(frame)}, {reasons})")
    if left_out.any():
        warnings.warn(f"{source}: {left_out.sum()} of {len(frame)} rows are left out ({reasons})", stacklevel=4)
    return ImportedResults(x[~left_out], y[~left_out])
