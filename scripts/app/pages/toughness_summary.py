"""A batch of specimens in a few lines of text."""

import numpy as np
import pandas as pd

from simjury.engine.percent import percent, percent_at_most
from simjury.problems.cantilever.specimens import Specimens

_ASSUMPTIONS = "a sharp, straight notch with no bridges; an isotropic, linear elastic material"


def summarise(results: pd.DataFrame, specimens: Specimens) -> str:
    toughness, validity = results["K_IC_MPa_sqrt_m"], results["validity"]
    lines = {"specimens": f"{len(results):,} ({_tally(results['K_IC_source'])})"}
    if toughness.notna().any():
        lines["K_IC"] = _statistics(toughness.dropna())
        if 0 < (validity == "valid").sum() < toughness.count():
            lines["valid only"] = _statistics(toughness[validity == "valid"])
        mean, mid = (percent_at_most(results[name].max()) for name in ("model_error", "model_error_mid"))
        lines["model error"] = f"{mean} at most; {mid} at mid-front"
    shares = (results["K_IC_uncertainty_MPa_sqrt_m"] / toughness).dropna()
    lines["uncertainty"] = (
        f"{percent(shares.median())} (median), from the tolerances of {', '.join(specimens.tolerances)}"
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
    lines["assumes"] = _ASSUMPTIONS
    return "\n".join(f"{name:<12} {text}" for name, text in lines.items())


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
