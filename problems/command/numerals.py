"""Numbers as decks need them written, and as solvers write them."""

import math
import re
from collections.abc import Iterator
from decimal import Context, Decimal

FREE_WIDTH = 20  # CalculiX reads this many characters of a number, and silently drops the rest
_FEWEST_DIGITS = 4  # coarser steps than this would show in a surrogate's error
_MOST_DIGITS = 17  # which give any float exactly
_LEAST_PLAIN_EXPONENT = -4  # Python writes 0.0001 in full, and smaller numbers with an exponent
_ROUND_OFF = 1e-12  # a relative change that loses nothing, as from 0.30000000000000004 to 0.3
_WRITTEN = re.compile(
    r"(?P<mantissa>[+-]?(?:\d+\.?\d*|\.\d+))(?:[edq](?P<exponent>[+-]?\d+)|(?P<bare_exponent>[+-]\d+))?", re.IGNORECASE
)


def free_format(value: float) -> str:
    """As many digits as fit in 20 characters, with a point, in a form that Fortran, C, JSON and YAML all read."""
    _require_finite(value)
    text = repr(value)
    if "." not in text:
        text = text.replace("e", ".0e")
    digits = _MOST_DIGITS
    while len(text) > FREE_WIDTH:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        text = f"{mantissa}e{int(exponent):+}"
        if _LEAST_PLAIN_EXPONENT <= int(exponent) < 0:
            text = f"{value:.{digits}g}"
        digits -= 1
    return text


def field(value: float, width: int, short: bool = False) -> str:
    """Write a number for a fixed format. A template calls this as a filter: `{{ E | field(8) }}`.

    Args:
        value: An integer, which is written as one, or a float, which gets the most digits that fit.
        width: The number of columns, from 1 to 20.
        short: Leave out the E of an exponent, as Nastran does: 1.2345-6.

    Returns:
        Exactly `width` characters, aligned to the right.

    Example:
        >>> field(1.2345678e-6, 8, short=True)
        '1.2346-6'
    """
    if not isinstance(width, int) or not 1 <= width <= FREE_WIDTH:
        raise TypeError(f"a field has 1 to {FREE_WIDTH} columns, not {width!r}")
    if isinstance(value, int):
        text = f"{value:{width}d}"
        if len(text) > width:
            raise ValueError(f"{value} does not fit in {width} columns; use a wider field")
        return text
    _require_finite(value)
    for digits in range(min(_MOST_DIGITS, width - 1), 0, -1):
        rounded = f"{value:.{digits - 1}e}"
        if digits < _FEWEST_DIGITS and not math.isclose(float(rounded), value, rel_tol=_ROUND_OFF):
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
    """Parse a number, even Fortran's 1.0D+03, or its 1.0-100 for an exponent of three digits."""
    match = _WRITTEN.fullmatch(text.strip())
    if match is None or (match["bare_exponent"] and "." not in match["mantissa"]):
        raise ValueError(f"{text.strip()!r:.60} is not a number")
    exponent = match["exponent"] or match["bare_exponent"] or 0
    return float(f"{match['mantissa']}e{exponent}")


def _require_finite(value: float) -> None:
    if isinstance(value, complex) or not math.isfinite(value):
        raise ValueError(f"{value} is not a finite real number")


def _spellings(number: str, short: bool) -> Iterator[str]:
    """The ways to write a number, the usual ones first: 0.00125 is .00125, 1.25E-3, .125E-2 or 125.E-5.

    Each has a point, without which a fixed format would imply one.
    """
    negative, figures, power = Decimal(number).normalize(Context(prec=_MOST_DIGITS)).as_tuple()
    sign = "-" if negative else ""
    digits = "".join(map(str, figures))
    before = len(digits) + int(power)  # how many digits come before the point
    if before > 0:
        yield f"{sign}{digits[:before].ljust(before, '0')}.{digits[before:]}"
    else:
        zeros = "0" * -before
        yield f"{sign}.{zeros}{digits}"
    for point in (1, 0, len(digits)):
        exponent = f"{before - point:+}" if short else f"E{before - point}"
        yield f"{sign}{digits[:point]}.{digits[point:]}{exponent}"
