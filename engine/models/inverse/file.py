"""An inverse model as an `.npz` archive of numbers and JSON texts. It holds no code."""

import io
import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from simjury.engine.models.inverse.model import Band, InverseModel, Jury, TrainingSupport
from simjury.engine.models.inverse.simulations import SimulatedRows
from simjury.engine.models.inverse.spec import InverseColumn, InverseSettings, InverseSpec
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.models.surrogate import FORMAT, INVERSE_KIND, Surrogate, below


def write_inverse(model: InverseModel) -> bytes:
    jury = model.jury
    band = model.band
    metadata = {
        "format": FORMAT,
        "kind": INVERSE_KIND,
        "method": model.spec,
        "weights": jury.weights,
        "record": model.record,
        "aids": list(model.auxiliary_models),
        "physics": {name: sheet.physics for name, sheet in model.simulations.items()},
    }
    networks = {f"member{index}": member for index, member in enumerate(jury.members)} | {"band": band.network}
    groups: dict[str, Mapping[str, Any]] = {
        name: each.entries() for name, each in {**networks, **model.auxiliary_models}.items()
    }
    groups |= {"width": {"least": band.least, "factor": band.factor}, "cloud": vars(model.support)}
    groups |= {name: sheet.columns for name, sheet in model.simulations.items()}
    entries = {f"{group}/{name}": entry for group, table in groups.items() for name, entry in table.items()}
    entries["metadata"] = json.dumps(metadata, default=asdict)
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **entries)
    return file.getvalue()


def inverse_from_entries(metadata: Mapping[str, Any], entries: Mapping[str, np.ndarray]) -> InverseModel:
    def network(name: str) -> Surrogate:
        return Surrogate.from_entries(below(entries, f"{name}/"))

    weights = tuple(map(float, metadata["weights"]))
    return InverseModel(
        Jury(_method(metadata["method"]), tuple(network(f"member{n}") for n in range(len(weights))), weights),
        Band(network("band"), **below(entries, "width/")),
        TrainingSupport(**below(entries, "cloud/")),
        metadata["record"],
        {name: network(name) for name in metadata["aids"]},
        {name: SimulatedRows(physics, below(entries, f"{name}/")) for name, physics in metadata["physics"].items()},
    )


def _method(stored: Mapping[str, Any]) -> InverseSpec:
    def tupled(table: Mapping[str, Any]) -> dict[str, Any]:
        return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}

    return InverseSpec(
        {name: InverseColumn(**column) for name, column in stored["features"].items()},
        {name: InverseColumn(**column) for name, column in stored["targets"].items()},
        InverseSettings(**tupled(stored["inverse"])),
        CommitteeSettings(**tupled(stored["committee"])),
        *(stored[key] for key in ("noise", "scatter", "bias")),
    )
