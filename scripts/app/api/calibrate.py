"""`calibrate`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.api.boost import boost
from simjury.api.imprint import MODEL
from simjury.api.load import load_inverse
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    import pandas as pd

    from simjury.engine.study.status import Status

MOST_MATERIALS = 32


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

    from simjury.problems.indentation.estimate import indents as reader
    from simjury.problems.indentation.estimate.calibration_range import spans
    from simjury.problems.indentation.estimate.from_scans import measure_indent
    from simjury.problems.indentation.estimate.repeats import choose_repeats, warn_of
    from simjury.problems.indentation.estimate.specimens import as_specimen, describe_reference
    from simjury.problems.indentation.references import read_references

    inverse = load_inverse(model)
    scanned = reader.takes_scans(inverse, model)
    listed = read_references(references)
    if not inverse.simulations:
        raise SimjuryError(f"{model} is calibrated already; calibrate the model that it came from, on all references")
    if len(listed) > MOST_MATERIALS:
        raise SimjuryError(f"a calibration takes up to {MOST_MATERIALS} materials, not {len(listed)}")
    specimens = []
    everything = []
    units = {"unit": unit, "height_unit": height_unit, "pixel": pixel}
    for each in listed:
        tensile = describe_reference(each)
        indents = []
        for path, load in each.scans:
            if not scanned:
                indents += reader.read_indents(inverse, path, str(path))
            elif load is None:
                raise SimjuryError(f"{path} has no load; add the column `load`, with such as 9.81 N or HV1")
            else:
                indents.append(measure_indent(inverse, path, load, str(path), units))
        indents, flags = choose_repeats(inverse, indents)
        warn_of([*(f"{each.tensile}: {note}" for note in tensile.notes), *flags])
        specimens.append(as_specimen(inverse, each.name, indents, tensile, each.E_GPa is not None))
        everything += indents
    calibrated = boost(
        inverse, specimens, store, address=address, notes={"spans": spans(everything)}, progress=progress
    )
    ranking = pd.DataFrame([{**each["variant"], "gap": each["gap"]} for each in calibrated.record["gaps"]])
    return ranking.assign(weight=pd.Series(calibrated.jury.weights)).fillna(0.0)
