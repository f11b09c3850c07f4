"""The plan of a calibration: keep the measurements in a store, and boost a model on them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.fidelity.boosting import boost
from simjury.engine.inverse.model import InverseModel
from simjury.engine.inverse.networks import Fitter
from simjury.engine.inverse.sampling import Sampling
from simjury.engine.inverse.specimen import Specimen
from simjury.engine.problem import Result
from simjury.engine.store.marker import Marker
from simjury.engine.store.table import Origin, Table
from simjury.engine.variables import Input, Output

TABLE = "measurements"


@dataclass(frozen=True)
class Calibration:
    model: InverseModel
    specimens: Sequence[Specimen]
    notes: Mapping[str, Any] = field(default_factory=dict)  # JSON, for the calibrated model's record
    kind: str = "calibration"

    def facts(self) -> dict[str, Any]:
        network = hashlib.sha256(self.model.jury.members[0].ensemble.kernels[0].tobytes()).hexdigest()
        numbers = [np.nan_to_num(part, nan=-1).tolist() for s in self.specimens for part in list(vars(s).values())[1:]]
        measurements = hashlib.sha256(repr(numbers).encode()).hexdigest()
        names = [specimen.name for specimen in self.specimens]
        identity = {"model": network, "measurements": measurements}
        return identity | {"method": self.model.method, "specimens": names, "notes": self.notes}

    def open(self, root: Path, marker: Marker) -> tuple[Sequence[Sampling], Mapping[str, Table]]:
        """Other measurements would replace a calibration that may be in use, so they are refused."""
        facts = self.facts()
        if marker.record and any(marker.record[key] != facts[key] for key in ("model", "measurements")):
            raise SimjuryError(
                f"{root} holds a calibration with other measurements or another model; give a new --store"
            )
        method = self.model.method
        columns = dict.fromkeys([*method.features, *method.targets], Output())
        table = Table({"specimen": Input(0, len(self.specimens))}, columns)
        for number, specimen in enumerate(self.specimens):
            count, targets = len(specimen.repeats), np.where(specimen.measured, specimen.targets, np.nan)
            rows = table.propose(np.full((count, 1), number), 0, [Origin.MEASURED] * count)
            for row, features in zip(rows, specimen.repeats, strict=True):
                values = dict(zip(columns, [*features, *targets], strict=True))
                table.settle(row, Result(values, np.nan, started=np.nan, worker=-1))
        return [], {TABLE: table}

    def recipe(self, samplings: Sequence[Sampling], fit: Fitter) -> InverseModel:
        model = boost(self.model, self.specimens, fit)
        return replace(model, record={**model.record, **self.notes})
