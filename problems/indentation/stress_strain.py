"""From a modulus and the flow stresses of `hardening.FLOW` to a true stress-strain curve, and to laws that fit it."""

from collections.abc import Mapping

import numpy as np

from simjury.problems.indentation.hardening import FLOW, LAST_POINT

# The true total strains at which a curve is reported: steps of 0.1% through yield, and of 0.5% from 2% on.
STRAINS = np.r_[np.arange(20) / 1000, np.arange(20, 1000 * LAST_POINT + 1, 5) / 1000]
TARGETS = ("E_GPa", *FLOW)
_ELASTIC_LIMIT = 0.95  # of the 0.2% proof stress, which is the first flow stress; an imprint does not show it
_KNOTS = np.array(list(FLOW.values()))  # the plastic strains of the flow stresses
_FITTED = _KNOTS <= LAST_POINT  # which of those a law is fitted to
_CURVE_SAMPLES = 400  # of the polygon that stands for the power laws between the knots
_LUDWIK_EXPONENTS = np.arange(5, 101) / 100  # that are tried
_STRESS_UNCERTAINTY = 0.005  # of a tensile test, relative
_EXPONENT_UNCERTAINTY = 0.15  # of the power law that extends a curve beyond necking, where hardening may saturate


def never_falling(values: Mapping[str, float]) -> np.ndarray:
    """The flow stresses among `values`, made never to fall.

    A fall is levelled half from each side, which keeps the edges of a band in their order.
    """
    flow = np.array([values[name] for name in FLOW])
    raised = np.maximum.accumulate(flow)
    lowered = np.minimum.accumulate(flow[::-1])[::-1]
    return np.asarray((raised + lowered) / 2)


def stresses(values: Mapping[str, float], strains: np.ndarray = STRAINS) -> np.ndarray:
    """The true stress in MPa at these true total `strains`. Between the flow stresses, the curve is a power law."""
    plastic = np.geomspace(_KNOTS[0], _KNOTS[-1], _CURVE_SAMPLES)
    log_flow = np.interp(np.log(plastic), np.log(_KNOTS), np.log(never_falling(values)))
    flow = np.exp(log_flow)
    # The origin and the elastic limit come first.
    plastic = np.r_[0, 0, plastic]
    flow = np.r_[0, _ELASTIC_LIMIT * flow[0], flow]
    total_strain = plastic + flow / (1000 * values["E_GPa"])
    return np.asarray(np.interp(strains, total_strain, flow))


def fit_hollomon(values: Mapping[str, float]) -> dict[str, float]:
    """The quantities of Hollomon's law, from a straight line through the logarithms of stress and total strain."""
    flow = never_falling(values)[_FITTED]
    modulus = 1000 * values["E_GPa"]
    strain_times_modulus = modulus * _KNOTS[_FITTED] + flow
    n, intercept = np.polyfit(np.log(strain_times_modulus), np.log(flow), 1)
    yield_stress = np.exp(intercept / (1 - n))
    return {"sy_MPa": float(yield_stress), "n": max(float(n), 0.0)}


def fit_ludwik(values: Mapping[str, float]) -> dict[str, float]:
    """The quantities of Ludwik's law, by least relative squares. For each exponent, it is linear in the other two."""
    flow = never_falling(values)[_FITTED]
    yield_term = 1 / flow
    hardening_term = _KNOTS[_FITTED] ** _LUDWIK_EXPONENTS[:, None] / flow
    basis = np.stack(np.broadcast_arrays(yield_term, hardening_term), axis=-1)  # (exponents, knots, 2)
    solutions = np.linalg.pinv(basis).sum(axis=2).clip(0)  # of `basis @ solution = 1`
    misfit = np.square(basis @ solutions[..., None] - 1).sum(axis=(1, 2))
    best = int(misfit.argmin())
    yield_stress, k = solutions[best]
    return {"sy_MPa": float(yield_stress), "K_MPa": float(k), "n": float(_LUDWIK_EXPONENTS[best])}


def uncertainty_modes(measured_to: float, modulus_uncertainty: float) -> list[dict[str, float]]:
    """Independent relative errors of a tensile test: in its modulus, in all its stresses, and in its extension.

    The extension begins at the plastic strain `measured_to`.
    """
    extension = {}
    for name, strain in FLOW.items():
        log_beyond = max(float(np.log(strain / measured_to)), 0.0)
        extension[name] = _EXPONENT_UNCERTAINTY * log_beyond
    return [{"E_GPa": modulus_uncertainty}, dict.fromkeys(FLOW, _STRESS_UNCERTAINTY), extension]
