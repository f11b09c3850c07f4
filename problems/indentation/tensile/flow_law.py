"""From measured points of plastic strain and stress to a point-stress law. Stresses are in units of the modulus."""

import numpy as np
import pandas as pd

from simjury.problems.indentation.hardening import FlowCurve, point_stress
from simjury.problems.indentation.tensile.elastic_line import PROOF
from simjury.problems.indentation.tensile.necking import advancing

_BIN_RATIO = 1.04  # of the plastic strains at the two ends of a bin
_ROUND_OFF = 1e-9  # keeps the last point from having a bin of its own
_KNOT_RATIO = 1.25  # at most, of the plastic strain at each point of the law to that at the one before
_TAIL_SAMPLES = 50  # to which the power law of the extension is fitted
_EXTENSION_RATIO = 1.01  # of the strain at the point that starts the extension to the last one measured


def binned_medians(plastic: np.ndarray, stress: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The medians of both, in bins of plastic strain that widen geometrically.

    They start from the last point that is nearly elastic, so that neither a toe nor an upper yield point counts.
    """
    reached = float(plastic.max())
    nearly_elastic = np.flatnonzero(plastic < PROOF / 2)
    start = nearly_elastic[-1] if len(nearly_elastic) else 0
    points = pd.DataFrame({"plastic": plastic[start:], "stress": stress[start:]})
    share_of_reach = np.maximum(plastic[start:], PROOF / 4) / reached
    bins = np.floor(np.log(share_of_reach) / np.log(_BIN_RATIO) - _ROUND_OFF)
    medians = points.groupby(bins).median().to_numpy()
    return medians[:, 0], medians[:, 1]


def fit_flow_law(plastic: np.ndarray, stress: np.ndarray) -> FlowCurve:
    """The law through these points, which yields at the 0.2% proof stress and goes on beyond them as a power law.

    Noise, and any fall in stress, are levelled by isotonic regression.
    """
    from scipy.optimize import isotonic_regression

    kept = advancing(plastic)
    plastic = plastic[kept]
    stress = isotonic_regression(stress[kept]).x

    last = plastic[-1]
    first_loaded = plastic[np.argmax(stress > 0)]
    first = min(max(PROOF, first_loaded), last / 2)
    knots = np.geomspace(first, last, 2 + int(np.log(last / first) / np.log(_KNOT_RATIO)))
    flow = np.interp(knots, plastic, stress)
    total_strain = knots + flow

    # `point_stress` takes yield from the first point, and the exponent of its extension from the last two.
    exponent = _late_exponent(plastic, stress)
    return point_stress(
        np.r_[flow[0], total_strain, _EXTENSION_RATIO * total_strain[-1]],
        np.r_[flow[0], flow, _EXTENSION_RATIO**exponent * flow[-1]],
    )


def _late_exponent(plastic: np.ndarray, stress: np.ndarray) -> float:
    """The exponent of the power law that fits the last half of the curve. Its last points alone would give noise."""
    tail = np.linspace(plastic[-1] / 2, plastic[-1], _TAIL_SAMPLES)
    tail_stress = np.interp(tail, plastic, stress)
    exponent, _ = np.polyfit(np.log(tail + tail_stress), np.log(tail_stress), 1)
    return max(0.0, exponent)
