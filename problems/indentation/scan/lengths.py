"""Units of length, as scanning instruments and their users spell them."""

import re
import unicodedata
from dataclasses import dataclass

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.units import LENGTH, Dimension, parse_amount, split_amount

_LENGTH = Dimension(
    "length", {"pm": 1e-12, "Å": 1e-10, "angstrom": 1e-10, **LENGTH.scales, "in": 0.0254, "inch": 0.0254}
)


def micrometres(unit: str) -> float | None:
    """The size of a unit, if it is one of length. A µ that some program could not encode is still a µ."""
    known = _LENGTH.find(re.sub("^(Âµ|\ufffd|\\?)", "u", unicodedata.normalize("NFC", unit.strip())))
    return None if known is None else _LENGTH.scales[known] * 1e6


@dataclass(frozen=True)
class UnitOverrides:
    """The units and pixel size that the user gives for a scan, in micrometres. They override those of the file."""

    unit: float | None
    height_unit: float | None
    pixel: tuple[float, float] | None

    @classmethod
    def parse(cls, unit: str | None, height_unit: str | None, pixel: str | None) -> "UnitOverrides":
        """From the arguments of `read_scan`."""
        return cls(
            unit=_parse_unit(unit, "`unit=`") if unit else None,
            height_unit=_parse_unit(height_unit, "`height_unit=`") if height_unit else None,
            pixel=_parse_pixel(pixel) if pixel else None,
        )

    def height_scale(self, in_file: float | None) -> float:
        """The unit of the heights. `unit` serves for them too, unless the user or the file states theirs."""
        scale = self.height_unit or in_file or self.unit
        if scale:
            return scale
        raise SimjuryError("the unit of its heights is missing; give it, as in `height_unit=nm`")


def _parse_unit(text: str, keyword: str) -> float:
    size = micrometres(text)
    if not size:
        raise SimjuryError(f"{keyword}: '{text:.20}' is not a unit of length; use nm, um, mm or m")
    return size


def _parse_pixel(text: str) -> tuple[float, float]:
    """A pixel's width and height, from `0.2 um` or `0.2 x 0.25 um`."""
    sides = re.split("[x\N{MULTIPLICATION SIGN}]", str(text), maxsplit=1)
    _, first_unit = split_amount(sides[0])
    _, last_unit = split_amount(sides[-1])
    if len(sides) == 2 and not first_unit:
        sides[0] = f"{sides[0]} {last_unit}"
    sizes = [1e6 * parse_amount(side, _LENGTH, "`pixel=`") for side in sides]
    if min(sizes) <= 0:
        raise SimjuryError(f"`pixel=`: '{text:.40}' must be more than zero")
    return sizes[0], sizes[-1]
