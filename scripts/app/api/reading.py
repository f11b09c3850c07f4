"""`status`, `load`, `predict` and `open_store`. All are safe while a campaign runs."""

from __future__ import annotations

import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.engine.bundled import bundled_inverse_models, bundled_models
from simjury.engine.campaign.shelves import INVERSE, Shelf
from simjury.engine.campaign.status import DELIVERED, TABLE, Status, read_status
from simjury.engine.errors import SimjuryError
from simjury.engine.store.marker import FORMAT, has_marker, read_marker

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from simjury.engine.inverse.model import InverseModel
    from simjury.engine.surrogate.model import Surrogate


def status(store: PathLike) -> Status:
    """Where the campaign in `store` stands."""
    return read_status(Path(store))


def load(model: PathLike) -> Surrogate | InverseModel:
    """The model in a store, in a model file, or of a bundled name. An unfinished campaign gives its latest."""
    return load_inverse(model) if _is_inverse(model) else load_surrogate(model)


def load_surrogate(model: PathLike) -> Surrogate:
    surrogate = read_surrogate(model)
    for caveat in surrogate.caveats:
        warnings.warn(f"{model}: {caveat}", RuntimeWarning, stacklevel=3)
    return surrogate


def read_surrogate(model: PathLike) -> Surrogate:
    """With no warnings."""
    from simjury.engine.store.models import read_model
    from simjury.engine.surrogate.model import Surrogate

    if (path := _find(model)).is_file():
        return Surrogate.read(path)
    progress, marker = read_status(path), read_marker(path)
    if INVERSE in marker.record:
        raise SimjuryError(f"{model} holds an inverse model, and this needs a forward surrogate")
    if DELIVERED not in marker.models:
        raise SimjuryError(f"{model} has no model yet (its state is {progress.state}); let `simjury run` get further")
    return replace(read_model(path, marker, DELIVERED), state=progress.state.value, tolerance=progress.tolerance)


def load_inverse(model: PathLike) -> InverseModel:
    from simjury.engine.inverse.file import read_inverse
    from simjury.engine.store.models import read_model_with

    if (path := _find(model)).is_file():
        return read_inverse(path)
    if INVERSE not in (marker := read_marker(path)).record:
        raise SimjuryError(f"{model} holds neither an inverse campaign nor a calibration")
    if INVERSE not in marker.models:
        raise SimjuryError(f"{model} has no model yet; repeat the command that began it, and let it finish")
    return read_model_with(read_inverse, path, marker, INVERSE)


def _find(model: PathLike) -> Path:
    """A file, or the folder of a store."""
    path, bundled = Path(model), bundled_models() | bundled_inverse_models()
    if str(model) in bundled and not (path.is_file() or has_marker(path)):
        return bundled[str(model)]
    if not path.exists():
        raise SimjuryError(
            f"{model}: no such store or model file; `simjury run CONFIG --store {model}` makes one, "
            f"and the bundled models are {', '.join(bundled)}"
        )
    return path


def _is_inverse(model: PathLike) -> bool:
    from simjury.engine.surrogate.model import INVERSE_KIND, opened

    if not (path := _find(model)).is_file():
        return INVERSE in read_marker(path).record
    with opened(path) as (metadata, _):
        return metadata.get("kind") == INVERSE_KIND


def predict(model: PathLike, points: Any, *, extrapolate: bool = False) -> pd.DataFrame:
    """`load(model).predict(points)`."""
    return load(model).predict(points, extrapolate=extrapolate)


def open_store(store: PathLike, table: str = TABLE, *, pending: bool = False, arrays: bool = True) -> xr.Dataset:
    """A table's committed rows, in memory, with the campaign's record as attributes.

    A cheaper fidelity's table is `NAME.simulations`.
    Proposals that have no result yet are left out unless `pending` is set.
    With `arrays=False` the array outputs are not read. Do that before `to_dataframe`, which would otherwise repeat
    each row for every combination of their elements.
    """
    import xarray as xr

    from simjury.engine.store.reader import read_table
    from simjury.engine.store.table import RowStatus

    root = Path(store)
    marker = read_marker(root)
    columns = read_table(root, marker, table, arrays)
    dataset = xr.Dataset({name: (c.dimensions, c.values, c.attributes) for name, c in columns.items()})
    record = Shelf(table.rpartition(".")[0]).record(marker)
    dataset.attrs = {
        "format": FORMAT,
        "solver_version": marker.tables[table].solver_version,
        "config": record.get("config"),
        "versions": marker.record.get("versions"),
        "history": record.get("checkpoint", {}).get("history"),
    }
    return dataset if pending else dataset.isel(row=columns["status"].values != RowStatus.PENDING)
