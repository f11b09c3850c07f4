"""Errors in words."""

from decimal import ROUND_CEILING, Context, Decimal


def percent(fraction: float) -> str:
    return f"{float(f'{100 * fraction:.3g}'):g}%"


def percent_at_most(bound: float) -> str:
    """Rounded up, so that the words never promise more than the number."""
    return f"{float(Context(3, ROUND_CEILING).multiply(Decimal(f'{bound:.14g}'), 100)):g}%"
