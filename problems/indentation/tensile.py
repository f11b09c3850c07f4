"""A measured tensile curve, as a point-stress law."""

from dataclasses import dataclass

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.points.columns import count_of, loosely, split_heading
from simjury.engine.points.files import open_table
from simjury.engine.points.table import read_points
from simjury.engine.variables import Output
from simjury.problems.indentation.hardening import FlowCurve, point_stress

_KINDS = ("true", "eng", "engineering")
_PROOF = 0.002  # plastic strain
_LEAST = 0.01  # the plastic strain that a curve must reach
_GROWTH = 1.25  # at most, of the plastic strain from each point of the law to the next


@dataclass(frozen=True)
class TensileCurve:
    """True strain and true stress, in the order of the test, up to necking."""

    strain: np.ndarray
    stress_MPa: np.ndarray

    def flow_curve(self, modulus_MPa: float) -> FlowCurve:
        """Yield is the 0.2% proof stress. Noise, and any fall in stress, are levelled by isotonic regression."""
        from scipy.optimize import isotonic_regression

        stress = self.stress_MPa / modulus_MPa
        plastic = self.strain - stress
        if plastic[-1] < _LEAST:
            raise SimjuryError(
                f"with E_GPa = {modulus_MPa / 1000:g}, the tensile curve has {max(plastic[-1], 0):.1%} of plastic "
                f"strain before necking, and needs {_LEAST:.0%}"
            )
        rising = np.r_[True, plastic[1:] > np.maximum.accumulate(plastic)[:-1]]  # not unloading or reloading
        plastic, stress = plastic[rising], isotonic_regression(stress[rising]).x
        first = min(max(_PROOF, plastic[np.argmax(stress > 0)]), plastic[-1] / 2)
        knots = np.geomspace(first, plastic[-1], 2 + int(np.log(plastic[-1] / first) / np.log(_GROWTH)))
        flow = np.interp(knots, plastic, stress)
        strain, flow = np.r_[flow[0], knots + flow], np.r_[flow[0], flow]
        # One more point sets the exponent of the extension: that of the last half of the curve, not of its last noise.
        tail = np.linspace(plastic[-1] / 2, plastic[-1], 50)
        late = np.interp(tail, plastic, stress)
        n = max(0.0, np.polyfit(np.log(tail + late), np.log(late), 1)[0])
        return point_stress(np.r_[strain, 1.01 * strain[-1]], np.r_[flow, 1.01**n * flow[-1]])


def read_tensile(path: str) -> TensileCurve:
    """The headings say whether the curve is true or engineering: `true_strain` and `true_stress_MPa`, or `eng_...`."""
    names = [f"{kind}_{quantity}" for kind in _KINDS for quantity in ("strain", "stress", "stress_MPa")]
    headings = dict(map(split_heading, open_table(path, count_of(names)).headings))
    units = {loosely(name): unit for name, unit in headings.items()}
    for kind in _KINDS:
        strain = f"{kind}_strain"
        stress = f"{kind}_stress" if units.get(f"{kind}_stress") else f"{kind}_stress_MPa"
        if strain in units and loosely(stress) in units:
            break
    else:
        raise SimjuryError(
            f"{path}: its header must name true_strain and true_stress_MPa, or eng_strain and eng_stress_MPa"
        )
    percent = units[strain] == "%"
    table = read_points(path, {strain: Output(unit="%" * percent), stress: Output(unit="MPa")}).frame
    e, s = table[strain].to_numpy() / (100 if percent else 1), table[stress].to_numpy()
    if len(e) < 3 or s.max() <= 0 or e.min() < -0.05:
        raise SimjuryError(f"{path}: a tensile curve needs at least three rows, with tension positive")
    if e.max() > 3:
        raise SimjuryError(f"{path}: a strain of {e.max():g} is no fraction; if it is in percent, write '{strain} (%)'")
    if kind != "true":
        e, s = np.log1p(e), s * (1 + e)
    # Necking begins at the greatest force (Considere). Beyond it, the test no longer measures the material.
    end = len(e) - int(np.argmax((s * np.exp(-e))[::-1]))
    return TensileCurve(e[:end], s[:end])
