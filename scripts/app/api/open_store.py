"""`open_store`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from simjury.api import PathLike
from simjury.engine.study.names import SIMULATIONS, level_of

if TYPE_CHECKING:
    import xarray as xr


def open_store(store: PathLike, table: str = SIMULATIONS, *, pending: bool = False, arrays: bool = True) -> xr.Dataset:
    """Read a table of a store into memory. It is safe while a campaign runs, and after a crash.

    Args:
        store: The folder that the study was given.
        table: The table's name. That of a lower fidelity is `NAME.simulations`.
        pending: Whether to include the proposals that have no result yet.
        arrays: Whether to read the array outputs. Leave them out before `to_dataframe`, which would otherwise repeat
            each row for every combination of their elements.

    Returns:
        The committed rows. The attributes are the store's `format`, the `solver_version`, the `config`, the libraries'
        `versions` and the `history` of a campaign's rounds.

    Example:
        >>> frame = simjury.open_store("runs/pentagon", arrays=False).to_dataframe()
        >>> failed = frame[frame["status"] != "ok"]
    """
    import xarray as xr

    from simjury.engine.store.reader import read_table
    from simjury.engine.store.table import RowStatus
    from simjury.engine.study.physics import as_json
    from simjury.engine.study.store import StudyStore

    stored = StudyStore.existing(Path(store))
    columns = read_table(stored.root, stored.marker, table, arrays)
    dataset = xr.Dataset({name: (each.dimensions, each.values, each.attributes) for name, each in columns.items()})
    level = stored.record.levels.get(level_of(table)) if stored.record else None
    dataset.attrs = {
        "format": stored.marker.format,
        "solver_version": stored.marker.tables[table].solver_version,
        "config": as_json(level.config) if level else None,
        "versions": stored.record.versions if stored.record else None,
        "history": [asdict(each) for each in level.checkpoint.history] if level else None,
    }
    return dataset if pending else dataset.isel(row=columns["status"].values != RowStatus.PENDING)
