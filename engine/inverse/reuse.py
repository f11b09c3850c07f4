"""The simulations that a new inverse campaign can take from an earlier one."""

from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from simjury.engine.campaign.settings import Config
from simjury.engine.inverse.rows import Sheet
from simjury.engine.store.marker import has_marker, read_marker
from simjury.engine.store.reader import read_table
from simjury.engine.store.table import RowStatus


def stored_sheets(root: Path) -> dict[str, Sheet]:
    """The good rows of an inverse campaign's store, finished or not, with their arrays. Anything else has none."""
    if not has_marker(root):
        return {}
    marker = read_marker(root)
    sheets = {}
    for name, physics in marker.record.get("physics", {}).items():
        if name in marker.tables:
            columns = read_table(root, marker, name)
            good = columns["status"].values == RowStatus.OK
            sheets[name] = Sheet(physics, {key: column.values[good] for key, column in columns.items()})
    return sheets


def changed_physics(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    """The parts of two tables' physics that differ. A column that only one of them has changes no result."""
    changed = [key for key in ("problem", "solver", "files") if stored[key] != wanted[key]]
    shared = stored["units"].keys() & wanted["units"].keys()
    if any(stored["units"][name] != wanted["units"][name] for name in shared):
        changed.append("units")
    return changed


def has_the_same_inputs(sheet: Sheet, level: Config) -> bool:
    """A further input would make its results those of other points. Its units list the inputs before the outputs."""
    inputs = takewhile(lambda name: name not in level.outputs, sheet.physics["units"])
    return set(inputs) == set(level.inputs)
