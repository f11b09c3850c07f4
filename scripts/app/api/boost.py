"""`boost`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.api.load import load_inverse

if TYPE_CHECKING:
    from simjury.engine.inverse.specimen import Specimen
    from simjury.engine.models.inverse.model import InverseModel
    from simjury.engine.study.status import Status


def boost(
    model: InverseModel | PathLike,
    specimens: Sequence[Specimen],
    store: PathLike | None = None,
    *,
    address: str | None = None,
    notes: Mapping[str, Any] | None = None,
    progress: Callable[[Status], None] | None = None,
) -> InverseModel:
    """Calibrate an inverse model on a few specimens whose targets are known. `calibrate` does this for indentation.

    Args:
        model: The uncalibrated model of an inverse campaign, or its store, file or bundled name.
        specimens: What one laboratory measured on each reference specimen.
        store: A folder in which the measurements and the model are kept. The same call again then resumes.
            Without one, the networks are trained in this process, and nothing is written.
        address: HOST:PORT of a Ray cluster to train on. It needs a `store`.
        notes: JSON values to add to the calibrated model's `record`.
        progress: With a `store`, is called with the status whenever that changes.

    Returns:
        The calibrated model.

    Raises:
        SimjuryError: The specimens do not fit the model, or no laboratory's errors could explain them.

    Example:
        >>> steel = simjury.Specimen("steel", repeats=[[2.1, 0.31], [2.0, 0.33]], targets=[1.4, 1.9])
        >>> calibrated = simjury.boost("runs/inverse", [steel], "runs/our-lab")
        >>> table = calibrated.predict("measured.csv")
    """
    from contextlib import closing

    from simjury.actors.launch import RayLaunch
    from simjury.engine.errors import SimjuryError
    from simjury.engine.execute.local import LocalExecutor
    from simjury.engine.inverse.calibration import Calibration
    from simjury.engine.models.inverse.model import InverseModel
    from simjury.engine.study.drive import drive, run_to_end

    uncalibrated = model if isinstance(model, InverseModel) else load_inverse(model)
    calibration = Calibration.checked(uncalibrated, specimens, notes)
    if store is not None:
        run_to_end(calibration, Path(store), RayLaunch(address=address), progress)
        return load_inverse(Path(store).absolute())
    if address:
        raise SimjuryError("`address=` needs a `store=`, from which the calibrated model comes back")
    with closing(LocalExecutor()) as executor:
        calibration.run(lambda study: drive(study, executor))
    assert calibration.model
    return calibration.model
