"""Read a tensile test, and keep the part of it that measures the material."""

import os

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.tensile.curve import TensileCurve
from simjury.problems.indentation.tensile.elastic_line import METALS_MPA, fit_elastic_line
from simjury.problems.indentation.tensile.file import Kind, Record, read_record
from simjury.problems.indentation.tensile.necking import up_to_necking

_FEWEST_ROWS = 3
_LOWEST_STRAIN = -0.05  # below this, the record is not of a test in tension
_TRUE_STRAINS = (-1, 10)  # wild readings are clipped to these, so that their exponential is finite
# The zero of strain is left alone if it is off by less than either of these.
_SLACK_STRAIN = 5e-4
_SLACK_SHARE = 0.02  # of the greatest elastic strain
# These tell a fraction from a percentage, where the strain has no unit.
_MAY_BE_PERCENT_ABOVE = 1.2  # the greatest strain
_LARGEST_FRACTION = 3
_LARGEST_ELASTIC_STRAIN = 0.06


def read_tensile(path: str | os.PathLike[str], unit: str | None = None, kind: Kind | None = None) -> TensileCurve:
    """Read a tensile test from a table with columns of strain and stress.

    A toe or an offset zero of strain is removed, and the curve is cut at necking.

    Args:
        path: The table's file.
        unit: The unit of stress, such as "MPa" or "ksi", if the header lacks it.
        kind: "true" or "engineering", if the header does not say.

    Returns:
        The curve, in true strain and true stress.

    Raises:
        SimjuryError: The unit or the kind is missing or contradicts the header, or the rows are no tensile curve.

    Example:
        >>> curve = read_tensile("steel.csv", unit="ksi", kind="engineering")
        >>> proof_stress = curve.describe(205).flow_MPa["flow2_MPa"]
    """
    path = os.fspath(path)
    record = read_record(path, unit, kind)
    strain = record.strain
    stress = record.stress_MPa
    if len(strain) < _FEWEST_ROWS or not _is_tension(strain, stress):
        raise SimjuryError(f"{path}: a tensile curve needs at least three rows, with tension positive")
    notes = []
    if _is_percent(path, record):
        strain = strain / 100
        notes.append("the strain has no unit, and is read as percent: only then is the elastic slope a metal's")
    strain, stress = _without_toe(strain, stress)

    force = stress  # over the original section
    if record.kind == "true":
        force = stress * np.exp(-np.clip(strain, *_TRUE_STRAINS))
    kept = up_to_necking(strain, force)
    strain = strain[kept]
    stress = stress[kept]
    if len(strain) < 2 or strain.min() < _LOWEST_STRAIN:
        raise SimjuryError(f"{path}: a tensile curve must rise from zero strain, with tension positive")
    if record.kind == "true":
        return TensileCurve(strain, stress, tuple(notes))
    return TensileCurve(np.log1p(strain), stress * (1 + strain), tuple(notes))


def _is_tension(strain: np.ndarray, stress: np.ndarray) -> bool:
    """Whether the stress of greatest magnitude is positive, and is reached by stretching."""
    return bool(stress.max() > 0 and stress.max() >= -stress.min() and strain[np.argmax(stress)] >= strain[0])


def _is_percent(path: str, record: Record) -> bool:
    """Whether a strain without a unit can only be in percent. If it may be either, or neither, it is refused."""
    stress = record.stress_MPa
    heading = record.strain_heading
    last_loaded = np.flatnonzero(stress >= stress.max() / 2)[-1]  # an extensometer reads anything after fracture
    reach = record.strain[: last_loaded + 1].max()
    as_percent = None if record.has_strain_unit else fit_elastic_line(record.strain / 100, stress)
    softest, stiffest = METALS_MPA
    if as_percent and reach > _MAY_BE_PERCENT_ABOVE and softest <= as_percent.slope_MPa <= stiffest:
        return True
    if reach > _LARGEST_FRACTION:
        raise SimjuryError(f"{path}: a strain of {reach:g} is no fraction; if it is in percent, write '{heading} (%)'")
    if as_percent is None or as_percent.slope_MPa > stiffest:
        return False
    if stress.max() > _LARGEST_ELASTIC_STRAIN * as_percent.slope_MPa / 100:
        raise SimjuryError(
            f"{path}: as a fraction, the strain gives an elastic slope of only {as_percent.slope_MPa / 1e5:.2g} GPa; "
            f"if it is in percent, write '{heading} (%)', and if not, '{heading} (mm/mm)'"
        )
    return False


def _without_toe(strain: np.ndarray, stress: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The curve, with its strain counted from where its elastic line meets zero stress."""
    line = fit_elastic_line(strain, stress)
    if line is None:
        return strain, stress
    origin = max(line.origin, strain[0] - stress[0] / line.slope_MPa)  # the test does not begin with plastic strain
    if abs(origin) <= max(_SLACK_STRAIN, _SLACK_SHARE * stress.max() / line.slope_MPa):
        return strain, stress
    half_loaded = np.argmax(stress > stress.max() / 2)
    kept = (strain >= origin) | (np.arange(len(strain)) > half_loaded)
    return strain[kept] - origin, stress[kept]
