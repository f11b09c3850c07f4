"""The block of numbers in a text scan, whatever its separator and whatever stands above it."""

import io
import math
import re
import unicodedata
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.numerals import to_number
from simjury.problems.indentation.scan.height_map import require_size

if TYPE_CHECKING:
    import pandas as pd

WIDEST_TABLE = 6  # columns of numbers; more are a matrix

_GAPS = (
    "",
    "nan",
    "-nan",
    "na",
    "n/a",
    "#n/a",
    "null",
    "none",
    "bad",
    "no data",
    "nodata",
    "-",
    "--",
    "---",
    "1.#qnan",
)
_STARS = re.compile(r"\*+")
_HEADER_WITHIN = 1000  # lines
_ROWS_WITH_TEXT = 20  # so many alike are a table, and no instrument's header
_FEWEST_ROWS = 5  # in succession, which show that the header has ended
_FEWEST_COLUMNS = 3  # x, y and z
_SMALL = 20 * 2**20  # bytes, under which NumPy reads a block before pandas would have been imported
_SAMPLE = 2**20  # bytes, that show the separator and the decimal mark


@dataclass(frozen=True)
class Block:
    """The numbers of a text scan, and the header above them."""

    header: list[str]  # the lines above it that are not empty
    separator: str | None  # None for spaces
    values: np.ndarray  # NaN where missing, and in place of text
    text: Mapping[int, str] = field(default_factory=dict)  # the columns of a table that hold text, and where it begins

    @property
    def is_table(self) -> bool:
        """Whether it has a row for each point. Otherwise it is a matrix, with a number for each pixel."""
        return self.values.shape[1] - len(self.text) <= WIDEST_TABLE


class _NumericLine(NamedTuple):
    position: int  # among the file's lines
    width: int  # in cells


def split_cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip().strip('"').strip() for cell in line.split(separator)]


def read_block(content: bytes) -> Block | None:
    """Find and parse the block of numbers in a file. None if there is none, as in a vendor's format."""
    content = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines, offsets, numeric = _read_top(content)
    first = _first_row_with_text(lines, numeric)
    if first is not None:
        width = WIDEST_TABLE
    elif numeric:
        first, width = numeric
    else:
        return None
    header = _header(lines, first)
    body = content[offsets[first] :].rstrip(b"\n\x1a")
    sample = re.sub(r"(?m)^#.*\n", "", body[:_SAMPLE].decode("latin-1"))
    separator = _separator(sample)
    if separator != "," and "," in sample:
        body = body.replace(b",", b".")
    pixels_per_row = 1 if width <= WIDEST_TABLE else width
    require_size(body.count(b"\n") * pixels_per_row)
    values = _parse(body, separator)
    if values is not None:
        return Block(header, separator, values)
    if width > WIDEST_TABLE:
        raise SimjuryError(_fault(body, separator, first + 1, cells=True) or "its numbers cannot be read")
    values, text = _parse_with_text(body, separator, first + 1)
    return Block(header, separator, values, text)


def _read_top(content: bytes) -> tuple[list[str], list[int], _NumericLine | None]:
    """Read lines until several in succession hold only numbers.

    Returns the lines, the offset of each in `content`, and the first of the lines of numbers that they end with.
    """
    stream = io.BytesIO(content)
    lines: list[str] = []
    offsets: list[int] = []
    numeric: list[_NumericLine] = []
    while len(lines) < _HEADER_WITHIN and len(numeric) < _FEWEST_ROWS and stream.tell() < len(content):
        offsets.append(stream.tell())
        line = stream.readline().decode(errors="surrogateescape").rstrip("\n").replace("No Data", "nan")
        width = _count_numbers(line)
        if width:
            # An instrument's header may have longer lines of numbers above its x, y and z.
            if numeric and width == _FEWEST_COLUMNS and numeric[0].width > width:
                numeric = []
            numeric.append(_NumericLine(len(lines), width))
        elif not _is_empty(line) and not line.startswith("#"):
            numeric = []
        lines.append(line)
    return lines, offsets, numeric[0] if numeric else None


def _header(lines: list[str], first_row: int) -> list[str]:
    """The lines of text above the first row, and the comments below it."""
    comments = [line for line in lines[first_row:] if line.startswith("#")]
    titles = [line for line in lines[:first_row] + comments if not _is_empty(line) and not _count_numbers(line)]
    return [unicodedata.normalize("NFKC", line.strip()) for line in titles]


def _is_empty(line: str) -> bool:
    return not line.strip(" \t,;")


def _first_row_with_text(lines: list[str], first_numeric: _NumericLine | None) -> int | None:
    """The index of the first row of a table whose rows hold text as well, such as a label or a status.

    `first_numeric` is the first of the last lines that hold only numbers. They may belong to that table.
    """
    first = None
    layout = None  # of the rows so far: the column in which their numbers begin
    count = 0
    for index, line in enumerate(lines):
        if _is_empty(line) or line.startswith("#"):
            continue
        cells = split_cells(line, _separator(line))
        numeric = [column for column, cell in enumerate(cells) if _is_height(cell)]
        filled = [column for column in numeric if cells[column]]
        if not _FEWEST_COLUMNS <= len(numeric) <= WIDEST_TABLE or len(filled) < 2:
            first = None
        elif first is None or filled[0] != layout:
            first = index
            layout = filled[0]
            count = 1
        else:
            count += 1
        if first is not None and count == _ROWS_WITH_TEXT:
            break
    if first is None or count < _FEWEST_ROWS:
        return None
    if first_numeric is None:
        return first
    if first_numeric.position < first:
        return None
    if first_numeric.width <= WIDEST_TABLE and not any(map(_has_text, lines[first : first_numeric.position])):
        return None
    return first


def _has_text(line: str) -> bool:
    return not line.startswith("#") and not all(map(_is_height, split_cells(line, _separator(line))))


def _separator(text: str) -> str | None:
    """What separates the cells, or None for spaces. Commas within cells that spaces separate are decimal marks."""
    for separator in ";\t|":
        if separator in text:
            return separator
    if "," not in text:
        return None
    for line in text.replace("No Data", "nan").split("\n", _FEWEST_ROWS)[:_FEWEST_ROWS]:
        if sum(_is_height(word) for word in line.split() if not word.endswith(",")) >= _FEWEST_COLUMNS:
            return None
    return ","


def _is_height(cell: str) -> bool:
    """Whether a cell is a number, or one of the ways to write a missing one."""
    return not math.isnan(to_number(cell)) or cell.lower() in _GAPS or bool(_STARS.fullmatch(cell))


def _count_numbers(line: str) -> int:
    """The number of cells in a line of data, or 0 for any other line. A row of a matrix may have one bad cell."""
    cells = split_cells(line, _separator(line))
    if len(cells) < _FEWEST_COLUMNS or not any(cells[1:]) or line.startswith("#"):
        return 0
    bad_cells = sum(not _is_height(cell) for cell in cells)
    allowed = 1 if len(cells) > WIDEST_TABLE else 0
    return len(cells) if bad_cells <= allowed else 0


def _parse(body: bytes, separator: str | None) -> np.ndarray | None:
    """The values of a block that is all numbers and gaps, or else None."""
    solid = re.sub(rb"\n[ \t,;|]+(?=\n)", b"", body)  # empty rows go, unless empty cells mark other gaps too
    if len(body) < _SMALL or len(solid) < len(body):
        with suppress(ValueError):
            return np.loadtxt(io.BytesIO(solid), delimiter=separator, ndmin=2, encoding="latin-1")
    try:
        values = _read_csv(body, separator, dtype=float).to_numpy()
    except ValueError:
        return None
    width = values.shape[1]
    last_is_missing = np.isnan(values[:, -1])
    # pandas pads a short row. In a table that is a missing height; in a matrix, pixels would shift.
    if width > WIDEST_TABLE and last_is_missing.any() and _fault(body, separator, 0, cells=False):
        return None
    ends_with_separator = separator and body.rstrip(b" ").endswith(separator.encode())
    if ends_with_separator and last_is_missing.all() and width > _FEWEST_COLUMNS:
        return values[:, :-1]
    return values


def _parse_with_text(body: bytes, separator: str | None, first_line: int) -> tuple[np.ndarray, dict[int, str]]:
    """Parse a table in which some cells are text. Returns the `values` and `text` of its `Block`."""
    import pandas as pd

    try:
        table = _read_csv(body, separator, low_memory=False)
    except ValueError as error:
        raise SimjuryError(_fault(body, separator, first_line, cells=False) or "its numbers cannot be read") from error
    text = {}
    for column in table.select_dtypes(exclude="number"):
        cells = table[column].dropna().astype(str)
        table[column] = pd.to_numeric(cells, errors="coerce")
        bad_cells = cells[table[column][cells.index].isna()]
        if len(bad_cells):
            cell = bad_cells.iloc[0]
            line = first_line + body.count(b"\n", 0, max(body.find(cell.encode("latin-1")), 0))
            text[column] = _not_a_number(line, cell)
    return table.to_numpy(float), text


def _read_csv(body: bytes, separator: str | None, **options: Any) -> "pd.DataFrame":
    import pandas as pd

    gaps = {case(gap) for gap in _GAPS for case in (str.lower, str.upper, str.title)} | {"*" * n for n in range(1, 20)}
    body = body.replace("\N{MINUS SIGN}".encode(), b"-").replace(b"No Data", b"nan")
    with warnings.catch_warnings(action="ignore"):
        return pd.read_csv(
            io.BytesIO(body),
            sep=separator or r"\s+",
            header=None,
            comment="#",
            na_values=list(gaps),
            skipinitialspace=True,
            encoding="latin-1",
            **options,
        )


def _not_a_number(line: int, cell: str) -> str:
    return f"line {line}: '{cell:.30}' is not a number; write a missing height as NaN"


def _fault(body: bytes, separator: str | None, first_line: int, *, cells: bool) -> str | None:
    """A message about the first row of the wrong length or, with `cells`, the first cell that is not a number."""
    width = 0
    for number, raw in enumerate(io.BytesIO(body), first_line):
        line = raw.decode("latin-1").partition("#")[0].rstrip("\n")
        if not line.strip():
            continue
        count = line.count(separator) + 1 if separator else len(line.split())
        width = width or count
        if count != width and (width > WIDEST_TABLE or count > width):
            return f"line {number} has {count} values, and those above have {width}; export one whole channel"
        if not cells:
            continue
        for cell in split_cells(line, separator):
            if not _is_height(cell):
                return _not_a_number(number, cell)
    return None
