"""From a file or a Python object to columns of finite numbers."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from simjury.engine.errors import SimjuryError
from simjury.engine.points.columns import choose_columns, count_of, is_unit_row
from simjury.engine.points.delimited import DelimitedFile
from simjury.engine.points.files import open_table
from simjury.engine.points.numerals import require_one_decimal_mark, to_numbers
from simjury.engine.variables import Input, Output


@dataclass(frozen=True)
class Points:
    frame: pd.DataFrame
    path: str = ""
    lines: pd.Index | None = None

    def name_row(self, row: int) -> str:
        """Rows count from 1, after the header."""
        return f"row {row + 1}" if self.lines is None else f"{self.path}, row {row + 1} (line {self.lines[row]})"

    def with_columns(self, columns: Any, names: Collection[str]) -> pd.DataFrame:
        """`frame` and further columns. `assign` would copy each, and warn of more than a hundred."""
        return pd.concat([self.frame, pd.DataFrame(columns, self.frame.index, list(names), copy=False)], axis="columns")


def read_points(
    source: Any,
    inputs: Mapping[str, Input | Output],
    optional: Collection[str] = (),
    may_be_empty: Collection[str] = (),
) -> Points:
    """The columns `inputs`, and those of `optional` that are present. Other columns are ignored.

    `source` is a path, a DataFrame, a dict of columns or numbers, a list of dicts, or an array whose columns are
    in the order of `inputs`.
    """
    units = {name: variable.unit for name, variable in inputs.items()}
    if not isinstance(source, str | os.PathLike):
        frame = as_frame(source, list(inputs))
        columns = choose_columns([str(heading) for heading in frame.columns], units, optional, "the table")
        return _to_numbers(Points(_select(frame, columns)), may_be_empty)
    file = open_table(os.fspath(source), count_of([*inputs, *optional]))
    columns = choose_columns(file.headings, units, optional, file.path)
    doubtful = file.doubtful_marks  # where a point is in doubt, the file is judged by its text
    frame = _select(file.cells(as_text="." in doubtful), columns)
    if "." not in doubtful and isinstance(file, DelimitedFile) and _text_columns(frame):
        frame = _select(file.cells(as_text=True), columns)
    if len(frame) and is_unit_row(frame.iloc[0], (units.get(name, "") for name in columns)):
        frame = frame.iloc[1:]
    return _to_numbers(Points(frame.reset_index(drop=True), file.path, frame.index), may_be_empty, doubtful)


def as_frame(source: Any, names: list[str]) -> pd.DataFrame:
    """`names` are the columns of an array."""
    try:
        if isinstance(source, Mapping):
            source = dict(zip(source, np.broadcast_arrays(*map(np.atleast_1d, source.values())), strict=True))
        elif not isinstance(source, pd.DataFrame) and not isinstance(next(iter(source), None), Mapping):
            return pd.DataFrame(np.atleast_2d(source) if len(names) > 1 else np.asarray(source), columns=names)
        return pd.DataFrame(source)
    except (TypeError, ValueError) as error:
        raise SimjuryError(f"points must form a table with the columns {', '.join(names)}: {error}") from error


def _select(frame: pd.DataFrame, columns: Mapping[str, int]) -> pd.DataFrame:
    return frame.iloc[:, list(columns.values())].set_axis(list(columns), axis="columns")


def _text_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name, dtype in frame.dtypes.items() if dtype.kind not in "fiu"]


def _to_numbers(table: Points, may_be_empty: Collection[str], doubtful: str = ",") -> Points:
    numbers = table.frame.copy()
    text = {name: list(map(str, numbers[name].to_numpy(object, na_value=""))) for name in _text_columns(numbers)}
    require_one_decimal_mark(text, doubtful, table.name_row)
    for name, column in text.items():
        numbers[name] = to_numbers(column)
    numbers = numbers.astype(float)
    finite = np.isfinite(numbers.to_numpy())
    for name in may_be_empty:
        cells = table.frame[name]
        finite[:, numbers.columns.get_loc(name)] |= cells.isna() | (cells.astype(str).str.strip().str.lower() == "nan")
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        cell = table.frame.iloc[row, column]
        fault = "is empty" if pd.isna(cell) else f"= '{cell!s:.40}' is not a finite number"
        raise SimjuryError(f"{table.name_row(row)}: {numbers.columns[column]} {fault}")
    return replace(table, frame=numbers)
