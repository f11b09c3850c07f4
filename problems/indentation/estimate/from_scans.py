"""The features that an inverse model takes from a scan, and what the scan leaves uncertain about them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.estimate.indents import Indent
from simjury.problems.indentation.hardening import FLOW
from simjury.problems.indentation.solver.indenter import SHAPES

if TYPE_CHECKING:
    from simjury.engine.models.inverse.model import InverseModel
    from simjury.problems.indentation.features import Imprint
    from simjury.problems.indentation.scan.height_map import HeightMap
    from simjury.problems.indentation.scan.measuring import Reading
    from simjury.problems.indentation.scan.misfit import Misfit

_HARDNESS_MISMATCH = 0.1  # relative: the most by which a scan's hardness may differ from a measured one

# How a bowl moves the features, for each unit of volume; and how much of that a wide scan cannot see.
_BOWL = {"peak": 0.1, "volume": 1, "volume_inner": 0.17, "volume_middle": 0.38, "volume_outer": 0.45}
_USUAL_BOWL = 0.004
_USUAL_NOISE = 0.0012  # `Reading.noise` of the scans whose errors are in the model's `noise`

# A misfit is judged by the relative error that it may make in the flow stresses at these strains.
_JUDGED = [name for name, strain in FLOW.items() if 0.02 <= strain <= 0.2]
_WORTH_A_FLAG = 0.04
_MOST_ERROR = 0.12
_MOST_DISTORTION = 0.015  # over the depth, whatever its effect
# A defect that shows may have done more that looks like another metal. That error in the stress rises from none to its
# greatest while the error that shows rises between these two.
_SHOWING = (0.02, 0.07)
_MOST_HIDDEN = 0.11


def measure_indent(model: InverseModel, source: Any, load_N: float, label: str, units: Mapping[str, Any]) -> Indent:
    """Measure a file or a `HeightMap`. Raises `ScanRefused` if it cannot be measured, or no metal explains it."""
    from simjury.problems.indentation.scan.measuring import measure_scan
    from simjury.problems.indentation.scan.misfit import find_misfit
    from simjury.problems.indentation.scan.reading import read_scan
    from simjury.problems.indentation.scan.traces import trace_of_processing

    def features(imprint: Imprint) -> list[float]:
        values = {"hardness_GPa": 1000 * load_N / imprint.area, **asdict(imprint.pile_up)}
        return [values[name] for name in model.spec.features]

    scan = read_scan(os.fspath(source), **units) if isinstance(source, str | os.PathLike) else source
    try:
        reading = measure_scan(scan, SHAPES["vickers"][0])
    except SimjuryError as error:
        trace = trace_of_processing(scan)
        hint = f". The cause may be that it was {trace}" if trace else ""
        error.args = (f"{label}: {error}{hint}",)  # in place, so that a `ScanRefused` keeps its view
        raise
    reading = replace(reading, misfit=find_misfit(reading))
    by_face = np.array([features(face) for face in reading.by_face])
    indent = Indent(label, np.array(features(reading.imprint)), by_face, reading, load_N)
    return _judged(model, indent, scan)


def require_hardness(indent: Indent, measured_HV: float) -> None:
    """Refuse a scan whose size and load do not give the hardness that was measured in another way."""
    if abs(indent.hardness_HV / measured_HV - 1) > _HARDNESS_MISMATCH:
        raise SimjuryError(
            f"{indent.label}: the scan and a load of {indent.load_N:.4g} N imply a hardness of "
            f"{indent.hardness_HV:.0f} HV, but {measured_HV:.0f} HV was measured; check the load, and the scan's "
            "lateral scale"
        )


def uncertainty_modes(model: InverseModel, indents: Sequence[Indent]) -> np.ndarray:
    """The errors of the scans' mean features beyond those which training allows for, as (modes, features).

    They are a curvature that the scans cannot rule out, more roughness than usual, and whatever keeps simulated metals
    from fitting them.
    """
    readings = [indent.reading for indent in indents if indent.reading]
    if not readings:
        return np.zeros((1, len(model.spec.features)))
    curvature = _excess(float(np.mean([reading.curvature_error for reading in readings])), _USUAL_BOWL)
    bowl = [curvature * _BOWL.get(name, 0) for name in model.spec.features]
    noise = _excess(np.sqrt(np.mean([reading.noise**2 for reading in readings])), _USUAL_NOISE) / _USUAL_NOISE
    roughness = noise / np.sqrt(len(readings)) * model.features.modes(model.spec.noise)
    features = np.mean([indent.features for indent in indents], axis=0)
    misfit = _misfit_errors(model, readings, features)
    hidden = _hidden_error(_stress_error(model, features, misfit))
    in_hardness = np.where(model.features.log, hidden, hidden * features) * model.features.proportional
    return np.vstack([bowl, roughness, misfit, in_hardness])


def _hidden_error(showing: float) -> float:
    """The relative error in stress that a defect may hide, given the error that it shows."""
    return float(np.interp(showing, _SHOWING, (0, _MOST_HIDDEN)))


def _excess(error: float, allowed: float) -> float:
    """The part of a standard error that is beyond the `allowed` one, where the two add in quadrature."""
    return float(np.sqrt(max(error**2 - allowed**2, 0)))


def _misfit_errors(model: InverseModel, readings: Sequence[Reading], features: np.ndarray) -> np.ndarray:
    """The principal (modes, features) of the mean squared error, in the model's coordinates, near these `features`."""
    from simjury.problems.indentation.scan.shapes import FEATURES

    stacked = np.vstack([np.zeros(len(FEATURES)), *(each.misfit.errors for each in readings if each.misfit)])
    _, sizes, directions = np.linalg.svd(stacked / np.sqrt(len(readings)), full_matrices=False)
    errors = dict(zip(FEATURES, directions.T * sizes, strict=True))
    errors["hardness_GPa"] = -errors["area"]
    modes = np.transpose([errors[name] for name in model.spec.features])
    relative = np.isin(model.features.names, ["hardness_GPa", "slope"])
    return np.where(relative & ~model.features.log, modes * features, modes)


def _judged(model: InverseModel, indent: Indent, scan: HeightMap) -> Indent:
    """The indent, with a flag if its misfit matters. One that matters too much is refused."""
    from simjury.problems.indentation.scan.view import ScanRefused

    reading = indent.reading
    assert reading and reading.misfit
    error = _stress_error(model, indent.features, _misfit_errors(model, [reading], indent.features))
    distorted = reading.misfit.distortion > _MOST_DISTORTION
    if error < _WORTH_A_FLAG and not distorted:
        return indent
    cause = _likely_cause(reading.misfit, scan)
    if distorted or error > _MOST_ERROR or model.remoteness(indent.features[None])[0] > 1:
        raise ScanRefused(f"{indent.label}: the imprint's shape is far from anything simulated: {cause}", reading.view)
    total = np.hypot(error, _hidden_error(error))
    flag = f"No simulated metal quite fits the imprint, so the band allows for a further {total:.0%}: {cause}."
    return replace(indent, reading=replace(reading, flags=(*reading.flags, flag)))


def _stress_error(model: InverseModel, features: np.ndarray, modes: np.ndarray) -> float:
    """The relative standard error from these modes. The model is not linear, so each mode counts by its worse side."""
    row = model.features.encode(features[None])
    judged = np.isin(model.targets.names, _JUDGED)
    stresses = model.targets.decode(model.jury(np.vstack([row, row + modes, row - modes])))[:, judged]
    squares = np.mean((stresses[1:] / stresses[0] - 1) ** 2, axis=1)
    return float(np.sqrt(squares.reshape(2, -1).max(axis=0).sum()))


def _likely_cause(misfit: Misfit, scan: HeightMap) -> str:
    from simjury.problems.indentation.scan.traces import trace_of_processing

    trace = trace_of_processing(scan)
    return f"the scan was {trace}" if trace else misfit.explanation
