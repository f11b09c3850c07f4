"""A batch of specimens in a few lines of text."""

import numpy as np
import pandas as pd

from simjury.engine.listing import list_first_few
from simjury.engine.percent import percent, percent_at_most
from simjury.problems.cantilever.batch import Batch
from simjury.problems.cantilever.outliers import FAR
from simjury.problems.cantilever.specimens import FACE_ON, Specimens

_ASSUMPTIONS = "a sharp, straight notch with no bridges; an isotropic, linear elastic material"
_ROOTS = {
    "elastic": "joined to elastic bulk of the same material",
    "rigid": "clamped rigidly, which gives too low a K_IC for a milled beam",
}
_ROWS_NAMED = 10


def summarise(batch: Batch) -> str:
    """The batch's statistics, its errors, and what was assumed, with a heading before each line."""
    results = batch.results
    lines = {
        "specimens": f"{len(results):,} ({_tally(results['K_IC_source'])})",
        **_toughness_lines(results),
        "uncertainty": _uncertainty(results, batch.specimens),
        "yielding": _yielding(results["validity"]),
        "used": f"theta = {_span(results['theta_used_deg'])} deg, nu = {_span(results['nu_used'])}",
        "heights": f"{_tilt_correction(batch.specimens)}; b leaves out the keel",
    }
    if batch.specimens.notation.is_astm:
        lines["notation"] = "B is the width w, W the height b, and L runs from the notch to the load"
    lines["root"] = _ROOTS[batch.root]
    lines["assumes"] = _ASSUMPTIONS
    return "\n".join(f"{name:<12} {text}" for name, text in lines.items())


def _toughness_lines(results: pd.DataFrame) -> dict[str, str]:
    toughness = results["K_IC_MPa_sqrt_m"]
    is_counted = results["in_summary"] == "yes"
    outliers = np.flatnonzero(toughness.notna() & ~is_counted).tolist()
    lines = {}
    if is_counted.any():
        lines["K_IC"] = _statistics(toughness[is_counted])
        is_valid = is_counted & (results["validity"] == "valid")
        if 0 < is_valid.sum() < is_counted.sum():
            lines["valid only"] = _statistics(toughness[is_valid])
        if outliers:
            rows = list_first_few(outliers, _ROWS_NAMED, ", ", " and {:,} more", lambda row: f"row {row + 1}")
            lines["left out"] = f"{rows}, over {FAR:g} times from the median; check the units"
        lines["model error"] = _model_error(results)
    elif outliers:
        lines["K_IC"] = f"no mean, since the values range from {_span(toughness)} MPa m^0.5; check the units"
    return lines


def _uncertainty(results: pd.DataFrame, specimens: Specimens) -> str:
    shares = (results["K_IC_uncertainty_MPa_sqrt_m"] / results["K_IC_MPa_sqrt_m"]).dropna()
    if not len(shares):
        return "unknown; give tolerances, such as a column 'a_tol (nm)' or `tolerances=P=1%`"
    toleranced = ", ".join(map(specimens.notation.label, specimens.tolerances))
    return f"{percent(shares.median())} (median), from the tolerances of {toleranced}"


def _yielding(validity: pd.Series) -> str:
    if (validity == "unchecked").all():
        return "unchecked; give a column 'yield_stress (GPa)' or `yield_stress=`"
    return f"{_tally(validity)}; valid if a, w and b - a all reach 2.5 (K_IC / yield stress)^2"


def _tilt_correction(specimens: Specimens) -> str:
    tilts = specimens.measured["tilt"]
    tilts = tilts[tilts < FACE_ON]
    if not len(tilts):
        return "taken as true, with no correction for SEM tilt"
    return f"divided by sin(tilt) in {len(tilts):,} of the rows, with tilt = {_span(tilts)} deg"


def _model_error(results: pd.DataFrame) -> str:
    mean = percent_at_most(results["model_error"].max())
    mid = percent_at_most(results["model_error_mid"].max())
    assumed = results["assumed_nu_error"].max()
    if assumed:
        return f"{mean}, and up to {percent(assumed)} more until nu is given; {mid} at mid-front, and more likewise"
    return f"{mean} at most; {mid} at mid-front"


def _statistics(values: pd.Series) -> str:
    if len(values) == 1:
        return f"{values.iloc[0]:.4g} MPa m^0.5"
    return (
        f"mean {values.mean():.4g} MPa m^0.5, standard deviation {values.std():.2g}, standard error "
        f"{values.sem():.2g}; median {values.median():.4g}, range {_span(values)}"
    )


def _tally(labels: pd.Series) -> str:
    return ", ".join(f"{count:,} {label}" for label, count in labels.value_counts().items())


def _span(values: pd.Series | np.ndarray) -> str:
    return " to ".join(dict.fromkeys(f"{value:.4g}" for value in (values.min(), values.max())))
