"""CSV that holds a user's text, and that a spreadsheet will not run."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

import numpy as np

# What spreadsheets take for the start of a formula, unless it is a lone sign or a signed number.
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?!(?:[\d.,]+(?:[eE][-+]?\d+)?%?)?\s*\Z))")


def write_csv(file: TextIO, columns: Iterable[tuple[str, Sequence[str]]]) -> None:
    """`columns` are (heading, cells). Text that would be a formula gets a leading apostrophe."""
    csv.writer(file, lineterminator="\n").writerows(
        zip(*(_as_text([heading, *cells]) for heading, cells in columns), strict=True)
    )


def significant(values: np.ndarray, digits: int) -> list[str]:
    """NaN is an empty cell."""
    layout = f"%.{digits}g"
    return [layout % value if value == value else "" for value in values.tolist()]


def _as_text(cells: list[str]) -> list[str]:
    joined = "".join(cells)
    if "\r" in joined:  # csv would not quote it, and so would start a new row
        cells = [re.sub("\r\n?", "\n", cell) for cell in cells]
    if not any(sign in joined for sign in "=@+-"):
        return cells
    return [f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells]
