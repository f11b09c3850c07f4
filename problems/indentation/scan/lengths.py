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
class Stated:
    """What the user says of a scan, in micrometres. It overrides the file."""

    unit: float | None
    height_unit: float | None
    pixel: tuple[float, float] | None

    @classmethod
    def from_options(cls, unit: str | None, height_unit: str | None, pixel: str | None) -> "Stated":
        return cls(_unit(unit, "--unit"), _unit(height_unit, "--height-unit"), _pixel(pixel) if pixel else None)

    def height_scale(self, in_file: float | None) -> float:
        """`--unit` serves for the heights too, unless something else states theirs."""
        scale = self.height_unit or in_file or self.unit
        if scale:
            return scale
        raise SimjuryError("the unit of its heights is missing; give it, as in --height-unit nm")


def _unit(text: str | None, option: str) -> float | None:
    if text and not micrometres(text):
        raise SimjuryError(f"{option}: '{text:.20}' is not a unit of length; use nm, um, mm or m")
    return micrometres(text) if text else None


def _pixel(text: str) -> tuple[float, float]:
    """`0.2 um`, or `0.2 x 0.25 um`."""
    *first, last = re.split("[x\N{MULTIPLICATION SIGN}]", str(text), maxsplit=1)
    sides = [side if split_amount(side)[1] else f"{side} {split_amount(last)[1]}" for side in first] + [last]
    sizes = [1e6 * parse_amount(side, _LENGTH, "--pixel") for side in sides]
    if min(sizes) <= 0:
        raise SimjuryError(f"--pixel: '{text:.40}' must be more than zero")
    return sizes[0], sizes[-1]
