"""A calibration: keep a laboratory's measurements in a store, and boost an inverse model on them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from simjury.engine.errors import SimjuryError, prefixing_errors
from simjury.engine.inverse.boosting import boost, require_consistent
from simjury.engine.inverse.fits import FitSequence
from simjury.engine.inverse.networks import Fitter
from simjury.engine.inverse.specimen import Specimen
from simjury.engine.models.inverse.model import InverseModel
from simjury.engine.models.surrogate_file import ensemble_to_stored
from simjury.engine.space.variables import Input, Output
from simjury.engine.store.table import Origin, Table
from simjury.engine.study.names import Kind
from simjury.engine.study.store import StudyStore

MEASUREMENTS = "measurements"  # the name of its table


class Calibration(FitSequence):
    """Boosts the model `uncalibrated` on `specimens`. `notes` are JSON, for the calibrated model's record."""

    kind = Kind.CALIBRATION
    mismatch = "a different calibration"

    def __init__(
        self, uncalibrated: InverseModel, specimens: Sequence[Specimen], notes: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__()
        self._uncalibrated = uncalibrated
        self._specimens = specimens
        self._notes = notes or {}

    @classmethod
    def checked(
        cls, uncalibrated: InverseModel, specimens: Sequence[Specimen], notes: Mapping[str, Any] | None = None
    ) -> "Calibration":
        """Refuse a model that cannot be calibrated, and specimens that do not fit it."""
        if not uncalibrated.simulations:
            raise SimjuryError(
                "this model is calibrated already; calibrate the one that it came from, on all specimens"
            )
        if not specimens or len({specimen.name for specimen in specimens}) < len(specimens):
            raise SimjuryError("a calibration needs one or more specimens, each with a name of its own")
        for specimen in specimens:
            with prefixing_errors(f"the specimen '{specimen.name}'"):
                _check_specimen(specimen, uncalibrated)
        require_consistent(uncalibrated, specimens)
        return cls(uncalibrated, specimens, notes)

    def facts(self) -> dict[str, Any]:
        return {
            **self._checksums(),
            "method": self._uncalibrated.spec,
            "specimens": [specimen.name for specimen in self._specimens],
            "notes": self._notes,
        }

    def recipe(self, fit: Fitter) -> InverseModel:
        model = boost(self._uncalibrated, self._specimens, fit)
        return replace(model, record={**model.record, **self._notes})

    def resume(self, store: StudyStore) -> None:
        """Other measurements would replace a calibration that may be in use, so they are refused."""
        if store.record:
            for key, checksum in self._checksums().items():
                if store.record.recipe[key] != checksum:
                    raise store.refusal(self, "of other measurements or another model")
        self.tables = {MEASUREMENTS: self._measurements()}
        super().resume(store)

    def _checksums(self) -> dict[str, str]:
        """What identifies the model and the measurements. Stores hold these, so their making may not change."""
        _, parameters = ensemble_to_stored(self._uncalibrated.jury.members[0].ensemble)
        first_array = next(iter(parameters.values()))  # of a network, its first layer
        numbers = []
        for specimen in self._specimens:
            for array in (specimen.repeats, specimen.targets, specimen.measured, specimen.uncertainty_modes):
                numbers.append(np.nan_to_num(array, nan=-1).tolist())
        return {
            "model": hashlib.sha256(first_array.tobytes()).hexdigest(),
            "measurements": hashlib.sha256(repr(numbers).encode()).hexdigest(),
        }

    def _measurements(self) -> Table:
        """A row for each repeat: the specimen's number, the measured features, and the targets that are known."""
        spec = self._uncalibrated.spec
        columns = dict.fromkeys([*spec.features, *spec.targets], Output())
        table = Table({"specimen": Input(0, len(self._specimens))}, columns)
        for number, specimen in enumerate(self._specimens):
            count = len(specimen.repeats)
            targets = np.where(specimen.measured, specimen.targets, np.nan)
            rows = table.propose(np.full((count, 1), number), 0, [Origin.MEASURED] * count)
            for row, features in zip(rows, specimen.repeats, strict=True):
                table.borrow(row, dict(zip(columns, [*features, *targets], strict=True)))
        return table


def _check_specimen(specimen: Specimen, model: InverseModel) -> None:
    """Refuse arrays whose shapes or values do not suit the model."""
    features = model.features
    targets = model.targets
    if specimen.repeats.shape[1:] != (len(features.names),) or not len(specimen.repeats):
        raise SimjuryError(f"`repeats` needs one or more rows of {', '.join(features.names)}")
    shapes = {specimen.targets.shape, specimen.measured.shape, specimen.uncertainty_modes.shape[1:]}
    if shapes != {(len(targets.names),)}:
        raise SimjuryError(f"`targets`, `measured` and each mode need a value for each of {', '.join(targets.names)}")
    needed = (specimen.repeats, specimen.targets[targets.shared], specimen.uncertainty_modes[:, targets.shared])
    if not all(np.isfinite(part).all() for part in needed):
        raise SimjuryError("its features, and its targets that all families have, must be finite")
    if (specimen.repeats[:, features.log] <= 0).any() or (specimen.targets[targets.log] <= 0).any():
        raise SimjuryError("its log-scaled features and targets must be positive")
    if not (specimen.measured & ~np.isnan(specimen.targets)).any():
        raise SimjuryError("at least one of its targets must be measured")
