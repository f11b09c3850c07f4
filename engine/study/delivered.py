"""Find and load the model that a store, a file or a bundled name stands for."""

import os
from dataclasses import replace
from pathlib import Path

from simjury.engine.bundled import bundled_inverse_models, bundled_models
from simjury.engine.errors import SimjuryError
from simjury.engine.models.loading import read_model
from simjury.engine.models.model import Model
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.store.marker import has_marker, read_marker
from simjury.engine.store.models import read_stored_model
from simjury.engine.study.names import Kind
from simjury.engine.study.status import read_status


def load_model(source: str | os.PathLike[str]) -> Model:
    """A forward or an inverse model. An unfinished campaign gives its latest, which knows that it is unfinished."""
    path = _find(source)
    if path.is_file():
        return read_model(path)
    status = read_status(path)
    marker = read_marker(path)
    name = status.kind.delivered_model
    if status.kind == Kind.ANALYSIS:
        raise SimjuryError(f"{source} holds the simulations of an analysis, and no model")
    if name not in marker.models:
        raise SimjuryError(
            f"{source} has no model yet (its state is {status.state}); repeat the `simjury run` or "
            "`simjury calibrate` that began it, and let that get further"
        )
    model = read_stored_model(path, marker, name)
    if isinstance(model, Surrogate):
        return replace(model, state=status.state.value, tolerance=status.tolerance)
    return model


def _find(source: str | os.PathLike[str]) -> Path:
    """A model's file, or the folder of a store. The user's own come before a bundled model of the same name."""
    path = Path(source)
    bundled = bundled_models() | bundled_inverse_models()
    if str(source) in bundled and not (path.is_file() or has_marker(path)):
        return bundled[str(source)]
    if not path.exists():
        raise SimjuryError(
            f"{source}: no such store or model file; `simjury run` makes a store, "
            f"and the bundled models are {', '.join(bundled)}"
        )
    return path
