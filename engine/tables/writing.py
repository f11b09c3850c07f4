"""Write CSV: numbers quickly, and a user's text in such a way that a spreadsheet will not run it as a formula."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

import numpy as np
import pandas as pd
from pydantic_core import to_json

# What spreadsheets take for the start of a formula, unless it is a lone sign or a signed number.
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?!(?:[\d.,]+(?:[eE][-+]?\d+)?%?)?\s*\Z))")
_CELLS_AT_ONCE = 2**16  # to bound the memory that their text takes
# The replacements that turn a JSON list of rows into CSV
_FROM_JSON = {"],[": "\n", "NaN": "", "Infinity": "inf", "true": "True", "false": "False"}


def write_numbers(file: TextIO, table: pd.DataFrame) -> None:
    """Write a table of numbers or booleans as CSV, with every digit. NaN is an empty cell.

    A JSON encoder finds a number's shortest digits ten times as fast as `to_csv` does.
    """
    write_csv(file, [(name, []) for name in table])
    columns = [cells.to_numpy() for _, cells in table.items()]
    step = _CELLS_AT_ONCE // table.shape[1] + 1
    for start in range(0, len(table), step):
        rows = zip(*(column[start : start + step].tolist() for column in columns), strict=True)
        text = to_json(list(rows), inf_nan_mode="constants").decode()[2:-2]  # without the outer [[ and ]]
        for old, new in _FROM_JSON.items():
            if old[0] in text:  # a search for one character is much quicker
                text = text.replace(old, new)
        file.write(f"{text}\n")


def write_csv(file: TextIO, columns: Iterable[tuple[str, Sequence[str]]]) -> None:
    """Write pairs of (heading, cells) as CSV. Text that would be a formula gets a leading apostrophe."""
    escaped = [_escaped([heading, *cells]) for heading, cells in columns]
    csv.writer(file, lineterminator="\n").writerows(zip(*escaped, strict=True))


def significant(values: np.ndarray, digits: int) -> list[str]:
    """Format each value with this many significant digits. NaN is an empty cell."""
    layout = f"%.{digits}g"
    return ["" if math.isnan(value) else layout % value for value in values.tolist()]


def _escaped(cells: list[str]) -> list[str]:
    """The cells, changed so that none starts a formula or a new row."""
    joined = "".join(cells)
    if "\r" in joined:  # csv would not quote it, and so would start a new row
        cells = [re.sub("\r\n?", "\n", cell) for cell in cells]
    if not any(sign in joined for sign in "=@+-"):
        return cells
    return [f"'{cell}" if _FORMULA.match(cell) else cell for cell in cells]
