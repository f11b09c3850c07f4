"""The block of numbers in a text scan, whatever its separator and whatever stands above it."""

import io
import math
import re
import unicodedata
import warnings
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.points.numerals import to_number
from simjury.problems.indentation.scan.height_map import require_size

WIDEST_TABLE = 6  # columns; more are a matrix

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
_SMALL = 20 * 2**20  # bytes
_SAMPLE = 2**20  # bytes, that show the separator and the decimal mark


@dataclass(frozen=True)
class Block:
    header: list[str]  # the lines above it that are not empty
    separator: str | None  # None for spaces
    values: np.ndarray  # NaN where missing


def split_cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip().strip('"').strip() for cell in line.split(separator)]


def read_block(content: bytes) -> Block | None:
    """None if there is no such block, as in a vendor's format."""
    content = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    stream, header = io.BytesIO(content), []
    run: list[tuple[int, int, int]] = []  # of lines of numbers: where each starts, its number and its width
    for number in range(_HEADER_WITHIN):
        start, raw = stream.tell(), stream.readline()
        line = raw.decode(errors="surrogateescape").rstrip("\n").replace("No Data", "nan")
        if width := _count_numbers(line):
            # An instrument's header may have lines of numbers too.
            run = [*([] if run and run[0][2] > width == 3 else run), (start, number, width)]
        elif line.strip(" \t,;"):
            header.append(unicodedata.normalize("NFKC", line.strip()))
            run = run if line.startswith("#") else []
        if len(run) == 5 or not raw:
            break
    if not run:
        return None
    stream.seek(run[0][0])
    body = stream.read().rstrip(b"\n\x1a")
    sample = re.sub(r"(?m)^#.*\n", "", body[:_SAMPLE].decode("latin-1"))
    separator = _separator(sample)
    if separator != "," and "," in sample:
        body = body.replace(b",", b".")
    require_size(body.count(b"\n") * (1 if run[0][2] <= WIDEST_TABLE else run[0][2]))
    return Block(header, separator, _parse(body, separator, run[0][1] + 1))


def _separator(text: str) -> str | None:
    """Commas that stand between digits, in cells that spaces separate, are decimal marks."""
    for separator in ";\t|":
        if separator in text:
            return separator
    return "," if "," in text and not re.search(r"[^,\s] +[^,\s]", text.replace("No Data", "")) else None


def _is_height(cell: str) -> bool:
    return not math.isnan(to_number(cell)) or cell.lower() in _GAPS or bool(_STARS.fullmatch(cell))


def _count_numbers(line: str) -> int:
    """Or 0, if it is not a line of data. One slip does not turn a row of a matrix into a title."""
    cells = split_cells(line, _separator(line))
    slips = sum(not _is_height(cell) for cell in cells)
    return len(cells) * (len(cells) >= 3 and any(cells[1:]) and slips <= (len(cells) > WIDEST_TABLE) and line[0] != "#")


def _parse(body: bytes, separator: str | None, first_line: int) -> np.ndarray:
    """NumPy reads a small clean block in less time than pandas takes to start."""
    solid = re.sub(rb"\n[ \t,;|]+(?=\n)", b"", body)  # empty rows go, unless empty cells mark other gaps too
    if len(body) < _SMALL or len(solid) < len(body):
        with suppress(ValueError):
            return np.loadtxt(io.BytesIO(solid), delimiter=separator, ndmin=2, encoding="latin-1")
    import pandas as pd

    gaps = {case(gap) for gap in _GAPS for case in (str.lower, str.upper, str.title)} | {"*" * n for n in range(1, 20)}
    body = body.replace("\N{MINUS SIGN}".encode(), b"-").replace(b"No Data", b"nan")
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):
        values = pd.read_csv(
            io.BytesIO(body),
            sep=separator or r"\s+",
            header=None,
            dtype=float,
            comment="#",
            na_values=list(gaps),
            skipinitialspace=True,
            encoding="latin-1",
        ).to_numpy()
        # pandas pads a short row. In a table that is a missing height; in a matrix, pixels would shift.
        if (
            values.shape[1] <= WIDEST_TABLE
            or not np.isnan(values[:, -1]).any()
            or not _fault(body, separator, 0, cells=False)
        ):
            closed = separator and body.rstrip(b" ").endswith(separator.encode()) and np.isnan(values[:, -1]).all()
            return values[:, :-1] if closed and values.shape[1] > 3 else values
    raise SimjuryError(_fault(body, separator, first_line, cells=True) or "its numbers cannot be read")


def _fault(body: bytes, separator: str | None, first_line: int, *, cells: bool) -> str | None:
    width = 0
    for number, raw in enumerate(io.BytesIO(body), first_line):
        line = raw.decode("latin-1").partition("#")[0].rstrip("\n")
        if not line.strip():
            continue
        count = line.count(separator) + 1 if separator else len(line.split())
        if count != (width := width or count) and (width > WIDEST_TABLE or count > width):
            return f"line {number} has {count} values, and those above have {width}; export one whole channel"
        for cell in split_cells(line, separator) if cells else ():
            if not _is_height(cell):
                return f"line {number}: '{cell:.30}' is not a number; write a missing height as NaN"
    return None
