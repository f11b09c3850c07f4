"""The cells of a spreadsheet workbook, as text and as its user sees them."""

import re
import zlib
from collections.abc import Collection, Iterable, Sequence
from io import BytesIO
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.tables.columns import Vocabulary
from simjury.engine.tables.formulas import unsaved_formulas
from simjury.engine.tables.header import HEADER_WITHIN, Header, Row, find_header

_ZIP = b"PK\x03\x04"
_OLD_XLS = b"\xd0\xcf\x11\xe0"
SIGNATURES = (_ZIP, _OLD_XLS)  # with which a workbook's file begins

_MOST_BYTES = 2**30  # unpacked
_MOST_CELLS = 20_000_000  # between a sheet's corners, all of which are held in memory
_PERCENT_FORMAT = re.compile(rb'<xf [^>]*numFmtId="(9|10)"|formatCode="[^"]*0%')
_DAMAGE = (BadZipFile, CalamineError, ParseError, RuntimeError, KeyError, ValueError, zlib.error)
_UNSAVED = "#UNSAVED!"  # stands for a formula with no saved value
_UNSAVED_FAULT = (
    "is a formula with no saved value; open the workbook in a spreadsheet program, and save it as xlsx or CSV"
)


class Sheet:
    """One sheet of a workbook: the visible one whose header has the most names, unless `name` picks another.

    Formulas give their saved values. A merged cell gives its value to each row and column that it covers.
    `has_percent_format` says whether a cell that shows 2% may hold 0.02, and is None where the file does not tell.
    """

    doubtful_marks = ","  # that may be grouping thousands, in a number that is stored as text

    def __init__(self, path: str, content: bytes, vocabulary: Vocabulary, name: str = "") -> None:
        try:
            book = _Book(path, content)
            title = book.choose_sheet(name, vocabulary)
            self.path = f"{path}#{title}" if book.has_several_sheets else path
            self.has_percent_format = book.has_percent_format()
            self._grid = book.grid(title)
        except PasswordError as error:
            raise SimjuryError(f"{path} has a password; save a copy without one") from error
        except BaseException as error:
            # The library reports some damage as a Rust panic, whose class cannot be imported.
            if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
                raise
            raise SimjuryError(f"{path} is not an xlsx or xls workbook, or is damaged: {error}") from error
        self.header = _find_header(self._grid.text, self._grid.first_line, vocabulary)
        for heading in self.header.headings:
            if _UNSAVED in heading:
                raise SimjuryError(f"{self.path}: a heading in line {self.header.last_line} {_UNSAVED_FAULT}")

    def cells(self, wanted: Collection[int], as_text: bool = True) -> pd.DataFrame:
        """The rows that are not empty, as text, indexed by the sheet's row numbers. An empty cell is NaN.

        In the columns at the positions `wanted`, a cell whose value is not certain is refused.
        """
        start = self.header.last_line - self._grid.first_line + 1
        text = self._grid.text[start:]
        from_above = self._grid.from_above[start:]
        is_wanted = np.isin(np.arange(text.shape[1]), list(wanted))
        unsaved = text == _UNSAVED
        self._refuse(unsaved & is_wanted, _UNSAVED_FAULT)
        text = np.where(unsaved, "", text)
        filled = text != ""
        is_own = filled & ~from_above
        is_row = is_own.any(axis=1)
        self._refuse(
            filled & self._grid.from_left[start:] & is_wanted,
            "is merged with the cell on its left; unmerge them, and give each column its own value",
        )
        only_repeats = is_row & ~(is_own & is_wanted).any(axis=1)
        self._refuse(
            filled & is_wanted & only_repeats[:, None],
            "and the row's other values are all merged with the row above; unmerge them, or make the two rows one",
        )
        lines = self.header.last_line + 1 + np.flatnonzero(is_row)
        return pd.DataFrame(np.where(filled, text, np.nan)[is_row], lines, dtype=object)

    def _refuse(self, cells: np.ndarray, fault: str) -> None:
        """Raise an error about the first cell that is marked in `cells`, a mask of the rows under the header."""
        if cells.any():
            row, column = np.argwhere(cells)[0]
            line = self.header.last_line + 1 + row
            raise SimjuryError(f"{self.path}, line {line}: '{self.header.headings[column]}' {fault}")


class _Grid:
    """The used part of a sheet. `from_above` and `from_left` mark the cells that a merged cell has filled."""

    def __init__(self, text: np.ndarray, first_line: int, merges: Iterable[tuple[slice, slice]]) -> None:
        from_above = np.zeros(text.shape, bool)
        from_left = np.zeros(text.shape, bool)
        has_own_cells = (text != "").any(axis=0)
        for rows, columns in merges:
            if text[rows, columns].size:
                text[rows, columns] = text[rows.start, columns.start]
                from_above[rows.start + 1 : rows.stop, columns] = True
                from_left[rows, columns.start + 1 : columns.stop] = True
        kept = has_own_cells | ~from_left.any(axis=0)  # the others only make their neighbours look wider
        self.first_line = first_line
        self.text = text[:, kept]
        self.from_above = from_above[:, kept]
        self.from_left = from_left[:, kept]


class _Book:
    """An open workbook: xlsx, xls or ods."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path = path
        self._archive = ZipFile(BytesIO(content)) if content.startswith(_ZIP) else None
        if self._archive and sum(part.file_size for part in self._archive.infolist()) > _MOST_BYTES:
            raise SimjuryError(f"{path} unpacks to more than 1 GiB; split it")
        self._book = CalamineWorkbook.from_filelike(BytesIO(content))
        self._sheets: dict[str, CalamineSheet] = {}
        self.has_several_sheets = len(self._book.sheet_names) > 1
        opendocument = self._part("content.xml")
        if b"covered-table-cell" in opendocument:
            raise SimjuryError(f"{path} has merged cells, which are not read from ods files; save it as xlsx")
        self._lists_merges = not opendocument

    def choose_sheet(self, name: str, vocabulary: Vocabulary) -> str:
        """The title of the sheet to read: `name`, or else the visible sheet whose header has the most names."""
        if name:
            if name not in self._book.sheet_names:
                raise SimjuryError(f"{self._path} has no sheet '{name}'; {suggest(name, self._book.sheet_names)}")
            return name
        titles = [
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        if not titles:
            raise SimjuryError(f"{self._path} has no visible worksheet")
        if len(titles) == 1:
            return titles[0]
        counts = {title: self._count_names(title, vocabulary) for title in titles}
        most = max(counts.values())
        best = [title for title in titles if counts[title] == most]
        if len(best) > 1 and most > 0:
            raise SimjuryError(
                f"{self._path} has such a table on the sheets '{best[0]}' and '{best[1]}'; name one, as in "
                f"'{self._path}#{best[0]}'"
            )
        return best[0]

    def has_percent_format(self) -> bool | None:
        """Whether any cell may be shown as a percentage, or None if the file does not tell."""
        styles = self._part("xl/styles.xml")
        return bool(_PERCENT_FORMAT.search(styles)) if styles else None

    def grid(self, title: str) -> _Grid:
        """The cells of a sheet as text, with a mark for each formula that has no value."""
        sheet = self._sheet(title)
        rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
        unsaved = self._unsaved_formulas(title, rows)
        corners = [*unsaved, *filter(None, (sheet.start, sheet.end))] or [(0, 0)]
        top, left = np.min(corners, axis=0).tolist()
        bottom, right = np.max(corners, axis=0).tolist()
        self._require_few_cells(title, (bottom - top + 1) * (right - left + 1))
        text = np.full((bottom - top + 1, right - left + 1), "", object)
        if sheet.start and rows:
            used = text[sheet.start[0] - top :, sheet.start[1] - left :]
            used[: len(rows), : len(rows[0])] = [list(map(_text, row)) for row in rows]
        for row, column in unsaved:
            text[row - top, column - left] = _UNSAVED
        merged_ranges = sheet.merged_cell_ranges if self._lists_merges else []
        merges = []
        for (first_row, first_column), (last_row, last_column) in merged_ranges:
            if first_row >= top and first_column >= left:
                merged_rows = slice(first_row - top, last_row - top + 1)
                merged_columns = slice(first_column - left, last_column - left + 1)
                merges.append((merged_rows, merged_columns))
        return _Grid(text, top + 1, merges)

    def _count_names(self, title: str, vocabulary: Vocabulary) -> int:
        """How many wanted quantities a sheet's header names. An empty sheet has -1, so that it ranks last."""
        top = [list(map(_text, row)) for row in self._sheet(title).to_python(nrows=HEADER_WITHIN)]
        return _find_header(top, 1, vocabulary).name_count if top else -1

    def _unsaved_formulas(self, title: str, rows: Sequence[Sequence[Any]]) -> list[tuple[int, int]]:
        """The (row, column) of each formula that was saved without its value."""
        if self._archive:
            return unsaved_formulas(self._archive, title) if self._part("xl/workbook.xml") else []
        # An xls file gives such a formula the value of empty text, where an empty cell is None.
        top, left = self._sheet(title).start or (0, 0)
        return [(top + i, left + j) for i, row in enumerate(rows) for j, cell in enumerate(row) if cell == ""]

    def _sheet(self, title: str) -> CalamineSheet:
        if title not in self._sheets:
            sheet = self._book.get_sheet_by_name(title, load_merged_cells=self._lists_merges)
            self._require_few_cells(title, sheet.height * sheet.width)
            self._sheets[title] = sheet
        return self._sheets[title]

    def _require_few_cells(self, title: str, cells: int) -> None:
        if cells > _MOST_CELLS:
            raise SimjuryError(
                f"{self._path}: the sheet '{title}' spans more than {_MOST_CELLS:,} cells; clear stray ones, "
                "or split it"
            )

    def _part(self, name: str) -> bytes:
        """A file in the workbook's archive. It is empty if there is none."""
        return self._archive.read(name) if self._archive and name in self._archive.namelist() else b""


def _find_header(text: Iterable[Sequence[str]], first_line: int, vocabulary: Vocabulary) -> Header:
    top = enumerate(islice(text, HEADER_WITHIN), first_line)
    return find_header([Row(line, line, list(cells)) for line, cells in top if any(cells)], vocabulary)


def _text(cell: Any) -> str:
    """A cell's value as text, as in a CSV file."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if cell is None or (isinstance(cell, str) and cell.isspace()):
        return ""
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, CellError) else str(cell)
