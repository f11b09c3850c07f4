"""The units in which a lab measures. A plain table, so that a command starts quickly."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace

from simjury.engine.errors import SimjuryError
from simjury.engine.points.numerals import MAYBE_THOUSANDS, to_number

PERCENT = "%"
KGF = 9.80665  # N
_AMOUNT = re.compile(
    r"\s*([-+\N{MINUS SIGN}]?[\d.,]+(?:[eE][-+]?\d+)?)\s*([^\W\d_]+\.?|N/mm\^?[2²]|[%°º\udcb0]|\udcb5\w+)\s*"
)
_SYMBOLS = str.maketrans("\N{GREEK SMALL LETTER MU}\udcb5\udcb0\udcb2", "uu°2")  # and µ, °, ² in Excel's plain CSV
_CASE_MATTERS = ("MN", "Mm", "mPa")  # true units, a factor of 1e9 from the ones that are usually meant
_WORDS = {
    **{
        f"{prefix}{metre}": symbol
        for prefix, symbol in (("nano", "nm"), ("micro", "um"), ("milli", "mm"))
        for metre in ("metre", "meter")
    },
    **dict.fromkeys(("°", "degree", "deg."), "deg"),
    **{"micron": "um", "newton": "n", "millinewton": "mn", "micronewton": "un", "radian": "rad"},
    **{"percent": PERCENT, "pct": PERCENT, "n/mm^2": "n/mm2", "-": "", "1": ""},
}


@dataclass(frozen=True)
class Dimension:
    name: str
    scales: Mapping[str, float]  # the size of each unit, in SI or in degrees; "" if the unit may be left out

    def find(self, unit: str) -> str | None:
        """Our spelling of `unit`, if it is one of ours. Letter case counts only where it changes the meaning."""
        folded = unicodedata.normalize("NFKC", unit.replace("º", "°")).casefold().translate(_SYMBOLS).replace(" ", "")
        folded = _WORDS.get(folded.removesuffix("s"), folded)
        if unit.strip() in _CASE_MATTERS:
            return None
        return next((known for known in self.scales if known.casefold() == folded), None)

    def scale(self, unit: str) -> float:
        """The size of `unit`. The text of an error follows the name of what was measured."""
        if (known := self.find(unit)) is not None:
            return self.scales[known]
        fault = f"has the unit '{unit:.20}', which is not one of {self.name}" if unit else "has no unit"
        if unit.strip() in _CASE_MATTERS:
            fault = f"has the unit '{unit}', in which M is mega and m is milli"
        choice = ", ".join(filter(None, self.scales))
        raise SimjuryError(f"{fault}; {f'use {choice}' if choice else 'remove it'}")

    def or_percent(self) -> "Dimension":
        return replace(self, scales={**self.scales, PERCENT: 0.01})


LENGTH = Dimension("length", {"nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0})
FORCE = Dimension("force", {"nN": 1e-9, "uN": 1e-6, "mN": 1e-3, "N": 1.0, "kN": 1e3, "gf": KGF / 1e3, "kgf": KGF})
STRESS = Dimension("stress", {"Pa": 1.0, "kPa": 1e3, "MPa": 1e6, "GPa": 1e9, "N/mm2": 1e6})
ANGLE = Dimension("angle", {"": 1.0, "deg": 1.0, "rad": 180 / math.pi})
RATIO = Dimension("a pure number", {"": 1.0})
TEXT = Dimension("text", {"": 1.0})  # a column of words, such as a shape or a file name


def split_amount(text: str) -> tuple[str, str]:
    """`9.81 N` is the number `9.81` with the unit `N`. Other text has no unit."""
    match = _AMOUNT.fullmatch(text)
    return (match[1], match[2]) if match else (text.strip(), "")


def parse_amount(text: str | float, dimension: Dimension, name: str) -> float:
    """An option such as `--load "9.81 N"`, in SI or in degrees. `name` is what an error calls it."""
    number, unit = split_amount(str(text))
    if "," in number and MAYBE_THOUSANDS.fullmatch(number):
        raise SimjuryError(f"{name}: '{number}' may be thousands or a decimal; write it with a point, or with no mark")
    if not math.isfinite(value := to_number(number)):
        raise SimjuryError(f"{name}: '{text!s:.40}' is not a finite number with its unit")
    try:
        return value * dimension.scale(unit)
    except SimjuryError as error:
        raise SimjuryError(f"{name}: '{text!s:.40}' {error}") from error
