"""From the indents of one specimen to its stress-strain curve, with a band."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from simjury.engine.models.inverse.estimate import HALF_BAND, Estimate, Known
from simjury.problems.indentation import stress_strain
from simjury.problems.indentation.estimate import modulus, real_metals, size_effect
from simjury.problems.indentation.estimate.calibration_range import CalibrationRange
from simjury.problems.indentation.estimate.from_scans import uncertainty_modes
from simjury.problems.indentation.estimate.indents import Indent
from simjury.problems.indentation.estimate.repeats import choose_repeats
from simjury.problems.indentation.estimate.result import Interval, TensileEstimate
from simjury.problems.indentation.estimate.rigid import model_modulus, rigid_features, true_modulus
from simjury.problems.indentation.hardening import FLOW

if TYPE_CHECKING:
    from simjury.engine.models.inverse.model import InverseModel

_DIAGONAL_ERROR = 0.01  # relative: where the corners are taken to be, and the lateral scale
# Below this elastic strain an imprint hardly springs back. The model then reads the modulus low, as of lead and tin,
# so the upper end of its interval is raised, by at most this factor.
_SEEN_STRAIN = 0.003
_UNSEEN_FACTOR = 1.5
_MODULUS = "E_GPa"
_PROOF_STRESS = "flow2_MPa"
_TYPICAL_STRESS = "flow100_MPa"  # the one that an indent fixes best


def choose_and_estimate(
    model: InverseModel, indents: Sequence[Indent], E_GPa: float | None = None
) -> tuple[TensileEstimate, list[Indent]]:
    """The estimate from all indents of one specimen, and those of them that were fit to be pooled for it."""
    deep_enough, depth_flags = size_effect.choose_depths(model, indents)
    repeats, repeat_flags = choose_repeats(model, deep_enough)
    return estimate_tensile(model, repeats, depth_flags + repeat_flags, E_GPa), repeats


def estimate_tensile(
    model: InverseModel, indents: Sequence[Indent], flags: Sequence[str] = (), E_GPa: float | None = None
) -> TensileEstimate:
    """Pool indents that `choose_depths` and `choose_repeats` have passed. Their `flags` are passed on.

    `E_GPa` is the metal's modulus, if that is known. Indents that contradict it, or imply no real metal, are refused.
    """
    flags = list(flags)
    features = rigid_features(model, indents)
    by_face = [indent.by_face for indent in indents if indent.by_face is not None]
    faces = np.vstack(by_face) if by_face else None
    errors = uncertainty_modes(model, indents)
    calibrated = CalibrationRange.of(model)
    lost_share = calibrated.lost_share(indents, flags) if calibrated else 0.0
    if lost_share:
        errors = np.vstack([errors, lost_share * model.features.modes(model.spec.bias)])

    targets = _intervals(model, indents, model.pool(features, faces, errors))
    real_metals.require_metallic(targets[_PROOF_STRESS].value, targets[_MODULUS].value)
    advice = _what_to_check(indents)
    if E_GPa is None:
        real_metals.require_possible(targets[_MODULUS], targets[_TYPICAL_STRESS], advice)
        targets[_MODULUS] = real_metals.nearest_possible(targets[_MODULUS], targets[_TYPICAL_STRESS], advice, flags)
    else:
        modulus.require_agreement(E_GPa, targets[_MODULUS], advice)
        known = Known(_MODULUS, model_modulus(indents, E_GPa), modulus.HANDBOOK_ERROR)
        targets = _intervals(model, indents, model.pool(features, faces, errors, known))
        targets[_MODULUS] = modulus.as_interval(E_GPa)
        real_metals.require_possible(targets[_MODULUS], targets[_TYPICAL_STRESS], advice)
    targets |= _with_size_effect(model, indents, targets)

    value = {name: interval.value for name, interval in targets.items()}
    lower = {name: interval.lower for name, interval in targets.items()}
    upper = {name: interval.upper for name, interval in targets.items()}
    curves = {"stress_MPa": value, "lower_MPa": lower, "upper_MPa": upper}
    stresses = {name: stress_strain.stresses(curve) for name, curve in curves.items()}
    proof_stresses = [float(stress_strain.never_falling(curve)[0]) for curve in curves.values()]
    return TensileEstimate(
        columns={"strain": stress_strain.STRAINS, **stresses},
        yield_MPa=Interval(*proof_stresses),
        E_GPa=targets[_MODULUS],
        hardness_HV=_hardness(indents) if by_face else None,
        hollomon=stress_strain.fit_hollomon(value),
        ludwik=stress_strain.fit_ludwik(value),
        pooled=tuple(indent.label for indent in indents),
        calibrated_on=tuple(model.record.get("specimens", ())),
        flags=tuple(flags),
    )


def _intervals(model: InverseModel, indents: Sequence[Indent], found: Estimate) -> dict[str, Interval]:
    """The interval of each target, by its name. The modulus is the metal's own, without the diamond's compliance."""
    rows = np.column_stack([found.value, found.lower, found.upper]).tolist()
    targets = {name: Interval(*row) for name, row in zip(model.targets.names, rows, strict=True)}
    targets[_MODULUS] = Interval(*(true_modulus(indents, each) for each in targets[_MODULUS]))
    if indents[0].reading:
        value, lower, upper = targets[_MODULUS]
        elastic_strain = targets[_TYPICAL_STRESS].value / value / 1000
        factor = min(max(_SEEN_STRAIN / elastic_strain, 1), _UNSEEN_FACTOR)
        targets[_MODULUS] = Interval(value, lower, upper * factor)
    return targets


def _with_size_effect(
    model: InverseModel, indents: Sequence[Indent], targets: Mapping[str, Interval]
) -> dict[str, Interval]:
    """The flow stresses, with intervals that are widened for the size effect."""
    down, up = size_effect.stress_errors(model, indents, targets[_MODULUS].value, targets[_TYPICAL_STRESS].value)
    widened = {}
    for name in FLOW:
        value, lower, upper = targets[name]
        below = np.hypot(np.log(value / lower), HALF_BAND * down)
        above = np.hypot(np.log(upper / value), HALF_BAND * up)
        widened[name] = Interval(value, value * np.exp(-below), value * np.exp(above))
    return widened


def _what_to_check(indents: Sequence[Indent]) -> str:
    if indents[0].reading:
        return f"check the load ({indents[0].load_N:.4g} N) and the scan's units"
    return "check the table's units and the frame's compliance"


def _hardness(indents: Sequence[Indent]) -> Interval:
    """The scans' geometric mean hardness. Its interval has their scatter, and the error of the diagonals."""
    logs = np.log([indent.hardness_HV for indent in indents])
    half = HALF_BAND * np.hypot(2 * _DIAGONAL_ERROR, logs.std() / np.sqrt(max(len(logs) - 1, 1)))
    return Interval(*np.exp(logs.mean() + np.array([0, -half, half])).tolist())
