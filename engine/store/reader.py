"""Read the committed rows of a table. It is safe while a campaign writes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.store.marker import Marker
from simjury.engine.store.table import RowStatus


@dataclass(frozen=True)
class StoredColumn:
    """One column of a table, with what xarray needs to label it. Its first dimension is the row."""

    dimensions: tuple[str, ...]
    values: np.ndarray
    attributes: Mapping[str, Any]


def read_table(root: Path, marker: Marker, name: str, arrays: bool = True) -> dict[str, StoredColumn]:
    """The columns of the table `name` as `marker` committed them, but only the scalar ones unless `arrays` is true.

    Rows past the marker are cut off, and results that it does not cover are blanked.
    """
    if name not in marker.tables:
        raise SimjuryError(f"{root} has no table '{name}'; {suggest(name, marker.tables)}")
    extent = marker.tables[name]
    pending = sorted(extent.pending_rows)
    folder = root / "tables" / name
    columns = {}
    try:
        group = zarr.open_group(folder, mode="r")
        listed: Any = group.attrs.asdict()
        for key in listed["columns"]:
            array: Any = group[key]
            if array.ndim > 1 and not arrays:
                continue
            if not _is_whole(array, folder / key, extent.rows):
                raise KeyError(f"rows of '{key}' are missing")
            values = array[: extent.rows]
            if values.dtype.kind == "T":  # NumPy's own strings, which a `Table` holds as objects
                values = values.astype(object)
            if key in listed["results"]:
                values[pending] = RowStatus.PENDING.value if key == "status" else array.fill_value
            columns[key] = StoredColumn(array.metadata.dimension_names, values, array.attrs.asdict())
    except (KeyError, ValueError, RuntimeError, FileNotFoundError) as error:
        raise SimjuryError(f"{root} is damaged in table '{name}' ({error}); restore it from a copy") from error
    return columns


def _is_whole(array: Any, folder: Path, rows: int) -> bool:
    """Whether the files of all `rows` exist. Zarr would silently read a lost chunk as fill values."""
    if array.shape[0] < rows:
        return False
    other_axes = (0,) * (array.ndim - 1)  # a table is cut into chunks only between rows
    for chunk in range(math.ceil(rows / array.chunks[0])):
        file = array.metadata.encode_chunk_key((chunk, *other_axes))
        if not (folder / file).exists():
            return False
    return True
