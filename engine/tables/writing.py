"""CSV of numbers, quickly, and CSV that holds a user's text and that a spreadsheet will not run."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

import numpy as np
import pandas as pd
from pydantic_core import to_json

# What spreadsheets take for the start of a formula, unless it is a lone sign or a signed number.
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?!(?:[\d.,]+(?:[eE][-+]?\d+)?%?)?\s*\Z))")
_CELLS_AT_ONCE = 2**16
_FROM_JSON = {"],[": "\n", "NaN": "", "Infinity": "inf", "true": "True", "false": "False"}


def write_numbers(file: TextIO, table: pd.DataFrame) -> None:
    """Columns of numbers or flags, exactly. NaN is an empty cell.

    A JSON encoder finds a number's shortest digits ten times as fast as `to_csv` does.
    """
    write_csv(file, [(name, []) for name in table])
    columns = [cells.to_numpy() for _, cells in table.items()]
    step = _CELLS_AT_ONCE // table.shape[1] + 1
    for start in range(0, len(table), step):
        rows = zip(*(column[start : start + step].tolist() for column in columns), strict=True)
        text = to_json(list(rows), inf_nan_mode="constants").decode()[2:-2]
        for old, new in _FROM_JSON.items():
            text = text.replace(old, new) if old[0] in text else text
        file.write(f"{text}\n")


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
