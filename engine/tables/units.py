"""The units in which a lab measures. A plain table, so that a command starts quickly."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.numerals import MAYBE_THOUSANDS, to_number

PERCENT = "%"
KGF = 9.80665  # newtons in a kilogram-force
_AMOUNT = re.compile(
    r"\s*([-+\N{MINUS SIGN}]?[\d.,]+(?:[eE][-+]?\d+)?)\s*([^\W\d_]+\.?|N/mm\^?[2²]|[%°º\udcb0]|\udcb5\w+)\s*"
)
_SYMBOLS = str.maketrans("\N{GREEK SMALL LETTER MU}\udcb5\udcb0\udcb2", "uu°2")  # and µ, °, ² in Excel's plain CSV
_CASE_MATTERS = ("MN", "Mm", "mPa")  # true units, a factor of 1e9 from the ones that are usually meant
# Other spellings of units, in the singular and in lower case
_WORDS = {
    "nanometre": "nm",
    "nanometer": "nm",
    "micrometre": "um",
    "micrometer": "um",
    "micron": "um",
    "millimetre": "mm",
    "millimeter": "mm",
    "°": "deg",
    "degree": "deg",
    "deg.": "deg",
    "deg": "deg",
    "radian": "rad",
    "newton": "n",
    "millinewton": "mn",
    "micronewton": "un",
    "percent": PERCENT,
    "pct": PERCENT,
    "-": "",
    "\N{EN DASH}": "",
    "1": "",
}


@dataclass(frozen=True)
class Dimension:
    """A kind of quantity, such as length, and the units in which it may be given."""

    name: str
    scales: Mapping[str, float]  # the size of each unit, in SI or in degrees; "" if the unit may be left out
    case_matters: bool = False  # for a unit that we do not know, since mW is not MW

    def find(self, unit: str) -> str | None:
        """Our spelling of `unit`, if it is one of ours. Letter case counts only where it may change the meaning."""
        if unit in self.scales:
            return unit
        if unit.strip() in _CASE_MATTERS:
            return None
        spelling = plain_spelling(unit).replace(" ", "")
        folded = _WORDS.get(spelling.casefold().removesuffix("s"), spelling.casefold())
        for known in self.scales:
            own = plain_spelling(known).replace(" ", "")
            ignores_case = not own or not self.case_matters
            if own == spelling or (ignores_case and own.casefold() == folded):
                return known
        return None

    def scale(self, unit: str) -> float:
        """The size of `unit`. The text of an error follows the name of what was measured."""
        known = self.find(unit)
        if known is not None:
            return self.scales[known]
        choice = [each for each in self.scales if each]
        if not unit:
            fault = "has no unit"
        elif unit.strip() in _CASE_MATTERS:
            fault = f"has the unit '{unit}', in which M is mega and m is milli"
        elif len(choice) == 1 and self.scales[choice[0]] == 1:
            raise SimjuryError(f"is in {unit:.20}, but must be in {choice[0]}; convert it")
        else:
            fault = f"has the unit '{unit:.20}', which is not one of {self.name}"
        raise SimjuryError(f"{fault}; use {', '.join(choice)}" if choice else f"{fault}; remove it")

    def measured_in(self, unit: str) -> "Dimension":
        """The same units, with sizes in `unit`. One of them must then be stated."""
        size = self.scale(unit)
        return replace(self, scales={known: scale / size for known, scale in self.scales.items() if known})

    def or_percent(self) -> "Dimension":
        """The same units, and percent."""
        return replace(self, scales={**self.scales, PERCENT: 0.01})


LENGTH = Dimension("length", {"nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0})
FORCE = Dimension("force", {"nN": 1e-9, "uN": 1e-6, "mN": 1e-3, "N": 1.0, "kN": 1e3, "gf": KGF / 1e3, "kgf": KGF})
STRESS = Dimension("stress", {"Pa": 1.0, "kPa": 1e3, "MPa": 1e6, "GPa": 1e9, "N/mm2": 1e6})
ANGLE = Dimension("angle", {"": 1.0, "deg": 1.0, "rad": 180 / math.pi})
RATIO = Dimension("a pure number", {"": 1.0})
TEXT = Dimension("text", {"": 1.0})  # a column of words, such as a shape or a file name
ANY_UNIT = Dimension("any kind", {"": 1.0})  # numbers that are taken in whatever unit their heading states


def plain_spelling(unit: str) -> str:
    """One spelling for the forms of a unit's characters: both signs for micro are `u`, and `m^2` and `m²` are `m2`."""
    capital_mu = "\N{GREEK CAPITAL LETTER MU}"  # what a program makes of the micro sign, in capitals
    text = unicodedata.normalize("NFKC", unit.replace("º", "°")).replace(capital_mu, "U")
    return text.translate(_SYMBOLS).replace("^", "").strip()


def dimension_of(unit: str) -> Dimension | None:
    """The dimension that has this unit, if it is one that we know."""
    return next((dimension for dimension in (LENGTH, FORCE, STRESS, ANGLE) if dimension.find(unit)), None)


def only_in(unit: str) -> Dimension:
    """The dimension of numbers that must be in `unit`, whether they say so or not. It may be any unit, or none."""
    spelling = plain_spelling(unit)
    if spelling in ("", "-", "1"):
        return RATIO
    dimension = dimension_of(unit)
    known = dimension.find(unit) if dimension else None
    if known and known != spelling and known.casefold() == spelling.casefold():
        known = None  # a config's Nm is not our nm
    return Dimension(unit, {known or unit: 1.0, "": 1.0}, case_matters=not known and unit != PERCENT)


def split_amount(text: str) -> tuple[str, str]:
    """Split `9.81 N` into the number `9.81` and the unit `N`. For text of any other form the unit is ""."""
    match = _AMOUNT.fullmatch(text)
    return (match[1], match[2]) if match else (text.strip(), "")


def parse_amount(text: str | float, dimension: Dimension, name: str) -> float:
    """The value of a text such as "9.81 N", in SI or in degrees. `name` is what an error calls it."""
    number, unit = split_amount(str(text))
    if "," in number and MAYBE_THOUSANDS.fullmatch(number):
        raise SimjuryError(f"{name}: '{number}' may be thousands or a decimal; write it with a point, or with no mark")
    value = to_number(number)
    if not math.isfinite(value):
        raise SimjuryError(f"{name}: '{text!s:.40}' is not a finite number with its unit")
    try:
        return value * dimension.scale(unit)
    except SimjuryError as error:
        raise SimjuryError(f"{name}: '{text!s:.40}' {error}") from error
