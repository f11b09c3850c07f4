"""Write a relative error as a percentage."""

from decimal import ROUND_CEILING, Context, Decimal

_DIGITS = 3
_TRUSTED_DIGITS = 14  # of a float; round-off beyond them must not be rounded up


def percent(fraction: float, digits: int = _DIGITS) -> str:
    """Such as "1.23%", to so many significant digits."""
    rounded = float(f"{100 * fraction:.{digits}g}")
    return f"{rounded:g}%"


def percent_at_most(bound: float, digits: int = _DIGITS) -> str:
    """Like `percent`, but rounded up, so that the words never promise more than the number."""
    exact = Decimal(f"{bound:.{_TRUSTED_DIGITS}g}")
    rounded = float(Context(digits, ROUND_CEILING).multiply(exact, 100))
    return f"{rounded:g}%"
