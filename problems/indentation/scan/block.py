"""The block of numbers in a text scan, whatever its separator and whatever stands above it."""

import io
import math
import re
import unicodedata
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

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
_SMALL = 20 * 2**20  # bytes
_SAMPLE = 2**20  # bytes, that show the separator and the decimal mark


@dataclass(frozen=True)
class Block:
    header: list[str]  # the lines above it that are not empty
    separator: str | None  # None for spaces
    values: np.ndarray  # NaN where missing, and in place of text
    text: Mapping[int, str] = field(default_factory=dict)  # the columns of a table that hold text, and where it begins

    @property
    def is_table(self) -> bool:
        """Otherwise it is a matrix."""
        return self.values.shape[1] - len(self.text) <= WIDEST_TABLE


def split_cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip().strip('"').strip() for cell in line.split(separator)]


def read_block(content: bytes) -> Block | None:
    """None if there is no such block, as in a vendor's format."""
    content = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    stream = io.BytesIO(content)
    lines: list[str] = []
    starts: list[int] = []
    run: list[tuple[int, int]] = []  # of lines of numbers: the index of each, and its width
    while len(lines) < _HEADER_WITHIN and len(run) < 5 and stream.tell() < len(content):
        starts.append(stream.tell())
        line = stream.readline().decode(errors="surrogateescape").rstrip("\n").replace("No Data", "nan")
        width = _count_numbers(line)
        if width:
            if run and run[0][1] > width == 3:  # an instrument's header may have lines of numbers too
                run = []
            run.append((len(lines), width))
        elif line.strip(" \t,;") and not line.startswith("#"):
            run = []
        lines.append(line)
    first = _first_row_with_text(lines, run)
    if first is not None:
        width = WIDEST_TABLE
    elif run:
        first, width = run[0]
    else:
        return None
    comments = [line for line in lines[first:] if line.startswith("#")]
    titles = [line for line in lines[:first] + comments if line.strip(" \t,;") and not _count_numbers(line)]
    header = [unicodedata.normalize("NFKC", line.strip()) for line in titles]
    body = content[starts[first] :].rstrip(b"\n\x1a")
    sample = re.sub(r"(?m)^#.*\n", "", body[:_SAMPLE].decode("latin-1"))
    separator = _separator(sample)
    if separator != "," and "," in sample:
        body = body.replace(b",", b".")
    require_size(body.count(b"\n") * (1 if width <= WIDEST_TABLE else width))
    values = _parse(body, separator)
    if values is not None:
        return Block(header, separator, values)
    if width > WIDEST_TABLE:
        raise SimjuryError(_fault(body, separator, first + 1, cells=True) or "its numbers cannot be read")
    return Block(header, separator, *_parse_with_text(body, separator, first + 1))


def _first_row_with_text(lines: list[str], run: list[tuple[int, int]]) -> int | None:
    """The index of the first row of a table whose rows hold text as well, such as a label or a status.

    `run` is the index and width of each of the last lines that hold only numbers. They may belong to that table.
    """
    first = None
    layout = None  # of the rows so far: the column in which their numbers begin
    count = 0
    for index, line in enumerate(lines):
        if not line.strip(" \t,;") or line.startswith("#"):
            continue
        cells = split_cells(line, _separator(line))
        numeric = [column for column, cell in enumerate(cells) if _is_height(cell)]
        filled = [column for column in numeric if cells[column]]
        if not 3 <= len(numeric) <= WIDEST_TABLE or len(filled) < 2:
            first = None
        elif first is None or filled[0] != layout:
            first = index
            layout = filled[0]
            count = 1
        else:
            count += 1
        if first is not None and count == _ROWS_WITH_TEXT:
            break
    if first is None or count < 5 or (run and run[0][0] < first):
        return None
    if run and run[0][1] <= WIDEST_TABLE and not any(map(_has_text, lines[first : run[0][0]])):
        return None
    return first


def _has_text(line: str) -> bool:
    return not line.startswith("#") and not all(map(_is_height, split_cells(line, _separator(line))))


def _separator(text: str) -> str | None:
    """Commas that stand between digits, in cells that spaces separate, are decimal marks."""
    for separator in ";\t|":
        if separator in text:
            return separator
    if "," not in text:
        return None
    for line in text.replace("No Data", "nan").split("\n", 5)[:5]:
        if sum(_is_height(word) for word in line.split() if not word.endswith(",")) >= 3:
            return None
    return ","


def _is_height(cell: str) -> bool:
    return not math.isnan(to_number(cell)) or cell.lower() in _GAPS or bool(_STARS.fullmatch(cell))


def _count_numbers(line: str) -> int:
    """Or 0, if it is not a line of data. One slip does not turn a row of a matrix into a title."""
    cells = split_cells(line, _separator(line))
    slips = sum(not _is_height(cell) for cell in cells)
    return len(cells) * (len(cells) >= 3 and any(cells[1:]) and slips <= (len(cells) > WIDEST_TABLE) and line[0] != "#")


def _parse(body: bytes, separator: str | None) -> np.ndarray | None:
    """None unless it is all numbers and gaps. NumPy reads a small clean block before pandas would have started."""
    solid = re.sub(rb"\n[ \t,;|]+(?=\n)", b"", body)  # empty rows go, unless empty cells mark other gaps too
    if len(body) < _SMALL or len(solid) < len(body):
        with suppress(ValueError):
            return np.loadtxt(io.BytesIO(solid), delimiter=separator, ndmin=2, encoding="latin-1")
    with suppress(ValueError):
        values = _read_csv(body, separator, dtype=float).to_numpy()
        # pandas pads a short row. In a table that is a missing height; in a matrix, pixels would shift.
        if (
            values.shape[1] <= WIDEST_TABLE
            or not np.isnan(values[:, -1]).any()
            or not _fault(body, separator, 0, cells=False)
        ):
            closed = separator and body.rstrip(b" ").endswith(separator.encode()) and np.isnan(values[:, -1]).all()
            return values[:, :-1] if closed and values.shape[1] > 3 else values
    return None


def _parse_with_text(body: bytes, separator: str | None, first_line: int) -> tuple[np.ndarray, dict[int, str]]:
    """The `values` and `text` of a table's `Block`."""
    import pandas as pd

    try:
        table = _read_csv(body, separator, low_memory=False)
    except ValueError as error:
        raise SimjuryError(_fault(body, separator, first_line, cells=False) or "its numbers cannot be read") from error
    text = {}
    for column in table.select_dtypes(exclude="number"):
        cells = table[column].dropna().astype(str)
        table[column] = pd.to_numeric(cells, errors="coerce")
        slips = cells[table[column][cells.index].isna()]
        if len(slips):
            cell = slips.iloc[0]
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
    width = 0
    for number, raw in enumerate(io.BytesIO(body), first_line):
        line = raw.decode("latin-1").partition("#")[0].rstrip("\n")
        if not line.strip():
            continue
        count = line.count(separator) + 1 if separator else len(line.split())
        width = width or count
        if count != width and (width > WIDEST_TABLE or count > width):
            return f"line {number} has {count} values, and those above have {width}; export one whole channel"
        for cell in split_cells(line, separator) if cells else ():
            if not _is_height(cell):
                return _not_a_number(number, cell)
    return None
