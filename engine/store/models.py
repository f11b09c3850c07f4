"""Read a model from a store that may be running."""

from pathlib import Path

from simjury.engine.errors import SimjuryError
from simjury.engine.store.marker import Marker, read_marker
from simjury.engine.surrogate.model import Surrogate


def read_model(root: Path, marker: Marker, name: str) -> Surrogate:
    try:
        return Surrogate.read(root / marker.models[name])
    except FileNotFoundError as error:
        latest = read_marker(root)
        if latest.models.get(name) in (None, marker.models[name]):
            raise SimjuryError(f"{root} is damaged: {marker.models[name]} is missing; restore it") from error
        return read_model(root, latest, name)  # replaced since `marker` was read
