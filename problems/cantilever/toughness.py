"""Fracture toughness from a batch of specimens, with its errors and its validity."""

import warnings

import numpy as np
import pandas as pd

from simjury.engine.listing import list_first_few
from simjury.engine.models.surrogate import Surrogate
from simjury.problems.cantilever.outliers import FAR, find_outliers
from simjury.problems.cantilever.shape_factor import Solving, shape_factors
from simjury.problems.cantilever.specimens import Geometry, Specimens

_NUDGE = 1e-4  # of a tolerance, for derivatives of the geometry
_ASSUMED_NU_ERROR = 0.05  # the most that y moves in the model's range, if Poisson's ratio is 0.15 to 0.4 and not 0.3
_ROUND_OFF = 1e-9  # relative: a tilt moves a and b alike, and so leaves their ratio as it is but for this
_SIZE_FACTOR = 2.5  # of ASTM E399
_OUTLIERS_NAMED = 5


def fracture_toughness(specimens: Specimens, model: Surrogate, solving: Solving) -> pd.DataFrame:
    """The results, with a row for each specimen. docs/toughness.md defines the columns.

    The uncertainty is the root sum of squares of each tolerance's first-order effect. The size requirement is that of
    ASTM E399, 2.5 (K / yield stress)^2, asked of the notch depth, the width and the ligament at the side faces.
    """
    true = Geometry.of(specimens.measured)
    shape = true.shape
    effects = [_effect(specimens, name, true) for name in specimens.tolerances]
    varied = {name: np.zeros(len(true.a), bool) for name in shape}
    for _, shifts in effects:
        for name, shift in shifts.items():
            varied[name] |= np.abs(shift) > _ROUND_OFF * np.abs(shape[name])
    factors = shape_factors(model, shape, varied, solving, specimens.name_row)
    mean, mid = factors.values.T * true.nominal_intensity

    variance = np.zeros(len(mean))
    toleranced = np.zeros(len(mean), bool)
    for (direct, shifts), tolerance in zip(effects, specimens.tolerances.values(), strict=True):
        variance += (direct + sum(factors.slopes[name] * shift for name, shift in shifts.items())) ** 2
        toleranced |= ~np.isnan(tolerance)
    size = _SIZE_FACTOR * (mean / specimens.measured["yield_stress"]) ** 2
    least = np.minimum.reduce([true.a, true.w, true.b - true.a])
    is_outlier = find_outliers(mean)
    _name_outliers(specimens, mean / 1e6, is_outlier)
    return pd.DataFrame(
        {
            "K_IC_MPa_sqrt_m": mean / 1e6,
            "K_IC_mid_MPa_sqrt_m": mid / 1e6,
            "K_IC_uncertainty_MPa_sqrt_m": np.where(toleranced, mean * np.sqrt(variance), np.nan) / 1e6,
            "model_error": factors.errors[:, 0],
            "model_error_mid": factors.errors[:, 1],
            "K_IC_source": np.select([np.isnan(mean), factors.solved], ["failed", "solver"], "surrogate"),
            "validity": np.select([np.isnan(size), size <= least], ["unchecked", "valid"], "conditional"),
            "required_size_um": 1e6 * size,
            "a_used_um": 1e6 * true.a,
            "b_used_um": 1e6 * true.b,
            "theta_used_deg": true.theta,
            "nu_used": true.nu,
            "assumed_nu_error": np.where(specimens.is_nu_assumed, _ASSUMED_NU_ERROR, 0.0),
            "in_summary": np.where(is_outlier | np.isnan(mean), "no", "yes"),
        }
    )


def _name_outliers(specimens: Specimens, toughness: np.ndarray, is_outlier: np.ndarray) -> None:
    rows = np.flatnonzero(is_outlier).tolist()
    if not rows:
        return

    def describe(row: int) -> str:
        return f"{specimens.name_row(row)}: K_IC = {toughness[row]:.4g} MPa m^0.5"

    named = list_first_few(rows, _OUTLIERS_NAMED, "; ", "; and {:,} more", describe)
    warnings.warn(
        f"{named}: over {FAR:g} times from half or more of the batch, and so left out of the summary; check the units",
        RuntimeWarning,
        stacklevel=6,
    )


def _effect(specimens: Specimens, name: str, true: Geometry) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """What one tolerance does to the logarithm of K / y, and to each field of the shape."""
    nudged = specimens.measured[name] + _NUDGE * np.nan_to_num(specimens.tolerances[name])
    moved = Geometry.of({**specimens.measured, name: nudged})
    shape = true.shape
    shifts = {field: (values - shape[field]) / _NUDGE for field, values in moved.shape.items()}
    return np.log(moved.nominal_intensity / true.nominal_intensity) / _NUDGE, shifts
