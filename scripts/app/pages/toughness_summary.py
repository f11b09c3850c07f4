"""A batch of specimens in a few lines of text."""

import numpy as np
import pandas as pd

from simjury.engine.percent import percent, percent_at_most
from simjury.problems.cantilever.beam import Root
from simjury.problems.cantilever.outliers import FAR
from simjury.problems.cantilever.specimens import Specimens

_ASSUMPTIONS = "a sharp, straight notch with no bridges; an isotropic, linear elastic material"
_ROOTS = {
    "elastic": "joined to elastic bulk of the same material",
    "rigid": "clamped rigidly, which gives too low a K_IC for a milled beam",
}
_ROWS_NAMED = 10


def summarise(results: pd.DataFrame, specimens: Specimens, root: Root) -> str:
    toughness = results["K_IC_MPa_sqrt_m"]
    validity = results["validity"]
    is_counted = results["in_summary"] == "yes"
    lines = {"specimens": f"{len(results):,} ({_tally(results['K_IC_source'])})"}
    outliers = np.flatnonzero(toughness.notna() & ~is_counted)
    if is_counted.any():
        lines["K_IC"] = _statistics(toughness[is_counted])
        is_valid = is_counted & (validity == "valid")
        if 0 < is_valid.sum() < is_counted.sum():
            lines["valid only"] = _statistics(toughness[is_valid])
        if len(outliers):
            lines["left out"] = f"{_rows(outliers)}, over {FAR:g} times from the median; check the units"
        lines["model error"] = _model_error(results)
    elif len(outliers):
        lines["K_IC"] = f"no mean, since the values range from {_span(toughness)} MPa m^0.5; check the units"
    shares = (results["K_IC_uncertainty_MPa_sqrt_m"] / toughness).dropna()
    toleranced = ", ".join(map(specimens.notation.label, specimens.tolerances))
    lines["uncertainty"] = (
        f"{percent(shares.median())} (median), from the tolerances of {toleranced}"
        if len(shares)
        else "unknown; give tolerances, such as a column 'a_tol (nm)' or --tolerance P=1%"
    )
    lines["yielding"] = (
        "unchecked; give a column 'yield_stress (GPa)' or --yield-stress"
        if (validity == "unchecked").all()
        else f"{_tally(validity)}; valid if a, w and b - a all reach 2.5 (K_IC / yield stress)^2"
    )
    lines["used"] = f"theta = {_span(results['theta_used_deg'])} deg, nu = {_span(results['nu_used'])}"
    tilts = specimens.measured["tilt"][specimens.measured["tilt"] < 90]
    lines["heights"] = (
        f"divided by sin(tilt) in {len(tilts):,} of the rows, with tilt = {_span(tilts)} deg"
        if len(tilts)
        else "taken as true, with no correction for SEM tilt"
    ) + "; b leaves out the keel"
    if specimens.notation.is_astm:
        lines["notation"] = "B is the width w, W the height b, and L runs from the notch to the load"
    lines["root"] = _ROOTS[root]
    lines["assumes"] = _ASSUMPTIONS
    return "\n".join(f"{name:<12} {text}" for name, text in lines.items())


def _model_error(results: pd.DataFrame) -> str:
    mean = percent_at_most(results["model_error"].max())
    mid = percent_at_most(results["model_error_mid"].max())
    assumed = results["assumed_nu_error"].max()
    if assumed:
        return f"{mean}, and up to {percent(assumed)} more until nu is given; {mid} at mid-front, and more likewise"
    return f"{mean} at most; {mid} at mid-front"


def _rows(rows: np.ndarray) -> str:
    named = ", ".join(f"row {row + 1}" for row in rows[:_ROWS_NAMED])
    return named if len(rows) <= _ROWS_NAMED else f"{named} and {len(rows) - _ROWS_NAMED:,} more"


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
