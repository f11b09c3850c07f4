"""The commit marker: the attributes of the store's root group. What it does not name does not exist.

It is read as plain JSON, so that `status` and `predict` start without importing Zarr.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simjury.engine.errors import SimjuryError
from simjury.engine.store import lease

FORMAT = 1
FILE = "zarr.json"
MODELS = "models"


@dataclass(frozen=True)
class Extent:
    """The committed part of a table."""

    rows: int
    pending: list[list[int]]  # [start, stop) ranges of proposals that have no committed result
    solver_version: str

    @classmethod
    def of(cls, rows: int, pending: set[int], solver_version: str) -> "Extent":
        starts = sorted(row for row in pending if row - 1 not in pending)
        stops = sorted(row + 1 for row in pending if row + 1 not in pending)
        return cls(rows, [list(span) for span in zip(starts, stops, strict=True)], solver_version)

    @property
    def pending_rows(self) -> set[int]:
        return {row for start, stop in self.pending for row in range(start, stop)}


@dataclass(frozen=True)
class Marker:
    commit: int = 0
    tables: Mapping[str, Extent] = field(default_factory=dict)
    models: Mapping[str, str] = field(default_factory=dict)  # the file of each, relative to the root
    record: Mapping[str, Any] = field(default_factory=dict)  # the campaign's own state, as JSON

    def to_bytes(self) -> bytes:
        attributes = {"simjury_format": FORMAT, **vars(self), "tables": {k: vars(v) for k, v in self.tables.items()}}
        return json.dumps({"zarr_format": 3, "node_type": "group", "attributes": attributes}).encode()


def has_marker(root: Path) -> bool:
    return (root / FILE).is_file()


def count_commits(root: Path) -> int:
    return read_marker(root).commit if has_marker(root) else 0


def require_store_or_nothing(root: Path) -> None:
    """A run never writes among other files."""
    if has_marker(root):
        read_marker(root)
    elif root.exists() and (not root.is_dir() or any(entry.name != lease.FOLDER for entry in root.iterdir())):
        raise SimjuryError(f"{root} exists and is not a simjury store; give `store=` a new or empty folder")


def read_marker(root: Path) -> Marker:
    if not has_marker(root):
        raise SimjuryError(f"{root} is not a simjury store; give the folder that was passed to `run` as `store=`")
    try:
        attributes = json.loads((root / FILE).read_bytes())["attributes"]
        version = attributes["simjury_format"]
        if version > FORMAT:
            raise SimjuryError(f"{root} has store format {version}, which is newer than {FORMAT}; upgrade simjury")
        tables = {name: Extent(**extent) for name, extent in attributes["tables"].items()}
        return Marker(attributes["commit"], tables, attributes["models"], attributes["record"])
    except (KeyError, TypeError, ValueError) as error:
        raise SimjuryError(f"{root} is not a simjury store, or its {FILE} is damaged") from error
