"""Numbers as decks need them written, and as solvers write them."""

import math
import re
from collections.abc import Iterator
from decimal import Context, Decimal

FREE_WIDTH = 20  # CalculiX reads this many characters of a number, and silently drops the rest
_FEWEST_DIGITS = 4  # coarser steps than this would show in a surrogate's error
_WRITTEN = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+))(?:[edq]([+-]?\d+)|([+-]\d+))?", re.IGNORECASE)


def free_format(value: float) -> str:
    """As many digits as fit in 20 characters, with a point, in a form that Fortran, C, JSON and YAML all read."""
    _require_finite(value)
    text = repr(value)
    if "." not in text:
        text = text.replace("e", ".0e")
    digits = 17
    while len(text) > FREE_WIDTH:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        text = f"{mantissa}e{int(exponent):+}"
        if -4 <= int(exponent) < 0:
            text = f"{value:.{digits}g}"
        digits -= 1
    return text


def field(value: float, width: int, short: bool = False) -> str:
    """Exactly `width` columns, with the most digits that fit. `short` leaves out the E, as Nastran does: 1.2345-6."""
    if not isinstance(width, int) or not 1 <= width <= FREE_WIDTH:
        raise TypeError(f"a field has 1 to {FREE_WIDTH} columns, not {width!r}")
    if isinstance(value, int):
        text = f"{value:{width}d}"
        if len(text) > width:
            raise ValueError(f"{value} does not fit in {width} columns; use a wider field")
        return text
    _require_finite(value)
    for digits in range(min(17, width - 1), 0, -1):
        rounded = f"{value:.{digits - 1}e}"
        if digits < _FEWEST_DIGITS and not math.isclose(float(rounded), value, rel_tol=1e-12):
            break
        for text in _spellings(repr(value) if float(rounded) == value else rounded, short):
            if len(text) <= width:
                return text.rjust(width)
    remedy = "" if short else f", or field({width}, short=true) if the solver reads 1.2345-6"
    raise ValueError(f"{width} columns hold under {_FEWEST_DIGITS} digits of {value:.8g}; use a wider field{remedy}")


def whole(value: float) -> int:
    """The nearest integer. Jinja's own `int` turns 2.9999999 into 2."""
    _require_finite(value)
    return round(value)


def parse_number(text: str) -> float:
    """Also Fortran's 1.0D+03, and its 1.0-100 for an exponent of three digits."""
    match = _WRITTEN.fullmatch(text.strip())
    if match is None or (match[3] and "." not in match[1]):
        raise ValueError(f"{text.strip()!r:.60} is not a number")
    return float(f"{match[1]}e{match[2] or match[3] or 0}")


def _require_finite(value: float) -> None:
    if isinstance(value, complex) or not math.isfinite(value):
        raise ValueError(f"{value} is not a finite real number")


def _spellings(number: str, short: bool) -> Iterator[str]:
    """The usual forms first. Each has a point, without which a fixed format would imply one."""
    negative, figures, power = Decimal(number).normalize(Context(prec=17)).as_tuple()
    sign = "-" * negative
    digits = "".join(map(str, figures))
    before = len(digits) + int(power)  # how many digits come before the point
    yield f"{sign}{digits[: max(before, 0)].ljust(before, '0')}.{'0' * -before}{digits[max(before, 0) :]}"
    for point in (1, 0, len(digits)):
        exponent = f"{before - point:+}" if short else f"E{before - point}"
        yield f"{sign}{digits[:point]}.{digits[point:]}{exponent}"
