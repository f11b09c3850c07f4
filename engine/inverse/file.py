"""An inverse model as an `.npz` archive of numbers and JSON texts. It holds no code."""

import io
import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from simjury.engine.committee.settings import CommitteeSettings
from simjury.engine.errors import SimjuryError
from simjury.engine.inverse.model import Band, Cloud, InverseModel, Jury
from simjury.engine.inverse.rows import Sheet
from simjury.engine.inverse.settings import Column, InverseSettings, Method
from simjury.engine.surrogate.model import FORMAT, INVERSE_KIND, Surrogate, below, opened


def write_inverse(model: InverseModel) -> bytes:
    jury, band = model.jury, model.band
    metadata = {
        "format": FORMAT,
        "kind": INVERSE_KIND,
        "method": model.method,
        "weights": jury.weights,
        "record": model.record,
        "aids": list(model.aids),
        "physics": {name: sheet.physics for name, sheet in model.sheets.items()},
    }
    networks = {f"member{index}": member for index, member in enumerate(jury.members)} | {"band": band.network}
    groups: dict[str, Mapping[str, Any]] = {name: each.entries() for name, each in {**networks, **model.aids}.items()}
    groups |= {"width": {"least": band.least, "factor": band.factor}, "cloud": vars(model.cloud)}
    groups |= {name: sheet.columns for name, sheet in model.sheets.items()}
    entries = {f"{group}/{name}": entry for group, table in groups.items() for name, entry in table.items()}
    entries["metadata"] = json.dumps(metadata, default=asdict)
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **entries)
    return file.getvalue()


def read_inverse(path: Path) -> InverseModel:
    with opened(path) as (metadata, entries):
        if metadata.get("kind") != INVERSE_KIND:
            raise SimjuryError(f"{path} is a forward surrogate; give the model of an inverse campaign or a calibration")

        def network(name: str) -> Surrogate:
            return Surrogate.from_entries(below(entries, f"{name}/"))

        weights = tuple(map(float, metadata["weights"]))
        return InverseModel(
            Jury(_method(metadata["method"]), tuple(network(f"member{n}") for n in range(len(weights))), weights),
            Band(network("band"), **below(entries, "width/")),
            Cloud(**below(entries, "cloud/")),
            metadata["record"],
            {name: network(name) for name in metadata["aids"]},
            {name: Sheet(physics, below(entries, f"{name}/")) for name, physics in metadata["physics"].items()},
        )


def _method(stored: Mapping[str, Any]) -> Method:
    def tupled(table: Mapping[str, Any]) -> dict[str, Any]:
        return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}

    return Method(
        {name: Column(**column) for name, column in stored["features"].items()},
        {name: Column(**column) for name, column in stored["targets"].items()},
        InverseSettings(**tupled(stored["inverse"])),
        CommitteeSettings(**tupled(stored["committee"])),
        *(stored[key] for key in ("noise", "scatter", "bias")),
    )
