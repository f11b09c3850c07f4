"""The hardening laws by name: the quantities of each, and which values are valid."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation import hardening
from simjury.problems.indentation.hardening import POINTS, FlowCurve

Law = Literal["hollomon", "ludwik", "swift", "points", "concave", "measured"]

_STRESSES = ("sy_MPa", *(f"s{point}_MPa" for point in range(2, POINTS + 2)))
_RATIOS = tuple(f"r{point}" for point in range(3, POINTS + 2))
QUANTITIES: Mapping[Law, tuple[str, ...]] = {
    "hollomon": ("E_GPa", "sy_MPa", "n"),
    "ludwik": ("E_GPa", "sy_MPa", "n", "K_MPa"),
    "swift": ("E_GPa", "sy_MPa", "n"),
    "points": ("E_GPa", "sy_MPa", "q", *_STRESSES[1:]),
    "concave": ("E_GPa", "sy_MPa", "q", "rise_MPa", *_RATIOS),
    "measured": ("E_GPa",),
}
_YIELD_STRAINS = (1e-5, 0.25)


def require(name: str, value: float, low: float, high: float, hint: str = "") -> None:
    if not low <= value <= high:
        raise SimjuryError(f"{name} must lie between {low:g} and {high:g}, not {value:g}{hint}")


def require_yield_strain(strain: float) -> None:
    require("the yield stress over the modulus", strain, *_YIELD_STRAINS, "; stresses are in MPa, and E in GPa")


def flow_curve(law: Law, values: Mapping[str, float]) -> FlowCurve:
    """Of any law but `measured`, in units of the modulus. A `SimjuryError` names a value that is not valid."""
    modulus = 1000 * values["E_GPa"]
    yield_stress = values["sy_MPa"] / modulus
    require_yield_strain(yield_stress)
    if law in ("points", "concave"):
        require("q", values["q"], 0.5, 3)
        strain = hardening.point_strains(yield_stress, values["q"])
        if law == "concave":
            require("rise_MPa", values["rise_MPa"], 0, modulus)
            for name in _RATIOS:
                require(name, values[name], 0, 1)
            rise = values["rise_MPa"] / modulus
            ratios = [values[name] for name in _RATIOS]
            return hardening.point_stress(strain, hardening.concave_stresses(strain, rise, ratios))
        stress = np.array([values[name] for name in _STRESSES]) / modulus
        for before, name, slope in zip(_STRESSES, _STRESSES[1:], np.diff(stress) / np.diff(strain), strict=False):
            if not 0 <= slope < 1:
                fault = "is below" if slope < 0 else "rises faster than the elastic line from"
                raise SimjuryError(f"{name} = {values[name]:g} {fault} {before} = {values[before]:g}")
        return hardening.point_stress(strain, stress)
    n = values["n"]
    require("n", n, 0, 0.99 if law == "hollomon" else 1)
    if law == "ludwik":
        require("K_MPa", values["K_MPa"], 0, modulus)
        return hardening.ludwik(yield_stress, values["K_MPa"] / modulus, n)
    return {"hollomon": hardening.hollomon, "swift": hardening.swift}[law](yield_stress, n)
