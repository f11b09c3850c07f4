"""Write tables as Zarr arrays: a group for each table, and an array for each column, cut into chunks between rows."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import zarr
from zarr.codecs import ZstdCodec
from zarr.core.buffer import Buffer
from zarr.storage import LocalStore

from simjury.engine.store.lease import Lease
from simjury.engine.store.table import Table

# Reading costs by the chunk, and a commit by the size of each column's last one.
_NUMBER_ROWS_PER_CHUNK = 8192
_OTHER_ROWS_PER_CHUNK = 1024  # of texts or arrays
_MOST_VALUES_PER_CHUNK = 2**17

_COLUMNS_AT_ONCE = 16  # so that their waits for the disk overlap
_FILL_VALUES = {"O": "", "f": np.nan, "i": -1}  # by NumPy's kind: texts, floats and integers


class TableArrays:
    """The open arrays of one table. What is written to them counts only once a marker names it."""

    def __init__(self, lease: Lease, name: str, table: Table) -> None:
        """Open the arrays that are stored for `table` under `name`."""
        store = _LeasedStore(lease)
        self._arrays: dict[str, Any] = {}
        for key in table.columns:
            array = zarr.open_array(store, path=f"tables/{name}/{key}")
            self._arrays[key] = array.with_config({"write_empty_chunks": True})  # a missing chunk then means damage

    @classmethod
    def create(cls, lease: Lease, name: str, table: Table) -> "TableArrays":
        """Make empty arrays for the columns of `table`, in place of any that an unfinished commit left."""
        lease.remove(lease.root / "tables" / name)
        attributes = {
            "columns": list(table.columns),
            "results": list(table.blanks),
            "solver_version": table.solver_version,
        }
        group = zarr.create_group(_LeasedStore(lease), path=f"tables/{name}", attributes=attributes)
        _for_each_column(lambda key: _create_array(group, table, key), table.columns)
        return cls(lease, name, table)

    def write(self, table: Table, committed_rows: int) -> None:
        """Write the rows after the first `committed_rows`, and the results that have changed in any row."""
        new_rows = np.arange(committed_rows, len(table))
        new_or_changed = np.concatenate([new_rows, np.fromiter(table.changed, int)])
        to_write = {}
        for key, array in self._arrays.items():
            is_result = key in table.blanks
            rows = new_or_changed if is_result else new_rows
            if len(rows) or array.shape[0] != len(table):
                to_write[key] = rows
        _for_each_column(lambda key: _write_rows(self._arrays[key], table.columns[key], to_write[key]), to_write)


def _create_array(group: zarr.Group, table: Table, key: str) -> None:
    values = table.columns[key]
    cell_shape = values.shape[1:]
    is_text = values.dtype == object
    most_rows = _OTHER_ROWS_PER_CHUNK if cell_shape or is_text else _NUMBER_ROWS_PER_CHUNK
    chunk_rows = int(np.clip(_MOST_VALUES_PER_CHUNK // np.prod(cell_shape), 1, most_rows))
    cell_dimensions = [f"{key}_{axis}" for axis in range(len(cell_shape))]
    variable = table.outputs.get(key) or table.inputs.get(key)
    group.create_array(
        key,
        shape=(0, *cell_shape),
        chunks=(chunk_rows, *cell_shape),
        dtype=str if is_text else values.dtype,
        fill_value=_FILL_VALUES[values.dtype.kind],
        compressors=ZstdCodec(checksum=True),
        dimension_names=["row", *cell_dimensions],
        attributes={"units": variable.unit} if variable and variable.unit else {},
    )


def _write_rows(array: Any, column: np.ndarray, rows: np.ndarray) -> None:
    """Give the array the length of `column`, and write whole each chunk that holds any of `rows`."""
    if array.shape[0] != len(column):
        array.resize(column.shape)
    size = array.chunks[0]
    for chunk in np.unique(rows // size).tolist():
        span = slice(chunk * size, (chunk + 1) * size)
        array[span] = column[span]


def _for_each_column(write: Callable[[str], None], keys: Iterable[str]) -> None:
    """Call `write` for several columns at once. No write outlasts this call, even if another fails."""
    with ThreadPoolExecutor(_COLUMNS_AT_ONCE) as threads:
        list(threads.map(write, keys))


class _LeasedStore(LocalStore):
    """Makes Zarr write through a lease, since its own store neither syncs nor fences its writes."""

    def __init__(self, lease: Lease) -> None:
        super().__init__(lease.root)
        self._lease = lease

    def set_sync(self, key: str, value: Buffer) -> None:
        self._lease.write(self.root / key, value.to_bytes())

    def delete_sync(self, key: str) -> None:
        self._lease.remove(self.root / key)

    async def set(self, key: str, value: Buffer) -> None:
        await asyncio.to_thread(self.set_sync, key, value)

    async def set_if_not_exists(self, key: str, value: Buffer) -> None:
        if not await self.exists(key):
            await self.set(key, value)

    async def delete(self, key: str) -> None:
        await asyncio.to_thread(self.delete_sync, key)
