"""Read models from a store that may be running."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from simjury.engine.errors import DamagedModel
from simjury.engine.store.marker import Marker, read_marker
from simjury.engine.surrogate.model import Surrogate

_Model = TypeVar("_Model")


def read_model(root: Path, marker: Marker, name: str) -> Surrogate:
    return read_model_with(Surrogate.read, root, marker, name)


def read_model_with(read: Callable[[Path], _Model], root: Path, marker: Marker, name: str) -> _Model:
    """`read` takes the model's file. If that is damaged or missing, the error says how to get the model back."""
    try:
        return read(root / marker.models[name])
    except (FileNotFoundError, DamagedModel) as error:
        latest = read_marker(root)
        if latest.models.get(name) not in (None, marker.models[name]):  # replaced since `marker` was read
            return read_model_with(read, root, latest, name)
        raise DamagedModel(
            f"{root}: {marker.models[name]} is damaged or missing; repeat the `simjury run` or `simjury calibrate` "
            "that made this store, which trains the model again from the stored rows"
        ) from error


def read_if_sound(root: Path, marker: Marker, name: str, read: Callable[[Path], Any] = Surrogate.read) -> Any:
    """For a run that resumes: the model, or None, with a warning, if it has to be trained again."""
    try:
        return read_model_with(read, root, marker, name)
    except DamagedModel:
        message = f"{root}: {marker.models[name]} is damaged or missing, and is trained again from the stored rows"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
        return None
