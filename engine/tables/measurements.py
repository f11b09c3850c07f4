"""The one reader of tables: it finds the header, the units and the numbers, in a file or in a Python object."""

import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.columns import Quantity, Vocabulary
from simjury.engine.tables.files import open_table
from simjury.engine.tables.numerals import plain_number, require_one_decimal_mark, to_number, to_numbers
from simjury.engine.tables.summary_rows import Labels, find_summary_row
from simjury.engine.tables.units import ANY_UNIT, PERCENT, TEXT, Dimension, only_in, split_amount

_NO_TEXT = ("", "-", "\N{EN DASH}", "n/a")
_NO_VALUE = (*_NO_TEXT, "na", "nan")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NV|[A-Z]+(?:/0)?[!?])|Err:\d+")


@dataclass(frozen=True, eq=False)
class Column:
    """A quantity's values, in SI or in degrees, and NaN where a cell is empty."""

    values: np.ndarray
    is_percent: np.ndarray  # these values are fractions of something else


@dataclass(frozen=True, eq=False)
class _RawNumbers:
    """A column's numbers before their units are applied."""

    numbers: np.ndarray
    own_units: Mapping[str, list[int]]  # the rows whose cells state each unit
    text: list[str]  # of the numbers, if they came as text


class Measurements:
    """A table of which some columns are wanted, in any unit, among others that are kept as they are.

    `source` is a path, a DataFrame, a dict of columns or numbers, or a list of dicts. `quantities` are the columns
    that may be there, by name. A unit may stand in the heading, in a row under or above it, or in each cell.

    `table` has all the user's columns. A file's cells stay text, though measured ones get a decimal point. A caller
    that does not show them again can set `only_numbers`, which is much quicker on a long file.

    >>> Measurements({"a (nm)": [350], "note": ["chipped"]}, {"a": Quantity(LENGTH)}).read()["a"].values
    array([3.5e-07])
    """

    def __init__(
        self, source: Any, quantities: Mapping[str, Quantity] | Vocabulary, only_numbers: bool = False
    ) -> None:
        vocabulary = quantities if isinstance(quantities, Vocabulary) else Vocabulary(quantities)
        self._quantities = vocabulary.quantities
        self._only_numbers = only_numbers
        self._doubtful_marks = ","
        self._has_percent_format: bool | None = False
        self._lines: pd.Index | None = None
        self.from_file = isinstance(source, str | os.PathLike)
        self.origin = "the table"
        if self.from_file:
            self._read_file(os.fspath(source), vocabulary)
        elif _has_headings(source):
            self.table = as_frame(source, list(self._quantities))
            self._found = vocabulary.choose([str(heading) for heading in self.table.columns], self.origin)
        else:
            raise SimjuryError("the table needs headings; give a path, a DataFrame, a dict or a list of dicts")

    @property
    def positions(self) -> dict[str, int]:
        """The column in `table` of each quantity that it has."""
        return {name: match.position for name, match in self._found.items()}

    def heading(self, name: str) -> str:
        """A quantity's heading as it was typed, with the rows of a taller header joined."""
        return str(self.table.columns[self._found[name].position])

    def unit(self, name: str) -> str:
        """A quantity's unit as the header spells it, or "" if the header gives none."""
        return self._found[name].unit

    def assume_unit(self, name: str, unit: str) -> None:
        """Read a quantity as if its heading had this unit."""
        self._found[name] = replace(self._found[name], unit=unit)

    def name_row(self, row: int) -> str:
        """What an error calls a row. For the user, rows count from 1, after the header."""
        if self._lines is None:
            return f"row {row + 1}"
        return f"{self.origin}, row {row + 1} (line {self._lines[row]})"

    def text(self, name: str) -> list[str]:
        """Each row's cell as one trimmed line. It is "" where the cell is empty, or the table has no such column."""
        if name not in self._found:
            return [""] * len(self.table)
        lines = [" ".join(cell.splitlines()).strip() for cell in self._cells(name)]
        for row, line in enumerate(lines):
            if _SPREADSHEET_ERROR.fullmatch(line):
                raise SimjuryError(f"{self.name_row(row)}: {name} = '{line}' is a spreadsheet's error; correct it")
        return ["" if line.casefold() in _NO_TEXT else line for line in lines]

    def read(
        self, skip: Collection[str] = (), may_be_words: Collection[str] = (), may_have_summary: bool = True
    ) -> dict[str, Column]:
        """The numeric quantities that the table has, other than those in `skip`.

        A cell that is neither a number nor empty is refused. In the columns `may_be_words` it is NaN instead, and is
        left for the caller to read from `text`. A row that sums up other rows is refused too. A caller whose every
        row must name something of its own, such as a file, can turn that off with `may_have_summary`.
        """
        names = [name for name in self._found if name not in skip and self._quantities[name].dimension is not TEXT]
        raw = {name: self._parse(name, name in may_be_words) for name in names}
        require_one_decimal_mark({name: raw[name].text for name in names}, self._doubtful_marks, self.name_row)
        if may_have_summary:
            self._refuse_summary_row(raw)
        return {name: self._convert(name, raw[name]) for name in names}

    def _read_file(self, path: str, vocabulary: Vocabulary) -> None:
        file = open_table(path, vocabulary)
        self.origin = file.path
        self._doubtful_marks = file.doubtful_marks
        self._has_percent_format = file.has_percent_format
        headings = list(file.header.headings)
        self._found = vocabulary.choose(headings, self.origin)
        cells = file.cells(self.positions.values(), as_text=not self._only_numbers)
        # Separators at the ends of the lines leave columns with neither a heading nor a cell.
        while len(headings) > 1 and not headings[-1].strip() and cells.iloc[:, len(headings) - 1].isna().all():
            headings.pop()
        self._lines = cells.index
        self.table = cells.iloc[:, : len(headings)].reset_index(drop=True)
        self.table.columns = pd.Index(headings, dtype=object)
        if not self._only_numbers:
            self.table = self.table.fillna("")

    def _cells(self, name: str) -> list[str]:
        """A quantity's cells as text."""
        column = self.table.iloc[:, self._found[name].position]
        return list(map(str, column.to_numpy(object, na_value="")))

    def _parse(self, name: str, may_be_words: bool) -> _RawNumbers:
        """A quantity's numbers as they were typed. Decimal commas in `table` become points."""
        position = self._found[name].position
        column = self.table.iloc[:, position]
        if column.dtype.kind in "fiu":
            numbers = column.to_numpy(float, na_value=np.nan)
            is_infinite = np.isinf(numbers)
            if is_infinite.any():
                row = int(is_infinite.argmax())
                raise SimjuryError(f"{self.name_row(row)}: {name} = '{numbers[row]}' is not a finite number")
            return _RawNumbers(numbers, {}, [])
        cells = self._cells(name)
        raw = _split_units(cells)
        for row in np.flatnonzero(~np.isfinite(raw.numbers)).tolist():
            if not may_be_words and cells[row].strip().casefold() not in _NO_VALUE:
                raise SimjuryError(f"{self.name_row(row)}: {name} = '{cells[row].strip():.40}' is not a finite number")
            raw.numbers[row] = np.nan
            raw.text[row] = ""
        if self.from_file and not self._only_numbers and "," in "".join(cells):
            ungrouped = (plain_number(cell) if "." in cell else cell for cell in cells)
            shown = [cell.replace(",", ".") for cell in ungrouped]
            self.table.isetitem(position, pd.Series(shown, dtype=object))
        return raw

    def _convert(self, name: str, raw: _RawNumbers) -> Column:
        """Scale each number by the unit in its own cell, or else by that of the heading."""
        heading_unit = self.unit(name)
        dimension = self._quantities[name].dimension
        if dimension is ANY_UNIT:
            dimension = only_in(heading_unit)
        is_bare = ~np.isnan(raw.numbers)  # a number with no unit in its cell
        for rows in raw.own_units.values():
            is_bare[rows] = False
        if dimension.find(heading_unit) == PERCENT:
            self._refuse_hidden_percent(name, raw.numbers, is_bare)
        values = raw.numbers
        is_percent = np.zeros(len(values), bool)
        for unit in dict.fromkeys([*raw.own_units, heading_unit]):
            has_unit = is_bare.copy() if unit == heading_unit else np.zeros(len(values), bool)
            has_unit[raw.own_units.get(unit, [])] = True
            if not has_unit.any():
                continue
            scale = self._scale(name, dimension, unit, row=int(has_unit.argmax()))
            if scale != 1:
                values = np.where(has_unit, scale * values, values)
            if dimension.find(unit) == PERCENT:
                is_percent |= has_unit
        return Column(values, is_percent)

    def _scale(self, name: str, dimension: Dimension, unit: str, row: int) -> float:
        """The size of `unit`. If it is missing or does not suit the quantity, the error names `row`."""
        try:
            return dimension.scale(unit)
        except SimjuryError as error:
            message = f"{self.name_row(row)}: {name} {error}"
            if not unit:
                example = self._quantities[name].unit or next(iter(dimension.scales))
                stem = name.removesuffix(f"_{example}")
                message += f", as in the heading '{stem} ({example})'"
            raise SimjuryError(message) from error

    def _refuse_hidden_percent(self, name: str, numbers: np.ndarray, is_bare: np.ndarray) -> None:
        """Refuse a percentage that may be a fraction, since a workbook's cell that shows 2% holds 0.02.

        If the file does not tell its formats, only a column in which every number is under 1 is refused.
        """
        doubted = is_bare & (numbers < 1) & (numbers != 0)
        is_possible = self._has_percent_format
        if is_possible is None:
            is_possible = not (is_bare & (numbers >= 1)).any()
        if is_possible and doubted.any():
            raise SimjuryError(
                f"{self.name_row(int(doubted.argmax()))}: {name} = {numbers[doubted][0]:g} may be a fraction shown "
                "as a percentage; save the sheet as CSV, or as xlsx with no percent formats"
            )

    def _refuse_summary_row(self, raw: Mapping[str, _RawNumbers]) -> None:
        if len(self.table) < 2:
            return
        labels = Labels.of(self.table, {self._found[name].position for name in raw})
        if self._only_numbers and not self.from_file and labels.names is None and not labels.others:
            return  # bare numbers from a program, which may well ask about a centroid
        after_empty_lines: list[int] = []
        if self._lines is not None:
            after_empty_lines = (np.flatnonzero(np.diff(self._lines) > 1) + 1).tolist()
        found = find_summary_row([each.numbers for each in raw.values()], labels, after_empty_lines)
        if found:
            raise SimjuryError(f"{self.name_row(found.row)}: {found.fault}")


def _has_headings(source: Any) -> bool:
    """Whether a Python object names its columns, as an array does not."""
    if isinstance(source, list | tuple):
        return all(isinstance(row, Mapping) for row in source)
    return isinstance(source, pd.DataFrame | Mapping)


def as_frame(source: Any, names: list[str]) -> pd.DataFrame:
    """A DataFrame, dict, list of dicts or array as a DataFrame. `names` are the columns of an array."""
    try:
        if isinstance(source, Mapping):
            columns = np.broadcast_arrays(*map(_unmasked, source.values()))
            return pd.DataFrame(dict(zip(source, columns, strict=True)))
        if isinstance(source, pd.DataFrame) or isinstance(next(iter(source), None), Mapping):
            return pd.DataFrame(source)
        array = _unmasked(source)
        if len(names) > 1:
            array = np.atleast_2d(array)  # a flat array is then one row
        return pd.DataFrame(array, columns=names)
    except (TypeError, ValueError) as error:
        raise SimjuryError(f"points must form a table with the columns {', '.join(names)}: {error}") from error


def _unmasked(values: Any) -> np.ndarray:
    """An array in which a masked element is an empty cell. NumPy itself would use the number under the mask."""
    if isinstance(values, list | tuple) and any(map(np.ma.isMaskedArray, values)):
        values = np.ma.stack(values)
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        values = np.where(values.mask, np.array(None), values.data)
    return np.atleast_1d(np.asarray(values))


def _split_units(cells: list[str]) -> _RawNumbers:
    """Parse cells of which some may state their own unit, as `350 nm` does."""
    numbers = to_numbers(cells)
    text = list(cells)
    units: dict[str, list[int]] = {}
    for row in np.flatnonzero(np.isnan(numbers)).tolist():
        if cells[row]:
            text[row], unit = split_amount(plain_number(cells[row]))
            numbers[row] = to_number(text[row])
            if unit:
                units.setdefault(unit, []).append(row)
    return _RawNumbers(numbers, units, text)
