"""The hardening laws by name: the quantities of each, and which values are valid."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Literal

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation import hardening
from simjury.problems.indentation.hardening import POINTS, FlowCurve

Law = Literal["hollomon", "ludwik", "swift", "points", "concave", "measured"]

_STRESSES = ("sy_MPa", *(f"s{point}_MPa" for point in range(2, POINTS + 2)))  # yield is point 1
_RATIOS = tuple(f"r{point}" for point in range(3, POINTS + 2))  # of the slope up to a point to the one before
QUANTITIES: Mapping[Law, tuple[str, ...]] = {
    "hollomon": ("E_GPa", "sy_MPa", "n"),
    "ludwik": ("E_GPa", "sy_MPa", "n", "K_MPa"),
    "swift": ("E_GPa", "sy_MPa", "n"),
    "points": ("E_GPa", "sy_MPa", "q", *_STRESSES[1:]),
    "concave": ("E_GPa", "sy_MPa", "q", "rise_MPa", *_RATIOS),
    "measured": ("E_GPa",),
}
_YIELD_STRAINS = (1e-5, 0.25)
_INTERVAL_RATIOS = (0.5, 3)  # the range of q
_MOST_HOLLOMON_EXPONENT = 0.99  # at 1, that law would be the elastic line


def require(name: str, value: float, low: float, high: float, hint: str = "") -> None:
    """Refuse a value that is out of range, or NaN. The `hint` ends the message, and brings its own punctuation."""
    if not low <= value <= high:
        raise SimjuryError(f"{name} must lie between {low:g} and {high:g}, not {value:g}{hint}")


def require_yield_strain(strain: float) -> None:
    """Refuse a yield strain that no metal has, which usually comes of a wrong unit."""
    require("the yield stress over the modulus", strain, *_YIELD_STRAINS, "; stresses are in MPa, and E in GPa")


def flow_curve(law: Law, values: Mapping[str, float]) -> FlowCurve:
    """The flow curve of any law but `measured`, in units of the modulus. A value that is not valid is refused."""
    modulus = 1000 * values["E_GPa"]
    yield_stress = values["sy_MPa"] / modulus
    require_yield_strain(yield_stress)
    if law in ("points", "concave"):
        require("q", values["q"], *_INTERVAL_RATIOS)
        strain = hardening.point_strains(yield_stress, values["q"])
        stresses = _concave_stresses if law == "concave" else _given_stresses
        return hardening.point_stress(strain, stresses(strain, values, modulus))
    n = values["n"]
    if law == "hollomon":
        require("n", n, 0, _MOST_HOLLOMON_EXPONENT)
        return hardening.hollomon(yield_stress, n)
    require("n", n, 0, 1)
    if law == "ludwik":
        require("K_MPa", values["K_MPa"], 0, modulus)
        return hardening.ludwik(yield_stress, values["K_MPa"] / modulus, n)
    return hardening.swift(yield_stress, n)


def _concave_stresses(strain: np.ndarray, values: Mapping[str, float], modulus_MPa: float) -> np.ndarray:
    """The stresses of the `concave` law at its points, in units of the modulus."""
    require("rise_MPa", values["rise_MPa"], 0, modulus_MPa)
    for name in _RATIOS:
        require(name, values[name], 0, 1)
    ratios = [values[name] for name in _RATIOS]
    return hardening.concave_stresses(strain, values["rise_MPa"] / modulus_MPa, ratios)


def _given_stresses(strain: np.ndarray, values: Mapping[str, float], modulus_MPa: float) -> np.ndarray:
    """The stresses of the `points` law, in units of the modulus. They may neither fall nor outrun the elastic line."""
    stress = np.array([values[name] for name in _STRESSES]) / modulus_MPa
    slopes = np.diff(stress) / np.diff(strain)
    for (before, name), slope in zip(pairwise(_STRESSES), slopes, strict=True):
        if not 0 <= slope < 1:
            fault = "is below" if slope < 0 else "rises faster than the elastic line from"
            raise SimjuryError(f"{name} = {values[name]:g} {fault} {before} = {values[before]:g}")
    return stress
