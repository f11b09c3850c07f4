"""`calibrate`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.api.imprint import MODEL, spans
from simjury.api.reading import load_inverse
from simjury.api.running import run_course
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    import pandas as pd

    from simjury.engine.campaign.status import Status
    from simjury.engine.fidelity.boosting import Specimen
    from simjury.engine.inverse.model import InverseModel
    from simjury.problems.indentation.estimate.indents import Indent
    from simjury.problems.indentation.references import Reference
    from simjury.problems.indentation.tensile import Described

MOST_MATERIALS = 32
_MODULUS_DOUBT = {True: 0.05, False: 0.2}  # if it was given, and if it is a tensile curve's own slope


def calibrate(
    references: Any,
    store: PathLike,
    *,
    model: PathLike = MODEL,
    unit: str | None = None,
    height_unit: str | None = None,
    pixel: str | None = None,
    address: str | None = None,
    progress: Callable[[Status], None] | None = None,
) -> pd.DataFrame:
    """Fit `model` to one laboratory. `store` is then a model for `imprint`, and the same call again resumes.

    `references` is a table or DataFrame with a row for each scan: `scan`, `load` and `tensile`, and optionally
    `material`, `E (GPa)`, `stress_unit` and `kind`. Returns the variants, from the smallest gap to the largest, with
    the weights of the best three.
    """
    import pandas as pd

    from simjury.engine.fidelity.boosting import require_consistent
    from simjury.engine.inverse.calibration import Calibration
    from simjury.problems.indentation.estimate import indents as reader
    from simjury.problems.indentation.estimate.from_scans import measure_indent
    from simjury.problems.indentation.references import read_references

    inverse = load_inverse(model)
    scanned, listed = reader.takes_scans(inverse, model), read_references(references)
    if not inverse.sheets:
        raise SimjuryError(f"{model} is calibrated already; calibrate the model that it came from, on all references")
    if len(listed) > MOST_MATERIALS:
        raise SimjuryError(f"a calibration takes up to {MOST_MATERIALS} materials, not {len(listed)}")
    specimens, everything, units = [], [], {"unit": unit, "height_unit": height_unit, "pixel": pixel}
    for each in listed:
        tensile, indents = _describe(each), []
        for path, load in each.scans:
            if not scanned:
                indents += reader.read_indents(inverse, path, str(path))
            elif load is None:
                raise SimjuryError(f"{path} has no load; add the column `load`, with such as 9.81 N or HV1")
            else:
                indents.append(measure_indent(inverse, path, load, str(path), units))
        indents, flags = reader.choose_repeats(inverse, indents)
        reader.warn_of([*(f"{each.tensile}: {note}" for note in tensile.notes), *flags])
        specimens.append(as_specimen(inverse, each.name, indents, tensile, each.E_GPa is not None))
        everything += indents
    require_consistent(inverse, specimens)
    run_course(Calibration(inverse, specimens, {"spans": spans(everything)}), (), store, None, address, progress)
    calibrated = load_inverse(store)
    ranking = pd.DataFrame([{**each["variant"], "gap": each["gap"]} for each in calibrated.record["gaps"]])
    return ranking.assign(weight=pd.Series(calibrated.jury.weights)).fillna(0.0)


def _describe(reference: Reference) -> Described:
    from simjury.problems.indentation.tensile import read_tensile

    curve = read_tensile(reference.tensile, reference.unit, reference.kind)
    try:
        described = curve.describe(reference.E_GPa)
    except SimjuryError as error:
        raise SimjuryError(f"{reference.tensile}: {error}") from error
    if not described.E_measured:
        raise SimjuryError(
            f"{reference.tensile}: its elastic slope, {described.E_GPa:.3g} GPa, is not credible as the modulus; "
            "add the column `E (GPa)` to the references"
        )
    return described


def as_specimen(
    model: InverseModel, name: str, indents: Sequence[Indent], tensile: Described, modulus_given: bool = True
) -> Specimen:
    import numpy as np

    from simjury.engine.fidelity.boosting import Specimen
    from simjury.problems.indentation.estimate.indents import matrix
    from simjury.problems.indentation.hardening import FLOW
    from simjury.problems.indentation.stress_strain import doubts

    values, names = {"E_GPa": tensile.E_GPa, **tensile.flow_MPa}, model.targets.names
    measured = {"E_GPa": modulus_given} | {key: strain <= tensile.measured_to for key, strain in FLOW.items()}
    modes = doubts(tensile.measured_to, _MODULUS_DOUBT[modulus_given])
    return Specimen(
        name,
        matrix(indents),
        np.array([values.get(key, np.nan) for key in names]),
        np.array([measured.get(key, False) for key in names]),
        np.array([[mode.get(key, 0.0) for key in names] for mode in modes]),
    )
