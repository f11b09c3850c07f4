"""Read results that exist already, from a table or from another store."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simjury.engine.campaign.identity import FILES, changed_physics, describe, list_changes
from simjury.engine.campaign.imports import Existing
from simjury.engine.campaign.settings import Config
from simjury.engine.campaign.shelves import Shelf, shelves
from simjury.engine.campaign.status import IMPORTED, TABLE
from simjury.engine.errors import SimjuryError
from simjury.engine.points.table import read_points
from simjury.engine.solver.setup import Setup
from simjury.engine.store.marker import Marker, read_marker
from simjury.engine.store.reader import read_table
from simjury.engine.store.table import RowStatus
from simjury.engine.variables import Box

_MOST_ROWS = 10**6


class Inapplicable(SimjuryError):
    """A table or a store has no result that a config can use."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.reason}; leave it out"


def read_import(source: Any, config: Config, setup: Setup) -> Existing:
    """From a store, or anything that `read_points` takes. A row with an empty output counts as a failed run."""
    is_path = isinstance(source, str | os.PathLike)
    name = os.fspath(source) if is_path else "the imported table"
    if is_path and Path(name).is_dir():
        frame = _stored_results(Path(name), read_marker(Path(name)), Shelf())
        if not len(frame):
            raise Inapplicable(f"{name} holds no results")
        return _select(frame, name, config, setup, trusted=False)
    fixed = setup.solver.fixed if setup.solver else {}
    table = read_points(source, {**config.inputs, **config.learnt}, optional=fixed, may_be_empty=config.learnt)
    return _select(table.frame, name, config, setup, trusted=False)


def read_reuse(root: Path, config: Config, setups: Sequence[Setup]) -> list[Existing]:
    """For each level, the results of the store's level that has the same physics. They need no spot checks."""
    marker = read_marker(root)
    stored = {shelf: _stored_results(root, marker, shelf) for shelf in shelves(marker)}
    stored = {shelf: frame for shelf, frame in stored.items() if len(frame)}
    found = []
    refusals = []
    remedy = "leave it out"
    for (name, own), setup in zip(config.levels.items(), setups, strict=True):
        changes = {shelf: _changes(root, marker, shelf, own, setup) for shelf in stored}
        same = [shelf for shelf, listed in changes.items() if not listed]
        if same:
            shelf = Shelf(name) if Shelf(name) in same else same[0]
            try:
                results = _select(stored[shelf], str(root), own, setup, trusted=True)
            except Inapplicable as error:
                refusals.append(f"for the fidelity '{name}', {error.reason}" if name else error.reason)
                continue
            found.append(replace(results, level=name, failed=_failed_points(root, marker, shelf, own)))
        elif Shelf(name) in changes:
            problem = f"the fidelity '{name}'" if name else "the problem"
            refusals.append(f"--reuse {root}: {problem} has changed ({list_changes(changes[Shelf(name)])})")
            if not name and _can_import(stored[Shelf()], own, setup):
                remedy = "if you know that its results still hold, `run` takes them with --import, and spot-checks them"
    if not found:
        raise SimjuryError(f"{refusals[-1]}; {remedy}" if refusals else f"{root} holds no results of this problem")
    if len(found) < len(stored):
        for refusal in refusals:
            warnings.warn(f"{refusal}, so its results are not used", stacklevel=3)
    return found


def _can_import(frame: pd.DataFrame, config: Config, setup: Setup) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            _select(frame, "", config, setup, trusted=False)
    except Inapplicable:
        return False
    return True


def _failed_points(root: Path, marker: Marker, shelf: Shelf, config: Config) -> np.ndarray | None:
    if shelf.name(TABLE) not in marker.tables:
        return None
    frame = _frame(root, marker, shelf, TABLE)
    return frame.loc[frame["status"].isin([RowStatus.FAILED, RowStatus.TIMEOUT]), list(config.inputs)].to_numpy(float)


def _changes(root: Path, marker: Marker, shelf: Shelf, config: Config, setup: Setup) -> list[str]:
    record, wanted = shelf.record(marker), describe(config, setup)
    changes = changed_physics(root / shelf.name(FILES), record, wanted, setup.files)
    known = {*config.inputs, *wanted["solver"]["fixed"]}
    return changes + [f"{name} is no longer an input" for name in record["config"]["inputs"] if name not in known]


def _stored_results(root: Path, marker: Marker, shelf: Shelf) -> pd.DataFrame:
    """The good rows of a level's tables."""
    frames = []
    for table in (TABLE, IMPORTED):
        if extent := marker.tables.get(shelf.name(table)):
            frame = _frame(root, marker, shelf, table)
            verified = shelf.record(marker)["checkpoint"]["verified"] if table == IMPORTED else extent.rows
            frames.append(frame[(frame["status"] == RowStatus.OK) & (frame["row"] < verified)])
    return pd.concat(frames) if frames else pd.DataFrame()


def _frame(root: Path, marker: Marker, shelf: Shelf, table: str) -> pd.DataFrame:
    """A table's scalar columns, and one for each quantity that was held fixed."""
    columns = read_table(root, marker, shelf.name(table), arrays=False)
    frame = pd.DataFrame({key: column.values for key, column in columns.items()})
    return frame.assign(**shelf.record(marker)["solver"]["fixed"])


def _select(frame: pd.DataFrame, name: str, config: Config, setup: Setup, trusted: bool) -> Existing:
    for column in {**config.inputs, **config.learnt}:
        if column not in frame:
            raise Inapplicable(f"{name} has no '{column}'")
    if len(frame) > _MOST_ROWS:
        raise Inapplicable(f"{name} has more than {_MOST_ROWS:,} rows")
    x, y = frame[list(config.inputs)].to_numpy(float), frame[list(config.learnt)].to_numpy(float)
    elsewhere = Box(config.inputs.values()).outside(x).any(axis=1)
    for column, value in setup.solver.fixed.items() if setup.solver else ():
        if column in frame:
            elsewhere |= ~np.isclose(frame[column], value, rtol=1e-9, atol=0)
    empty = np.isnan(y).any(axis=1) & ~elsewhere
    if (left_out := elsewhere | empty).any() or not len(frame):
        message = f"{elsewhere.sum()} lie outside the box or have other settings, {empty.sum()} have an empty output"
        if left_out.all():
            raise Inapplicable(f"{name} has no row that applies (of {len(frame)}, {message})")
        warnings.warn(f"{name}: {left_out.sum()} of {len(frame)} rows are left out ({message})", stacklevel=4)
    return Existing(x[~left_out], y[~left_out], trusted)
