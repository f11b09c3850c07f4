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

FORMAT = 2
FILE = "zarr.json"
MODELS = "models"  # the folder of the models' files


@dataclass(frozen=True)
class Extent:
    """The committed part of a table."""

    rows: int
    pending: list[list[int]]  # [start, stop) ranges of proposals that have no committed result
    solver_version: str

    @classmethod
    def of(cls, rows: int, pending: set[int], solver_version: str) -> "Extent":
        """The extent of a table of so many rows, with the `pending` ones gathered into ranges."""
        starts = sorted(row for row in pending if row - 1 not in pending)
        stops = sorted(row + 1 for row in pending if row + 1 not in pending)
        return cls(rows, [list(span) for span in zip(starts, stops, strict=True)], solver_version)

    @property
    def pending_rows(self) -> set[int]:
        return {row for start, stop in self.pending for row in range(start, stop)}


@dataclass(frozen=True)
class Marker:
    """One committed state of a store."""

    commit: int = 0  # how many commits have been made
    tables: Mapping[str, Extent] = field(default_factory=dict)
    models: Mapping[str, str] = field(default_factory=dict)  # the file of each, relative to the root
    record: Mapping[str, Any] = field(default_factory=dict)  # the campaign's own state, as JSON
    format: int = FORMAT  # that it was written in

    def to_bytes(self) -> bytes:
        """The contents of `zarr.json`."""
        attributes = {
            "simjury_format": self.format,
            "commit": self.commit,
            "tables": {name: vars(extent) for name, extent in self.tables.items()},
            "models": self.models,
            "record": self.record,
        }
        return json.dumps({"zarr_format": 3, "node_type": "group", "attributes": attributes}).encode()


def has_marker(root: Path) -> bool:
    return (root / FILE).is_file()


def count_commits(root: Path) -> int:
    return read_marker(root).commit if has_marker(root) else 0


def require_store_or_nothing(root: Path) -> None:
    """Refuse a path that is neither a readable store, an empty folder nor new. A run never writes among other files."""
    if has_marker(root):
        read_marker(root)
    elif root.exists() and not _is_empty_folder(root):
        raise SimjuryError(f"{root} exists and is not a simjury store; give `store=` a new or empty folder")


def _is_empty_folder(root: Path) -> bool:
    """A writer that died before its first commit leaves its own folder, which does not count."""
    return root.is_dir() and all(entry.name == lease.FOLDER for entry in root.iterdir())


def read_marker(root: Path) -> Marker:
    """The last commit of the store at `root`."""
    if not has_marker(root):
        raise SimjuryError(f"{root} is not a simjury store; give the folder that was passed to `run` as `store=`")
    try:
        attributes = json.loads((root / FILE).read_bytes())["attributes"]
        version = attributes["simjury_format"]
        if version > FORMAT:
            raise SimjuryError(f"{root} has store format {version}, which is newer than {FORMAT}; upgrade simjury")
        tables = {name: Extent(**extent) for name, extent in attributes["tables"].items()}
        return Marker(attributes["commit"], tables, attributes["models"], attributes["record"], version)
    except (KeyError, TypeError, ValueError) as error:
        raise SimjuryError(f"{root} is not a simjury store, or its {FILE} is damaged") from error
