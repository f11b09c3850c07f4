"""From a modulus and the flow stresses of `hardening.FLOW` to a true stress-strain curve, and to laws that fit it."""

from collections.abc import Mapping

import numpy as np

from simjury.problems.indentation.hardening import FLOW, LAST_POINT

STRAINS = np.r_[np.arange(20) / 1000, np.arange(20, 1000 * LAST_POINT + 1, 5) / 1000]
TARGETS = ("E_GPa", *FLOW)
_ELASTIC_LIMIT = 0.95  # of the 0.2% proof stress, which is the first flow stress; an imprint does not show it
_KNOTS = np.array(list(FLOW.values()))
_FITTED = _KNOTS <= LAST_POINT
_EXPONENT_DOUBT = 0.15  # of the power law that extends a tensile curve beyond necking, where hardening may saturate


def never_falling(values: Mapping[str, float]) -> np.ndarray:
    """The flow stresses. A fall is levelled half from each side, which keeps the edges of a band in their order."""
    flow = np.array([values[name] for name in FLOW])
    return np.asarray((np.maximum.accumulate(flow) + np.minimum.accumulate(flow[::-1])[::-1]) / 2)


def stresses(values: Mapping[str, float], strains: np.ndarray = STRAINS) -> np.ndarray:
    """In MPa, at true total strains. Between the flow stresses it is a power law."""
    plastic = np.geomspace(_KNOTS[0], _KNOTS[-1], 400)
    flow = np.exp(np.interp(np.log(plastic), np.log(_KNOTS), np.log(never_falling(values))))
    plastic = np.r_[0, 0, plastic]
    flow = np.r_[0, _ELASTIC_LIMIT * flow[0], flow]
    return np.asarray(np.interp(strains, plastic + flow / (1000 * values["E_GPa"]), flow))


def fit_hollomon(values: Mapping[str, float]) -> dict[str, float]:
    flow = never_falling(values)[_FITTED]
    modulus = 1000 * values["E_GPa"]
    n, intercept = np.polyfit(np.log(modulus * _KNOTS[_FITTED] + flow), np.log(flow), 1)
    return {"sy_MPa": float(np.exp(intercept / (1 - n))), "n": max(float(n), 0.0)}


def fit_ludwik(values: Mapping[str, float]) -> dict[str, float]:
    """Least relative squares. For each exponent it is linear in the other two."""
    flow = never_falling(values)[_FITTED]
    exponents = np.arange(5, 101) / 100
    basis = np.stack(np.broadcast_arrays(1 / flow, _KNOTS[_FITTED] ** exponents[:, None] / flow), axis=-1)
    solutions = np.linalg.pinv(basis).sum(axis=2).clip(0)
    best = int(np.square(basis @ solutions[..., None] - 1).sum(axis=(1, 2)).argmin())
    return {"sy_MPa": float(solutions[best, 0]), "K_MPa": float(solutions[best, 1]), "n": float(exponents[best])}


def uncertainty_modes(measured_to: float, modulus_doubt: float) -> list[dict[str, float]]:
    """Independent relative errors of a tensile test: in its modulus, in all its stresses, and in its extension."""
    beyond = {name: _EXPONENT_DOUBT * max(float(np.log(strain / measured_to)), 0.0) for name, strain in FLOW.items()}
    return [{"E_GPa": modulus_doubt}, dict.fromkeys(FLOW, 0.005), beyond]
