"""Shallow indents read too hard. Those in which that effect rules are refused, and the band allows for the rest.

The allowance follows Nix and Gao (J. Mech. Phys. Solids 46, 1998): H = H0 sqrt(1 + h* / h) at the depth h. The
estimate is not corrected, since their length h* is known only to within a factor of about two.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.estimate.calibration_range import SHALLOWEST_UM, CalibrationRange
from simjury.problems.indentation.estimate.indents import OTHER_LOAD, Indent, geometric_mean, mean_depth_um
from simjury.problems.indentation.estimate.repeats import leave_out

if TYPE_CHECKING:
    from simjury.engine.models.inverse.model import InverseModel

# h* = 40.5 b (alpha tan(theta) G / H0)^2, with a Burgers vector b of 0.25 nm, alpha = 0.5 and theta = 19.7 degrees.
_LENGTH_UM = 40.5 * 0.25e-3 * (0.5 * math.tan(math.radians(19.7))) ** 2
_SHORTEST_UM = 0.25  # a tip that is blunt by 60 nm acts like this length, even in a hard metal
_LONGEST_UM = 2.0  # a little over that of annealed copper
_MODULUS_PER_SHEAR_MODULUS = 2.6
_HARDNESS_PER_STRESS = 3.0  # Tabor's rule
_UNSHARED = 0.5  # of a metal's size effect: how far that of its references may differ at the same depth


def choose_depths(model: InverseModel, indents: Sequence[Indent]) -> tuple[list[Indent], list[str]]:
    """The indents at whose depths `model` holds, and a flag that names the others. If there is none, it refuses."""
    calibrated = CalibrationRange.of(model)
    depths = _usual_depths_um(indents)
    usual = float(np.median(depths))
    if calibrated is None:
        keep = depths >= SHALLOWEST_UM
        reason = f"less than {SHALLOWEST_UM:g} um deep"
        fault = (
            f"a depth of {usual:.3g} um is too shallow: below {SHALLOWEST_UM:g} um, the size effect makes a metal read "
            "far too strong; indent deeper, or calibrate on like metals at this depth"
        )
    else:
        calibrated.require_one_size_effect()
        least, most = calibrated.allowed_depths_um
        keep = (least <= depths) & (depths <= most)
        reason = "far from the calibration's depths"
        remedy = "calibrate at this depth"
        if usual >= SHALLOWEST_UM:
            remedy += ", or use the model without a calibration"
        fault = (
            f"a depth of {usual:.3g} um is far from the calibration's, {calibrated.depth_um[0]:.3g} to "
            f"{calibrated.depth_um[1]:.3g} um, and the size effect and the instrument's errors differ; {remedy}"
        )
    if not keep.any():
        raise SimjuryError(fault)
    flags: list[str] = []
    return leave_out(indents, keep, reason, flags), flags


def stress_errors(
    model: InverseModel, indents: Sequence[Indent], E_GPa: float, stress_MPa: float
) -> tuple[float, float]:
    """Relative standard deviations of the stresses, downwards and upwards. `stress_MPa` is at a strain near 0.1."""
    shear_modulus_MPa = 1000 * E_GPa / _MODULUS_PER_SHEAR_MODULUS
    length_um = _LENGTH_UM * (shear_modulus_MPa / (_HARDNESS_PER_STRESS * stress_MPa)) ** 2
    length_um = min(max(length_um, _SHORTEST_UM), _LONGEST_UM)

    def excess(depth_um: float) -> float:
        return math.log1p(length_um / depth_um) / 2

    own = excess(mean_depth_um(indents))
    down = own
    up = 0.0
    if model.is_calibrated:
        calibrated = CalibrationRange.of(model)
        taken_out = excess(geometric_mean(calibrated.depth_um)) if calibrated else own
        down = math.hypot(_UNSHARED * own, own - taken_out)
        up = down
    seen = indents[0].excess_hardness
    return max(down, seen), max(up, -seen)


def _usual_depths_um(indents: Sequence[Indent]) -> np.ndarray:
    """For each indent, the mean depth of all at about its load. A limit on its own depth would drop the hardest."""
    loads = np.array([indent.load_N for indent in indents], float)
    order = np.argsort(loads)
    sums = np.r_[0, np.cumsum(np.log([indents[index].depth_um for index in order]))]
    first = np.searchsorted(loads[order], loads / OTHER_LOAD)
    last = np.searchsorted(loads[order], loads * OTHER_LOAD)
    # Rounded, so that indents made to a depth that is exactly a limit stay on it.
    return np.asarray(np.exp((sums[last] - sums[first]) / (last - first)).round(6))
