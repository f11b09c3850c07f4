"""The cells of a spreadsheet workbook, as text."""

import re
import zlib
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from simjury.engine.errors import SimjuryError, suggest
from simjury.engine.points.columns import HEADER_WITHIN, CountNames

_MOST_BYTES = 2**30  # unpacked
_MOST_CELLS = 20_000_000
_PERCENT_FORMAT = re.compile(rb'<xf [^>]*numFmtId="(9|10)"|formatCode="[^"]*0%')


class Sheet:
    """The visible sheet whose header has the most names, unless `name` picks one. Formulas give their saved values."""

    doubtful_marks = ","

    def __init__(self, path: str, content: bytes, count_names: CountNames, name: str = "") -> None:
        try:
            with ZipFile(BytesIO(content)) as archive:
                if sum(part.file_size for part in archive.infolist()) > _MOST_BYTES:
                    raise SimjuryError(f"{path} unpacks to more than 1 GiB; split it")
                styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
            book = CalamineWorkbook.from_filelike(BytesIO(content))
            if name and name not in book.sheet_names:
                raise SimjuryError(f"{path} has no sheet '{name}'; {suggest(name, book.sheet_names)}")
            shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            names = [name] if name else [one.name for one in book.sheets_metadata if (one.typ, one.visible) == shown]
            sheets = {title: book.get_sheet_by_name(title, load_merged_cells=False) for title in names}
        except (BadZipFile, CalamineError, RuntimeError, zlib.error) as error:
            raise SimjuryError(f"{path} is not an xlsx workbook, or is damaged: {error}") from error
        for title, sheet in sheets.items():
            if sheet.height * sheet.width > _MOST_CELLS:
                raise SimjuryError(
                    f"{path}: the sheet '{title}' spans more than {_MOST_CELLS:,} cells; clear stray ones, or split it"
                )
        counts = {
            title: [count_names(map(_text, row)) for row in sheet.to_python(nrows=HEADER_WITHIN)] or [0]
            for title, sheet in sheets.items()
        }
        if not counts:
            raise SimjuryError(f"{path} has no visible worksheet")
        most = max(map(max, counts.values()))
        title, *others = [title for title in counts if max(counts[title]) == most]
        if others and most:
            raise SimjuryError(
                f"{path} has such a table on the sheets '{title}' and '{others[0]}'; name one, as in '{path}#{title}'"
            )
        self.path = f"{path}#{title}" if len(book.sheet_names) > 1 else path
        self.has_percent_format = bool(_PERCENT_FORMAT.search(styles))  # a cell that shows 2% holds 0.02
        rows: list[list[Any]] = sheets[title].to_python(preserve_errors=True) or [[]]
        header = counts[title].index(most)
        self.headings, self._rows = [_text(cell) for cell in rows[header]], rows[header + 1 :]
        self._first_line = (sheets[title].start or (0, 0))[0] + header + 2

    def cells(self, as_text: bool = True) -> pd.DataFrame:
        """The rows that are not empty, indexed by the sheet's row numbers. They are always text."""
        text = ([_text(cell) for cell in row] for row in self._rows)
        rows = {line: row for line, row in enumerate(text, self._first_line) if "".join(row).strip()}
        frame = pd.DataFrame(list(rows.values()), list(rows), range(len(self.headings)), dtype=object)
        return frame.mask(frame == "")


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, CellError) else str(cell)
