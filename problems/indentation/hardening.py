"""Hardening laws, as true flow stress against true plastic strain. Stresses are in units of Young's modulus.

Our copy of Chen lacks its equations, so these are the textbook forms.
"""

from collections.abc import Sequence

import numpy as np

FlowCurve = tuple[np.ndarray, np.ndarray]  # plastic strain and flow stress

LAST_POINT = 0.3
POINTS = 9  # the point-stress law has so many points after yield, up to this total strain
# Outputs that describe a curve of any law: its flow stress at these plastic strains, named in thousandths.
FLOW = {f"flow{strain}_MPa": strain / 1000 for strain in (2, 5, 10, 20, 35, 60, 100, 150, 200, 300, 600)}
_STRAINS = np.r_[0, np.geomspace(1e-8, 30, 700)]  # a polygon on these is within 0.003% of a power law


def hollomon(yield_stress: float, n: float) -> FlowCurve:
    """stress = yield stress x (strain / yield strain)^n, in the total strain."""
    strain = yield_stress + _STRAINS
    stress = yield_stress * (strain / yield_stress) ** n
    return strain - stress, stress


def ludwik(yield_stress: float, k: float, n: float) -> FlowCurve:
    """stress = yield stress + K x plastic strain^n."""
    return _STRAINS, yield_stress + k * _STRAINS**n


def swift(yield_stress: float, n: float) -> FlowCurve:
    """stress = yield stress x (1 + plastic strain / yield strain)^n."""
    return _STRAINS, yield_stress * (1 + _STRAINS / yield_stress) ** n


def point_strains(yield_stress: float, q: float) -> np.ndarray:
    """The total strains of the point-stress law, from yield on. Each interval is `q` times the one before."""
    spacing = np.r_[0, np.cumsum(q ** np.arange(POINTS, dtype=float))]
    return yield_stress + (LAST_POINT - yield_stress) * spacing / spacing[-1]


def concave_stresses(strain: np.ndarray, rise: float, ratios: Sequence[float]) -> np.ndarray:
    """At `point_strains`. Each slope is a ratio of the one before, and none exceeds half the modulus."""
    slopes = np.cumprod(np.r_[1, ratios])
    slopes = np.minimum(slopes * rise / (slopes @ np.diff(strain)), 0.5)
    return np.asarray(strain[0] + np.r_[0, np.cumsum(slopes * np.diff(strain))])


def point_stress(strain: np.ndarray, stress: Sequence[float] | np.ndarray) -> FlowCurve:
    """Straight lines through points of total strain and stress, of which the first is yield.

    An indenter strains metal further than a tensile test does. So the curve goes on as the power law through its last
    two points, or straight on if that law would steepen.
    """
    n = np.log(stress[-1] / stress[-2]) / np.log(strain[-1] / strain[-2])
    beyond = strain[-1] * 1.03 ** np.arange(1, 200)
    straight = stress[-1] + (stress[-1] - stress[-2]) / (strain[-1] - strain[-2]) * (beyond - strain[-1])
    stress = np.r_[stress, stress[-1] * (beyond / strain[-1]) ** n if n < 1 else straight]
    return np.r_[strain, beyond] - stress, stress
