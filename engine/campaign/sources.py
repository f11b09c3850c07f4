"""Read results that exist already, from a table or from another store."""

import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simjury.engine.campaign.identity import changed_physics, describe, list_changes
from simjury.engine.campaign.imports import Existing
from simjury.engine.campaign.settings import Config
from simjury.engine.campaign.status import IMPORTED
from simjury.engine.errors import SimjuryError
from simjury.engine.points.table import read_points
from simjury.engine.solver.setup import Setup
from simjury.engine.store.marker import read_marker
from simjury.engine.store.reader import read_table
from simjury.engine.store.table import RowStatus
from simjury.engine.variables import Box

_MOST_ROWS = 10**6


def read_import(source: Any, config: Config, setup: Setup) -> Existing:
    """From a store, or anything that `read_points` takes. A row with an empty output counts as a failed run."""
    is_path = isinstance(source, str | os.PathLike)
    name = os.fspath(source) if is_path else "the imported table"
    if is_path and Path(name).is_dir():
        return _select(_stored_results(Path(name)), name, config, setup, trusted=False)
    fixed = setup.solver.fixed if setup.solver else {}
    table = read_points(source, {**config.inputs, **config.learnt}, optional=fixed, may_be_empty=config.learnt)
    return _select(table.frame, name, config, setup, trusted=False)


def read_reuse(root: Path, config: Config, setup: Setup) -> Existing:
    """From a store of the same physics. Its results need no spot checks."""
    frame, record, wanted = _stored_results(root), read_marker(root).record, describe(config, setup)
    changes = changed_physics(root, record, wanted, setup.files)
    known = {*config.inputs, *wanted["solver"]["fixed"]}
    changes += [f"{name} is no longer an input" for name in record["config"]["inputs"] if name not in known]
    if changes:
        raise SimjuryError(
            f"--reuse {root}: the problem has changed ({list_changes(changes)}); if you know that its results "
            "still hold, use --import, which spot-checks them"
        )
    return _select(frame, str(root), config, setup, trusted=True)


def _stored_results(root: Path) -> pd.DataFrame:
    """The good rows of all tables, with a column for each quantity that was held fixed."""
    marker, frames = read_marker(root), []
    for name, extent in marker.tables.items():
        columns = read_table(root, marker, name, arrays=False)
        frame = pd.DataFrame({key: column.values for key, column in columns.items()})
        verified = marker.record["checkpoint"]["verified"] if name == IMPORTED else extent.rows
        frames.append(frame[(frame["status"] == RowStatus.OK) & (frame["row"] < verified)])
    if not frames:
        raise SimjuryError(f"{root} holds no results")
    return pd.concat(frames).assign(**marker.record["solver"]["fixed"])


def _select(frame: pd.DataFrame, name: str, config: Config, setup: Setup, trusted: bool) -> Existing:
    for column in {**config.inputs, **config.learnt}:
        if column not in frame:
            raise SimjuryError(f"{name} has no '{column}', so its results do not apply; leave it out")
    if len(frame) > _MOST_ROWS:
        raise SimjuryError(f"{name} has more than {_MOST_ROWS:,} rows")
    x, y = frame[list(config.inputs)].to_numpy(float), frame[list(config.learnt)].to_numpy(float)
    elsewhere = Box(config.inputs.values()).outside(x).any(axis=1)
    for column, value in setup.solver.fixed.items() if setup.solver else ():
        if column in frame:
            elsewhere |= ~np.isclose(frame[column], value, rtol=1e-9, atol=0)
    empty = np.isnan(y).any(axis=1) & ~elsewhere
    if (left_out := elsewhere | empty).any() or not len(frame):
        message = f"{elsewhere.sum()} lie outside the box or have other settings, {empty.sum()} have an empty output"
        if left_out.all():
            raise SimjuryError(f"{name}: none of its {len(frame)} rows applies ({message}); leave it out")
        warnings.warn(f"{name}: {left_out.sum()} of {len(frame)} rows are left out ({message})", stacklevel=4)
    return Existing(x[~left_out], y[~left_out], trusted)
