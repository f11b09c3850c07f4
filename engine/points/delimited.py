"""Split a text file into cells, whatever its separator and whatever stands above its header."""

import csv
import re
import sys
from collections.abc import Iterable
from io import BytesIO, StringIO, TextIOWrapper
from itertools import islice
from pathlib import Path

import pandas as pd

from simjury.engine.errors import SimjuryError
from simjury.engine.points.columns import loosely, split_heading

_SEPARATORS = ",;\t| "
_HEADER_WITHIN = 200  # lines
_MOST_BYTES = 2**30


class DelimitedFile:
    """The header is the first line that has the most of `names`. The path `-` is standard input."""

    def __init__(self, path: str, names: Iterable[str]) -> None:
        self.path = path
        try:
            if path != "-" and Path(path).stat().st_size > _MOST_BYTES:
                raise SimjuryError(f"{path} is larger than 1 GiB; split it")
            content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        except OSError as error:
            raise SimjuryError(f"{path}: {error.strerror}") from error
        if b"\0" in content:
            raise SimjuryError(f"{path} is not UTF-8 text; save it as CSV (UTF-8)")
        # Only numbers and names are read, so a title or note in another encoding does no harm.
        text = TextIOWrapper(BytesIO(content), "utf-8-sig", errors="replace")
        top = list(islice(text, _HEADER_WITHIN))
        self._header_line, self.separator, self.headings = _find_header(top, {loosely(name) for name in names})
        self._body = "".join(top[self._header_line :]) + text.read()

    def cells(self, as_text: bool = False) -> pd.DataFrame:
        """The rows that are not empty, indexed by line number."""
        width = len(self.headings)
        # One spare column allows a separator at the end of a row, and shows up a row that is too long.
        header = self.separator.join(map(str, range(width + 1)))
        try:
            frame = pd.read_csv(
                StringIO(f"{header}\n{self._body}"),
                sep=r"\s+" if self.separator == " " else self.separator,
                dtype=str if as_text else None,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                keep_default_na=False,
                na_values=[""],
            )
        except pd.errors.ParserError as error:
            if line := re.search(r"in line (\d+)", str(error)):
                raise self._too_many_cells(self._header_line + int(line[1]) - 1) from error
            raise SimjuryError(f"{self.path}: {str(error).strip()}; check its quotation marks") from error
        if not isinstance(frame.index, pd.RangeIndex):  # pandas takes a long first row's first cells as an index
            raise self._too_many_cells(self._header_line + 1)
        frame = frame.set_axis(frame.index + self._header_line + 1).dropna(how="all")
        if (line := frame.iloc[:, width].first_valid_index()) is not None:
            raise self._too_many_cells(line)
        return frame

    def _too_many_cells(self, line: object) -> SimjuryError:
        return SimjuryError(
            f"{self.path}, line {line}: more cells than the header has; with decimal commas, separate by semicolons"
        )


def _find_header(lines: list[str], names: set[str]) -> tuple[int, str, list[str]]:
    """(line number, separator, headings)."""
    best: tuple[tuple[int, bool], int, str, list[str]] = ((-1, False), 0, ",", [])
    for number, raw in enumerate(lines, start=1):
        line = raw[:100_000].strip("#\n ")
        # A header of one name counts as split by tabs, so that commas below it are decimal marks.
        for separator in [*(separator for separator in _SEPARATORS if separator in line), "\t"]:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            # Spaces rank last, since a title may mention the names too.
            rank = len(names & {loosely(split_heading(cell)[0]) for cell in cells}), separator != " "
            if cells and rank > best[0]:
                best = rank, number, separator, cells
    return best[1:]
