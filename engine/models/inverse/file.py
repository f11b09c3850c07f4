"""An inverse model as the entries of a model file. Each part's entries are named `PART/NAME`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from simjury.engine.models.archive import (
    INVERSE_KIND,
    METADATA,
    add_prefix,
    read_metadata,
    under_prefix,
    write_archive,
    write_metadata,
)
from simjury.engine.models.inverse.model import Band, InverseModel, Jury, TrainingSupport
from simjury.engine.models.inverse.simulations import SimulatedRows
from simjury.engine.models.inverse.spec import InverseColumn, InverseSettings, InverseSpec
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.models.surrogate_file import surrogate_from_entries, surrogate_to_entries


def write_inverse(model: InverseModel) -> bytes:
    """The content of the model's file."""
    networks = {f"member{index}": member for index, member in enumerate(model.jury.members)}
    networks["band"] = model.band.network
    networks |= model.auxiliary_models

    entries: dict[str, Any] = {}
    for name, network in networks.items():
        entries |= add_prefix(f"{name}/", surrogate_to_entries(network))
    entries |= add_prefix("width/", {"least": model.band.least, "factor": model.band.factor})
    entries |= add_prefix("cloud/", vars(model.support))
    for name, rows in model.simulations.items():
        entries |= add_prefix(f"{name}/", rows.columns)
    metadata = {
        "kind": INVERSE_KIND,
        "method": model.spec,
        "weights": model.jury.weights,
        "record": model.record,
        "aids": list(model.auxiliary_models),
        "physics": {name: rows.physics for name, rows in model.simulations.items()},
    }
    entries[METADATA] = write_metadata(metadata)
    return write_archive(entries, compressed=True)


def inverse_from_entries(entries: Mapping[str, np.ndarray]) -> InverseModel:
    """Entries that are missing or malformed raise what `open_archive` reports as damage."""

    def part(name: str) -> dict[str, np.ndarray]:
        return under_prefix(f"{name}/", entries)

    def network(name: str) -> Surrogate:
        return surrogate_from_entries(part(name))

    metadata = read_metadata(entries)
    weights = tuple(map(float, metadata["weights"]))
    members = tuple(network(f"member{index}") for index in range(len(weights)))
    return InverseModel(
        Jury(_read_spec(metadata["method"]), members, weights),
        Band(network("band"), **part("width")),
        TrainingSupport(**part("cloud")),
        metadata["record"],
        {name: network(name) for name in metadata["aids"]},
        {name: SimulatedRows(physics, part(name)) for name, physics in metadata["physics"].items()},
    )


def _read_spec(stored: Mapping[str, Any]) -> InverseSpec:
    return InverseSpec(
        features={name: InverseColumn(**column) for name, column in stored["features"].items()},
        targets={name: InverseColumn(**column) for name, column in stored["targets"].items()},
        inverse=InverseSettings(**_with_tuples(stored["inverse"])),
        committee=CommitteeSettings(**_with_tuples(stored["committee"])),
        noise=stored["noise"],
        scatter=stored["scatter"],
        bias=stored["bias"],
    )


def _with_tuples(settings: Mapping[str, Any]) -> dict[str, Any]:
    """JSON gives back a list where settings held a tuple."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in settings.items()}
