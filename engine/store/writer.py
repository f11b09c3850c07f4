"""The commit protocol: write and sync rows and models first, and then the marker that names them."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from zarr.codecs import ZstdCodec
from zarr.core.buffer import Buffer
from zarr.storage import LocalStore

from simjury.engine.errors import SimjuryError
from simjury.engine.models.model import Model
from simjury.engine.store import lease, marker
from simjury.engine.store.marker import Extent, Marker
from simjury.engine.store.table import Table

# Reading costs by the chunk, and a commit by the size of each column's last one.
_CHUNK_NUMBERS = 8192
_CHUNK_ROWS = 1024
_CHUNK_VALUES = 2**17
_COLUMNS_AT_ONCE = 16  # so that their waits for the disk overlap


class StoreWriter:
    """The one writer of a store. It creates the store, or carries on from its last commit."""

    def __init__(self, root: Path, patience: float = lease.PATIENCE) -> None:
        marker.require_store_or_nothing(root)
        self.root = root
        with _explained(root):
            self._lease = lease.Lease(root, patience)
        self._zarr = _LeasedStore(root, self._lease)
        self._arrays: dict[str, dict[str, Any]] = {}
        self._models: Mapping[str, Model] = {}
        try:
            if not marker.has_marker(root):
                with _explained(root):
                    self._publish(Marker())
            self.marker = marker.read_marker(root)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._lease.release()

    def attach(self, name: str, content: bytes) -> None:
        """Write a file that later commits rely on."""
        with _explained(self.root):
            self._lease.write(self.root / name, content)

    def commit(self, tables: Mapping[str, Table], models: Mapping[str, Model], record: Mapping[str, Any]) -> None:
        """Make this the store's state, all at once or not at all. Only what changed is written."""
        number = self.marker.commit + 1
        files = {}
        with _explained(self.root):
            extents = {name: self._write_table(name, table) for name, table in tables.items()}
            for name, model in models.items():
                if model is self._models.get(name):
                    files[name] = self.marker.models[name]
                else:
                    files[name] = f"{marker.MODELS}/{name}-{number}.npz"
                    self._lease.write(self.root / files[name], model.to_bytes())
            self._publish(Marker(number, extents, files, record))
        for table in tables.values():
            table.changed.clear()
        self._models = dict(models)
        self._arrays = {name: self._arrays[name] for name in tables}
        for path in set((self.root / marker.MODELS).glob("*.npz")) - {self.root / file for file in files.values()}:
            self._lease.remove(path)

    def _publish(self, new: Marker) -> None:
        self._lease.write(self.root / marker.FILE, new.to_bytes())
        self.marker = new

    def _write_table(self, name: str, table: Table) -> Extent:
        old = self.marker.tables.get(name)
        if name not in self._arrays:
            self._arrays[name] = self._open_table(name, table) if old else self._create_table(name, table)
        arrays = self._arrays[name]
        added = np.arange(old.rows if old else 0, len(table))
        settled = np.r_[added, np.fromiter(table.changed, int)]
        changed = {key: settled if key in table.blanks else added for key in arrays}

        def write(key: str) -> None:
            array = arrays[key]
            if array.shape[0] != len(table):
                array.resize(table.columns[key].shape)
            size = array.chunks[0]
            for chunk in np.unique(changed[key] // size).tolist():
                rows = slice(chunk * size, (chunk + 1) * size)
                array[rows] = table.columns[key][rows]

        _for_each(write, [key for key, array in arrays.items() if len(changed[key]) or array.shape[0] != len(table)])
        return Extent.of(len(table), table.pending, table.solver_version)

    def _open_table(self, name: str, table: Table) -> dict[str, Any]:
        arrays = {key: zarr.open_array(self._zarr, path=f"tables/{name}/{key}") for key in table.columns}
        return {key: array.with_config({"write_empty_chunks": True}) for key, array in arrays.items()}

    def _create_table(self, name: str, table: Table) -> dict[str, Any]:
        self._lease.remove(self.root / "tables" / name)  # what an unfinished commit left
        attributes = {
            "columns": list(table.columns),
            "results": list(table.blanks),
            "solver_version": table.solver_version,
        }
        group = zarr.create_group(self._zarr, path=f"tables/{name}", attributes=attributes)
        units = {key: v.unit for key, v in table.inputs.items()} | {key: v.unit for key, v in table.outputs.items()}

        def create(key: str) -> None:
            values = table.columns[key]
            cell = values.shape[1:]
            most = _CHUNK_ROWS if cell or values.dtype == object else _CHUNK_NUMBERS
            group.create_array(
                key,
                shape=(0, *cell),
                chunks=(int(np.clip(_CHUNK_VALUES // np.prod(cell), 1, most)), *cell),
                dtype=str if values.dtype == object else values.dtype,
                fill_value={"O": "", "f": np.nan, "i": -1}[values.dtype.kind],
                compressors=ZstdCodec(checksum=True),
                dimension_names=["row", *(f"{key}_{axis}" for axis in range(len(cell)))],
                attributes={"units": units[key]} if units.get(key) else {},
            )

        _for_each(create, table.columns)
        return self._open_table(name, table)


def _for_each(write: Callable[[str], None], columns: Iterable[str]) -> None:
    """No write outlasts this call, even if another fails."""
    with ThreadPoolExecutor(_COLUMNS_AT_ONCE) as threads:
        list(threads.map(write, columns))


@contextmanager
def _explained(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SimjuryError(
            f"cannot write to {root}: {error.strerror}; what was committed is safe, so fix that and resume"
        ) from error


class _LeasedStore(LocalStore):
    """Zarr's own store neither syncs nor fences its writes."""

    def __init__(self, root: Path, held: lease.Lease) -> None:
        super().__init__(root)
        self._lease = held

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
