"""A Young's modulus that the user knows."""

import math
from dataclasses import replace

from simjury.engine.errors import SimjuryError
from simjury.engine.models.inverse.estimate import HALF_BAND
from simjury.engine.tables.units import STRESS, parse_amount
from simjury.problems.indentation.estimate.real_metals import MODULI_GPA
from simjury.problems.indentation.estimate.result import Interval
from simjury.problems.indentation.materials import require

HANDBOOK_ERROR = 0.05  # relative standard deviation: texture and alloying move a specimen's modulus by about this
_CONTRADICTION = 3.0  # standard deviations
_PSI = 6894.757293168  # Pa
_MODULUS = replace(
    STRESS, scales={"": 1e9, **STRESS.scales, "kN/mm2": 1e9, "psi": _PSI, "ksi": 1e3 * _PSI, "Msi": 1e6 * _PSI}
)


def parse_modulus(text: str | float) -> float:
    """A modulus in GPa, from text such as `70 GPa`, `70000 MPa` or `10 Msi`. A bare number is in GPa."""
    text = " ".join(str(text).split())
    modulus = parse_amount(text, _MODULUS, "modulus") / 1e9
    require(f"the modulus '{text:.40}', in GPa,", modulus, *MODULI_GPA, "; no metal has that, so check its unit")
    return modulus


def as_interval(given_GPa: float) -> Interval:
    """A given modulus, with the interval that a handbook's value has."""
    factor = math.exp(HALF_BAND * HANDBOOK_ERROR)
    return Interval(given_GPa, given_GPa / factor, given_GPa * factor)


def require_agreement(given_GPa: float, found: Interval, advice: str) -> None:
    """Refuse a modulus that the indents, which by themselves give `found`, rule out."""
    edge = found.upper if given_GPa > found.value else found.lower
    error = math.hypot(math.log(edge / found.value) / HALF_BAND, HANDBOOK_ERROR)
    if abs(math.log(given_GPa / found.value)) > _CONTRADICTION * error:
        raise SimjuryError(
            f"the indents imply a modulus of {found.value:.4g} GPa ({found.lower:.4g} to {found.upper:.4g}), "
            f"which contradicts the given {given_GPa:.4g} GPa; {advice}"
        )
