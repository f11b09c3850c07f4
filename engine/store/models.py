"""Read a model from a store that may be running."""

from pathlib import Path

from simjury.engine.errors import DamagedModel
from simjury.engine.models.loading import read_model
from simjury.engine.models.model import Model
from simjury.engine.store.marker import Marker, read_marker


def read_stored_model(root: Path, marker: Marker, name: str) -> Model:
    """The model that `marker` lists as `name`, or its successor if a running campaign has just replaced it."""
    file = marker.models[name]
    try:
        return read_model(root / file)
    except (FileNotFoundError, DamagedModel) as error:
        latest = read_marker(root)
        if latest.models.get(name, file) != file:
            return read_stored_model(root, latest, name)
        raise DamagedModel(
            f"{root}: {file} is damaged or missing; repeat the `simjury run` or `simjury calibrate` "
            "that made this store, which trains the model again from the stored rows"
        ) from error
