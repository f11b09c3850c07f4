"""Numbers from text, with either decimal mark."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from simjury.engine.errors import SimjuryError

MAYBE_THOUSANDS = re.compile(r"\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*")  # such as 1,500 or 1.500
# Thousands that are grouped by spaces or apostrophes (1 234), or by one mark before the other (1,234.5)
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
    """Parse a number with either decimal mark. Returns NaN if the text is not a number."""
    if not text or "_" in text:  # `float` would take 1_0 for ten
        return math.nan
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def to_numbers(cells: Sequence[str]) -> np.ndarray:
    """Parse each cell as `to_number` does, but more quickly if they are all numbers."""
    joined = "".join(cells)
    if "_" not in joined:
        with_points = [cell.replace(",", ".") for cell in cells] if "," in joined else cells
        with suppress(ValueError):
            return np.array(with_points, float)
    return np.array([to_number(cell) for cell in cells], float)


def require_one_decimal_mark(
    columns: Mapping[str, Sequence[str]], doubtful: str, name_row: Callable[[int], str]
) -> None:
    """Refuse numbers that mix commas and points, or whose mark may be grouping thousands.

    `doubtful` holds the marks that may do so in this kind of file. Such a mark is taken as decimal once one number
    shows that it cannot be grouping. `name_row` gives what an error calls a row.
    """
    columns_with: dict[str, list[str]] = {}
    for mark in ",.":
        columns_with[mark] = [name for name, cells in columns.items() if mark in "".join(cells)]

    def first_cell_with(mark: str) -> str:
        name = columns_with[mark][0]
        row, cell = next((row, cell) for row, cell in enumerate(columns[name]) if mark in cell)
        return f"{name_row(row)}: {name} = '{cell.strip():.40}'"

    if columns_with[","] and columns_with["."]:
        raise SimjuryError(
            f"{first_cell_with(',')} has a comma, but other numbers have a point; use one decimal mark and no grouping"
        )
    for mark in doubtful:
        marked_cells = (cell for name in columns_with[mark] for cell in columns[name] if mark in cell)
        if columns_with[mark] and all(map(MAYBE_THOUSANDS.fullmatch, marked_cells)):
            raise SimjuryError(
                f"{first_cell_with(mark)} may be thousands or a decimal; remove the grouping, or add a decimal place"
            )
