"""A lab's own table: measured columns in any unit, among others that are kept as they are."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simjury.engine.errors import SimjuryError
from simjury.engine.points.columns import loosely, split_heading
from simjury.engine.points.files import open_table
from simjury.engine.points.numerals import require_one_decimal_mark, to_number, to_numbers
from simjury.engine.points.table import Points, as_frame
from simjury.engine.points.units import PERCENT, TEXT, Dimension, split_amount
from simjury.engine.points.workbook import Sheet

_TRAILING_UNIT = re.compile(r"(.*?[^\s_/,])(?:[\s_]+in[\s_]+|[\s_/,]+)([^\s_/,]+)")  # a_nm, a / nm, a in nm
_LONGEST_HEADING = 80  # that can name a quantity
_FOOTER = re.compile(r"(?i)\s*(mean|average|avg|median|total|sum|mittelwert|summe|moyenne|promedio)[.:]?\s*")
_FOOTER_ROWS = 10
_NO_TEXT = ("", "-", "\N{EN DASH}", "n/a")
_NO_VALUE = (*_NO_TEXT, "na", "nan")


@dataclass(frozen=True)
class Quantity:
    dimension: Dimension
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Column:
    """A quantity's values, in SI or in degrees, and NaN where a cell is empty."""

    values: np.ndarray
    is_percent: np.ndarray  # these values are fractions of something else


class Measurements:
    """`table` has all the user's columns. A file's cells stay text, though measured ones get a decimal point.

    A unit may stand in the heading, in a row under the header, or in each cell. `source` is a path, a
    DataFrame, a dict of columns or numbers, or a list of dicts. `headings` maps the headings that a caller has
    recognised itself to their (name, unit); no others are then looked at.
    """

    def __init__(
        self, source: Any, quantities: Mapping[str, Quantity], headings: Mapping[str, tuple[str, str]] | None = None
    ) -> None:
        self._quantities, self._given = quantities, headings
        self._names = {loosely(alias): name for name, one in quantities.items() for alias in (name, *one.aliases)}
        self.doubtful_marks, self._percent_format = ",", False
        self.from_file = isinstance(source, str | os.PathLike)
        if self.from_file:
            self._read_file(os.fspath(source))
        else:
            if not isinstance(source, pd.DataFrame | Mapping) and not (
                isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source)
            ):
                raise SimjuryError("the table needs headings; give a path, a DataFrame, a dict or a list of dicts")
            self.table, self.origin = as_frame(source, list(quantities)), "the table"
            self.name_row = Points(self.table).name_row
            self._found = self._choose([str(heading) for heading in self.table.columns])

    @property
    def positions(self) -> dict[str, int]:
        """Of the quantities that the table has."""
        return {name: position for name, (position, _) in self._found.items()}

    def heading(self, name: str) -> str:
        return str(self.table.columns[self._found[name][0]])

    def unit(self, name: str) -> str:
        """As the heading, or the row under it, spells it."""
        return self._found[name][1]

    def assume_unit(self, name: str, unit: str) -> None:
        self._found[name] = self._found[name][0], unit

    def text(self, name: str) -> list[str]:
        """Each row's cell as one trimmed line. It is "" where the cell is empty, or the table has no such column."""
        if name not in self._found:
            return [""] * len(self.table)
        cells = self.table.iloc[:, self.positions[name]].to_numpy(object, na_value="")
        lines = [" ".join(str(cell).splitlines()).strip() for cell in cells]
        return ["" if line.casefold() in _NO_TEXT else line for line in lines]

    def read(self, skip: Collection[str] = ()) -> dict[str, Column]:
        """The numeric quantities that the table has."""
        numbers, own_units, text = {}, {}, {}
        for name, position in self.positions.items():
            if name in skip or self._quantities[name].dimension is TEXT:
                continue
            cells = self.table.iloc[:, position]
            given = cells.to_numpy(object, na_value="").tolist()
            if cells.dtype.kind in "fiu":
                numbers[name] = cells.to_numpy(float, na_value=np.nan)
            else:
                numbers[name], own_units[name], text[name] = _split(list(map(str, given)))
                if self.from_file and "," in "".join(given):
                    self.table.isetitem(position, pd.Series([cell.replace(",", ".") for cell in given], dtype=object))
            for row in np.flatnonzero(~np.isfinite(numbers[name])).tolist():
                if (cell := str(given[row]).strip()).casefold() not in _NO_VALUE:
                    raise SimjuryError(f"{self.name_row(row)}: {name} = '{cell:.40}' is not a finite number")
        require_one_decimal_mark(text, self.doubtful_marks, self.name_row)
        return {name: self._convert(name, numbers[name], own_units.get(name, {})) for name in numbers}

    def _convert(self, name: str, numbers: np.ndarray, own_units: Mapping[str, list[int]]) -> Column:
        usual, dimension = self._found[name][1], self._quantities[name].dimension
        values, is_percent, bare = numbers.copy(), np.zeros(len(numbers), bool), ~np.isnan(numbers)
        for rows in own_units.values():
            bare[rows] = False
        if self._percent_format and dimension.find(usual) == PERCENT and (doubted := bare & (numbers < 1)).any():
            raise SimjuryError(
                f"{self.name_row(int(doubted.argmax()))}: {name} = {numbers[doubted][0]:g} may be a fraction shown "
                "as a percentage; remove the workbook's percent formats, or save it as CSV"
            )
        for unit, rows in [*own_units.items(), (usual, np.flatnonzero(bare).tolist())]:
            try:
                values[rows] *= dimension.scale(unit) if rows else 1
            except SimjuryError as error:
                example = "" if unit else f", as in the heading '{name} ({next(iter(dimension.scales))})'"
                raise SimjuryError(f"{self.name_row(rows[0])}: {name} {error}{example}") from error
            is_percent[rows] = dimension.find(unit) == PERCENT
        return Column(values, is_percent)

    def _read_file(self, path: str) -> None:
        file = open_table(path, self._count_names)
        self.origin, self.doubtful_marks = file.path, file.doubtful_marks
        self._percent_format = isinstance(file, Sheet) and file.has_percent_format
        headings, cells = list(file.headings), file.cells(as_text=True).iloc[:, : len(file.headings)].fillna("")
        self._found = self._choose(headings)
        if len(cells) and self._take_unit_row([cell.strip("()[] -") for cell in cells.iloc[0]], headings):
            cells = cells.iloc[1:]
        while headings and not headings[-1].strip() and not any(cells.iloc[:, len(headings) - 1]):
            headings.pop()
        self.name_row = Points(cells, file.path, cells.index).name_row
        for row in range(len(cells))[-_FOOTER_ROWS:]:
            if _FOOTER.fullmatch(label := cells.iloc[row, 0]):
                raise SimjuryError(f"{self.name_row(row)}: '{label}' sums up other rows; remove it, or rename it")
        self.table = cells.iloc[:, : len(headings)].reset_index(drop=True)
        self.table.columns = pd.Index(headings, dtype=object)

    def _take_unit_row(self, cells: list[str], headings: list[str]) -> bool:
        """If `cells` are units, add them to the headings."""
        stated = {name: cells[position] for name, position in self.positions.items()}
        if any(cell[:1].isdigit() and cell != "1" for cell in stated.values()) or not any(
            self._quantities[name].dimension.find(unit) for name, unit in stated.items()
        ):
            return False
        for name, unit in stated.items():
            (position, usual), find = self._found[name], self._quantities[name].dimension.find
            if usual and unit and find(unit) != find(usual):
                raise SimjuryError(f"{self.origin}: '{headings[position]}' has the unit '{unit}' under it; keep one")
            self._found[name] = position, usual or unit
        for position, unit in enumerate(cells):
            if unit and not split_heading(headings[position])[1]:
                headings[position] += f" ({unit})"
        return True

    def _count_names(self, headings: Iterable[str]) -> int:
        return len({found[0] for found in map(self._recognise, headings) if found})

    def _recognise(self, heading: str) -> tuple[str, str, bool] | None:
        """(name, unit, whether the name is spelt exactly so)."""
        if self._given is not None:
            return (*self._given[heading], True) if heading in self._given else None
        if len(heading) > _LONGEST_HEADING:
            return None
        given, unit = split_heading(unicodedata.normalize("NFKC", heading.replace("º", "°")))
        if name := self._names.get(loosely(given)):
            return name, unit, given == name
        match = None if unit else _TRAILING_UNIT.fullmatch(given)
        if match and (name := self._names.get(loosely(match[1]))) and self._quantities[name].dimension.find(match[2]):
            return name, match[2], match[1] == name
        return None

    def _choose(self, headings: list[str]) -> dict[str, tuple[int, str]]:
        """Each name's (position, unit). Beside `a (nm)`, the heading `A (um2)` is something else."""
        found = {position: one for position, one in enumerate(map(self._recognise, headings)) if one}
        exact = {name for name, _, is_exact in found.values() if is_exact}
        kept = {
            position: (name, unit)
            for position, (name, unit, is_exact) in found.items()
            if is_exact or name not in exact or self._quantities[name].dimension.find(unit)
        }
        for name, count in Counter(name for name, _ in kept.values()).items():
            if count > 1:
                both = " and ".join(f"'{headings[position]}'" for position in kept if kept[position][0] == name)
                raise SimjuryError(f"{self.origin} has {count} columns for {name}, {both:.200}; keep or rename one")
        capitals = "".join(headings).isupper()  # then MN says no more than mn
        return {name: (position, unit.lower() if capitals else unit) for position, (name, unit) in kept.items()}


def _split(cells: list[str]) -> tuple[np.ndarray, dict[str, list[int]], list[str]]:
    """The numbers, the rows that carry each unit of their own, and the numbers' text."""
    numbers, text = to_numbers(cells), list(cells)
    units: dict[str, list[int]] = {}
    for row in np.flatnonzero(np.isnan(numbers)).tolist():
        if cells[row]:
            text[row], unit = split_amount(cells[row])
            numbers[row] = to_number(text[row])
            if unit:
                units.setdefault(unit, []).append(row)
    return numbers, units, text
