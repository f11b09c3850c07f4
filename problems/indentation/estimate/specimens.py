"""A reference material, as a calibration takes it: its indents beside its tensile curve."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.inverse.specimen import Specimen
from simjury.problems.indentation.estimate.calibration_range import spans
from simjury.problems.indentation.estimate.from_scans import measure_indent
from simjury.problems.indentation.estimate.indents import Indent, read_indents
from simjury.problems.indentation.estimate.modulus import HANDBOOK_ERROR
from simjury.problems.indentation.estimate.repeats import choose_repeats, warn_of
from simjury.problems.indentation.estimate.rigid import model_modulus, rigid_features
from simjury.problems.indentation.hardening import FLOW
from simjury.problems.indentation.references import Reference
from simjury.problems.indentation.stress_strain import uncertainty_modes
from simjury.problems.indentation.tensile import Described, read_tensile

if TYPE_CHECKING:
    from simjury.engine.models.inverse.model import InverseModel

_ELASTIC_SLOPE_ERROR = 0.2  # relative, of a modulus that is a tensile curve's own slope


def measure_references(
    model: InverseModel, references: Sequence[Reference], are_scans: bool, units: Mapping[str, str | None]
) -> tuple[list[Specimen], dict[str, Any]]:
    """A specimen for each reference, and the notes that the calibrated model is to keep in its record.

    The references' files are scans, which take the `units` that they lack, or else load-depth tables.
    """
    specimens = []
    all_indents = []
    for reference in references:
        tensile = describe_reference(reference)
        indents = _measure_scans(model, reference, units) if are_scans else _read_tables(model, reference)
        indents, flags = choose_repeats(model, indents)
        tensile_flags = [f"{reference.tensile}: {note}" for note in tensile.notes]
        warn_of(tensile_flags + flags, stacklevel=4)
        specimens.append(as_specimen(model, reference.name, indents, tensile, reference.E_GPa is not None))
        all_indents += indents
    return specimens, {"spans": spans(all_indents)}


def _measure_scans(model: InverseModel, reference: Reference, units: Mapping[str, str | None]) -> list[Indent]:
    indents = []
    for path, load_N in reference.scans:
        if load_N is None:
            raise SimjuryError(f"{path} has no load; add the column `load`, with such as 9.81 N or HV1")
        indents.append(measure_indent(model, path, load_N, str(path), units))
    return indents


def _read_tables(model: InverseModel, reference: Reference) -> list[Indent]:
    indents = []
    for path, _ in reference.scans:
        indents += read_indents(model, path, str(path))
    return indents


def describe_reference(reference: Reference) -> Described:
    """Read a reference's tensile curve. One whose modulus is neither given nor credible is refused."""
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
    """The features and targets of one reference, both as they would be under a rigid indenter."""
    names = model.targets.names
    values = {"E_GPa": model_modulus(indents, tensile.E_GPa), **tensile.flow_MPa}
    measured = {"E_GPa": modulus_given} | {key: strain <= tensile.measured_to for key, strain in FLOW.items()}
    modes = uncertainty_modes(tensile.measured_to, HANDBOOK_ERROR if modulus_given else _ELASTIC_SLOPE_ERROR)
    return Specimen(
        name,
        rigid_features(model, indents),
        np.array([values.get(key, np.nan) for key in names]),
        np.array([measured.get(key, False) for key in names]),
        np.array([[mode.get(key, 0.0) for key in names] for mode in modes]),
    )
