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

    from simjury.engine.models.inverse.model import InverseModel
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
    """Fit an indentation model to one laboratory, on reference metals whose tensile curves are known.

    Args:
        references: A table's path or a DataFrame, with a row for each scan. Its columns are `scan`, `load` and
            `tensile`, and optionally `material`, `E (GPa)`, `stress_unit` and `kind`.
        store: The folder in which the measurements and the model are kept. It is then a `model` for `imprint`, and the
            same call again resumes.
        model: "imprint", "load-depth", or the store or file of such a model. It must not be calibrated already.
        unit: The unit of all lengths, in a scan that names none.
        height_unit: The unit of its heights, if they have another.
        pixel: The spacing of a bare matrix of heights, such as "0.2 um".
        address: HOST:PORT of a Ray cluster to train on. By default a private Ray instance is started.
        progress: Is called with the status whenever that changes.

    Returns:
        A row for each variant of the simulations, from the smallest `gap` to the largest. The best three have a
        `weight`.

    Example:
        >>> lab = simjury.imprint_example("lab")
        >>> ranking = simjury.calibrate(lab / "references.csv", "runs/our-lab")
        >>> found = simjury.imprint(lab / "unknown-1.txt", "HV1", model="runs/our-lab")
    """
    from simjury.problems.indentation.estimate.indents import takes_scans
    from simjury.problems.indentation.estimate.specimens import measure_references
    from simjury.problems.indentation.references import read_references

    inverse = load_inverse(model)
    are_scans = takes_scans(inverse, model)
    listed = read_references(references)
    if not inverse.simulations:
        raise SimjuryError(f"{model} is calibrated already; calibrate the model that it came from, on all references")
    if len(listed) > MOST_MATERIALS:
        raise SimjuryError(f"a calibration takes up to {MOST_MATERIALS} materials, not {len(listed)}")
    units = {"unit": unit, "height_unit": height_unit, "pixel": pixel}
    specimens, notes = measure_references(inverse, listed, are_scans, units)
    calibrated = boost(inverse, specimens, store, address=address, notes=notes, progress=progress)
    return _ranking(calibrated)


def _ranking(calibrated: InverseModel) -> pd.DataFrame:
    import pandas as pd

    ranking = pd.DataFrame([{**entry["variant"], "gap": entry["gap"]} for entry in calibrated.record["gaps"]])
    return ranking.assign(weight=pd.Series(calibrated.jury.weights)).fillna(0.0)
