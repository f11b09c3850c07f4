"""Hardening laws, as true flow stress against true plastic strain. Stresses are in units of Young's modulus.

Our copy of Chen lacks its equations, so these are the textbook forms.
"""

from collections.abc import Sequence

import numpy as np

FlowCurve = tuple[np.ndarray, np.ndarray]  # plastic strain and flow stress

POINTS = 9  # of the point-stress law, after yield
LAST_POINT = 0.3  # the total strain at the last of them
# Outputs that describe a curve of any law: its flow stress at these plastic strains, named in thousandths.
FLOW = {f"flow{strain}_MPa": strain / 1000 for strain in (2, 5, 10, 20, 35, 60, 100, 150, 200, 300, 600)}
_STRAINS = np.r_[0, np.geomspace(1e-8, 30, 700)]  # a polygon on these is within 0.003% of a power law
_STEEPEST_SLOPE = 0.5  # of the concave law, over the modulus
_EXTENSION = 1.03 ** np.arange(1, 200)  # the strains at which a point-stress law goes on, over its last one


def hollomon(yield_stress: float, n: float) -> FlowCurve:
    """Hollomon's law, in the total strain: stress = yield stress x (strain / yield strain)^n."""
    strain = yield_stress + _STRAINS
    stress = yield_stress * (strain / yield_stress) ** n
    return strain - stress, stress


def ludwik(yield_stress: float, k: float, n: float) -> FlowCurve:
    """Ludwik's law: stress = yield stress + K x plastic strain^n."""
    return _STRAINS, yield_stress + k * _STRAINS**n


def swift(yield_stress: float, n: float) -> FlowCurve:
    """Swift's law: stress = yield stress x (1 + plastic strain / yield strain)^n."""
    return _STRAINS, yield_stress * (1 + _STRAINS / yield_stress) ** n


def point_strains(yield_stress: float, q: float) -> np.ndarray:
    """The total strains of the point-stress law, from yield on. Each interval is `q` times the one before."""
    spacing = np.r_[0, np.cumsum(q ** np.arange(POINTS, dtype=float))]
    return yield_stress + (LAST_POINT - yield_stress) * spacing / spacing[-1]


def concave_stresses(strain: np.ndarray, rise: float, ratios: Sequence[float]) -> np.ndarray:
    """The stresses of the concave law at the `strain` of `point_strains`. They `rise` by so much in all.

    Each slope is one of `ratios` times the one before, and none exceeds half the modulus.
    """
    intervals = np.diff(strain)
    relative_slopes = np.cumprod(np.r_[1, ratios])
    slopes = np.minimum(relative_slopes * rise / (relative_slopes @ intervals), _STEEPEST_SLOPE)
    yield_stress = strain[0]  # in units of the modulus, it is the yield strain
    return np.asarray(yield_stress + np.r_[0, np.cumsum(slopes * intervals)])


def point_stress(strain: np.ndarray, stress: Sequence[float] | np.ndarray) -> FlowCurve:
    """Straight lines through points of total strain and stress, of which the first is yield.

    An indenter strains metal further than a tensile test does. So the curve goes on as the power law through its last
    two points, or straight on if that law would steepen.
    """
    n = np.log(stress[-1] / stress[-2]) / np.log(strain[-1] / strain[-2])
    later_strain = strain[-1] * _EXTENSION
    if n < 1:
        later_stress = stress[-1] * (later_strain / strain[-1]) ** n
    else:
        slope = (stress[-1] - stress[-2]) / (strain[-1] - strain[-2])
        later_stress = stress[-1] + slope * (later_strain - strain[-1])
    flow = np.r_[stress, later_stress]
    return np.r_[strain, later_strain] - flow, flow
