"""Which moduli and strengths real metals have.

The networks learn only ratios of stresses, so a wrong load scales the modulus and the curve alike, and nothing in an
indent shows it. The ranges here do. They are rounded outwards from handbook values at room temperature.
"""

from __future__ import annotations

from dataclasses import dataclass

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.estimate.result import Interval

_LARGEST_YIELD_STRAIN = 0.035  # metallic glasses and the springiest titanium alloys reach about 0.02


@dataclass(frozen=True)
class _Family:
    E_GPa: tuple[float, float]
    stress_MPa: tuple[float, float]  # at a plastic strain of 0.1


_FAMILIES = {
    "indium": _Family((10, 14), (1, 10)),
    "lead and its alloys": _Family((14, 25), (3, 50)),
    "solders and the softest tin": _Family((25, 40), (5, 60)),
    "rare earths and the most compliant titanium alloys": _Family((30, 40), (100, 1500)),
    "from tin and magnesium to hardened steel": _Family((40, 300), (10, 4500)),
    "from beryllium to tungsten and osmium": _Family((300, 560), (300, 2500)),
}
MODULI_GPA = min(each.E_GPa[0] for each in _FAMILIES.values()), max(each.E_GPa[1] for each in _FAMILIES.values())


def require_metallic(yield_MPa: float, E_GPa: float) -> None:
    """Refuse a solid that is more elastic than any metal. The load has no part in this."""
    strain = yield_MPa / E_GPa / 1000
    if strain > _LARGEST_YIELD_STRAIN:
        raise SimjuryError(
            f"the indents spring back as if the specimen were elastic up to a strain of {strain:.1%}, and no metal is "
            "beyond about 2%; glasses, ceramics and polymers flow in other ways, and this model is for metals only"
        )


def require_possible(modulus: Interval, stress: Interval, advice: str) -> None:
    """Refuse, with `advice`, a modulus in GPa and a stress in MPa at a plastic strain of 0.1 that admit no metal."""
    if not _admitted_moduli(modulus, stress):
        raise SimjuryError(f"the indents imply {_in_words(modulus, stress)}, which no metal has; {advice}")


def nearest_possible(modulus: Interval, stress: Interval, advice: str, flags: list[str]) -> Interval:
    """A modulus that `require_possible` has passed, within what metals have.

    If no metal has its best estimate, that is moved to the nearest metal's, and a flag is added to `flags`.
    """
    candidates = [_clipped(modulus.value, span) for span in _admitted_moduli(modulus, stress)]
    nearest = min(candidates, key=lambda each: max(each / modulus.value, modulus.value / each))
    if nearest != modulus.value:
        flags.append(
            f"the indents imply {_in_words(modulus, stress)}, and the nearest metal's modulus, {nearest:g} GPa, is "
            f"reported; {advice}, and give the modulus if you know it"
        )
    return Interval(nearest, _clipped(modulus.lower, MODULI_GPA), _clipped(modulus.upper, MODULI_GPA))


def _admitted_moduli(modulus: Interval, stress: Interval) -> list[tuple[float, float]]:
    return [
        family.E_GPa
        for family in _FAMILIES.values()
        if _overlaps(modulus, family.E_GPa) and _overlaps(stress, family.stress_MPa)
    ]


def _in_words(modulus: Interval, stress: Interval) -> str:
    value, lower, upper = map(_rounded, modulus)
    return f"a modulus of {value} GPa ({lower} to {upper}) and a flow stress of {_rounded(stress.value)} MPa"


def _overlaps(interval: Interval, span: tuple[float, float]) -> bool:
    return interval.lower <= span[1] and span[0] <= interval.upper


def _clipped(value: float, span: tuple[float, float]) -> float:
    return float(min(max(value, span[0]), span[1]))


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
