"""The commit protocol: write and sync rows and models first, and then the marker that names them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from simjury.engine.errors import SimjuryError
from simjury.engine.models.model import Model
from simjury.engine.store import lease, marker
from simjury.engine.store.arrays import TableArrays
from simjury.engine.store.marker import Extent, Marker
from simjury.engine.store.table import Table


class StoreWriter:
    """The one writer of a store. It creates the store, or carries on from its last commit."""

    def __init__(self, root: Path, patience: float = lease.PATIENCE) -> None:
        marker.require_store_or_nothing(root)
        self.root = root
        with _explained(root):
            self._lease = lease.Lease(root, patience)
        self._arrays: dict[str, TableArrays] = {}
        self._committed_models: Mapping[str, Model] = {}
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
        with _explained(self.root):
            extents = {name: self._write_table(name, table) for name, table in tables.items()}
            files = {name: self._write_model(name, model, number) for name, model in models.items()}
            self._publish(Marker(number, extents, files, record))
        for table in tables.values():
            table.changed.clear()
        self._committed_models = dict(models)
        self._arrays = {name: self._arrays[name] for name in tables}
        self._remove_replaced_models()

    def _write_table(self, name: str, table: Table) -> Extent:
        committed = self.marker.tables.get(name)
        if name not in self._arrays:
            open_or_create = TableArrays if committed else TableArrays.create
            self._arrays[name] = open_or_create(self._lease, name, table)
        self._arrays[name].write(table, committed.rows if committed else 0)
        return Extent.of(len(table), table.pending, table.solver_version)

    def _write_model(self, name: str, model: Model, commit: int) -> str:
        """Return the model's file. A new model gets a new file, so that the last commit keeps its own."""
        if model is self._committed_models.get(name):
            return self.marker.models[name]
        file = f"{marker.MODELS}/{name}-{commit}.npz"
        self._lease.write(self.root / file, model.to_bytes())
        return file

    def _publish(self, new: Marker) -> None:
        self._lease.write(self.root / marker.FILE, new.to_bytes())
        self.marker = new

    def _remove_replaced_models(self) -> None:
        stored = set((self.root / marker.MODELS).glob("*.npz"))
        in_use = {self.root / file for file in self.marker.models.values()}
        for path in stored - in_use:
            self._lease.remove(path)


@contextmanager
def _explained(root: Path) -> Iterator[None]:
    """Turn a failure of the disk into an error that tells the user what to do."""
    try:
        yield
    except OSError as error:
        raise SimjuryError(
            f"cannot write to {root}: {error.strerror}; what was committed is safe, so fix that and resume"
        ) from error
