"""Numbers from text, with either decimal mark."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from simjury.engine.errors import SimjuryError

MAYBE_THOUSANDS = re.compile(r"\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*")
_GROUPED = re.compile(
    r"\s*[+-]?[1-9]\d{0,2}(?:(?P<space>[\s'\N{RIGHT SINGLE QUOTATION MARK}])\d{3}(?:(?P=space)\d{3})*(?:[.,]\d+)?"
    r"|(?P<mark>[.,])\d{3}(?:(?P=mark)\d{3})*(?!(?P=mark))[.,]\d+)\s*"
)
_FULL_WIDTH = str.maketrans({chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.,+-"})


def plain_number(text: str) -> str:
    """`text` without full-width signs, and without grouping if that is certain, as in `1,234.5` or `1 234`."""
    text = text.translate(_FULL_WIDTH)
    grouped = _GROUPED.fullmatch(text)
    return text.replace(grouped["space"] or grouped["mark"], "") if grouped else text


def to_number(text: str) -> float:
    """NaN if it is not a number."""
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-")) if text and "_" not in text else math.nan
    except ValueError:
        return math.nan


def to_numbers(cells: Sequence[str]) -> np.ndarray:
    """`to_number` of each, but quicker on a clean column."""
    joined = "".join(cells)
    if "_" not in joined:
        with suppress(ValueError):
            return np.array([cell.replace(",", ".") for cell in cells] if "," in joined else cells, float)
    return np.array([to_number(cell) for cell in cells], float)


def require_one_decimal_mark(
    columns: Mapping[str, Sequence[str]], doubtful: str, name_row: Callable[[int], str]
) -> None:
    """A `doubtful` mark is taken as decimal once one number shows that it cannot be grouping thousands."""
    marked = {mark: [name for name, cells in columns.items() if mark in "".join(cells)] for mark in ",."}

    def first(mark: str) -> str:
        name = marked[mark][0]
        row, cell = next((row, cell) for row, cell in enumerate(columns[name]) if mark in cell)
        return f"{name_row(row)}: {name} = '{cell.strip():.40}'"

    if marked[","] and marked["."]:
        raise SimjuryError(
            f"{first(',')} has a comma, but other numbers have a point; use one decimal mark and no grouping"
        )
    for mark in doubtful:
        cells = (cell for name in marked[mark] for cell in columns[name] if mark in cell)
        if marked[mark] and all(map(MAYBE_THOUSANDS.fullmatch, cells)):
            raise SimjuryError(
                f"{first(mark)} may be thousands or a decimal; remove the grouping, or add a decimal place"
            )
