"""Split a text file into cells, whatever its separator and whatever stands above its header."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from itertools import islice

import pandas as pd

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.columns import Vocabulary
from simjury.engine.tables.header import HEADER_WITHIN, Header, Row, find_header

_SEPARATORS = ",;\t| "
_COMMENT = re.compile(r"^#+ *(?=\w)")
_SPACE_BEFORE_UNIT = re.compile(r"(?<=[^\s)\]]) +(?=[(\[])")
_CODE_FENCE = re.compile(rb"\n```\s*\Z")  # that ends a table which was copied from a README
_FENCE_WITHIN = 100  # bytes of the end
_MOST_LINES = 20_000_000  # to bound the memory that a table takes
_LONGEST_LINE = 100_000  # characters that are searched for names
_TALLEST_ROW = 20  # lines, when its cells have line breaks


class DelimitedFile:
    """A text file. Its separator is the one that gives a header with the most names."""

    has_percent_format: bool | None = False  # only a workbook can show 0.02 as 2%

    def __init__(self, path: str, content: bytes, vocabulary: Vocabulary) -> None:
        self.path = path
        # A title or note in another encoding does no harm, and can be written out again byte for byte.
        text = TextIOWrapper(BytesIO(content), "utf-8-sig", errors="surrogateescape")
        top = list(islice(text, HEADER_WITHIN))
        self._separator, self.header = _find_separator(top, vocabulary)
        self._body = ("".join(top[self.header.last_line :]) + text.read()).encode(errors="surrogateescape")
        fence = _CODE_FENCE.search(self._body, max(len(self._body) - _FENCE_WITHIN, 0))
        if fence:
            self._body = self._body[: fence.start()]
        if self._body.count(b"\n") > _MOST_LINES:
            raise SimjuryError(f"{path} has more than {_MOST_LINES:,} rows; split it")
        # Semicolons come from a locale in which 1,500 is one and a half, and 1.500 may be fifteen hundred.
        self.doubtful_marks = "." if self._separator == ";" else ","

    def cells(self, wanted: Collection[int], as_text: bool) -> pd.DataFrame:
        """The rows that are not empty, indexed by line number. An empty cell is NaN.

        Unless `as_text` is set, the columns at the positions `wanted` are numbers if all their cells plainly are.
        """
        if not as_text and "." not in self.doubtful_marks:
            frame = self._parse(as_text=False)
            if all(frame.dtypes.iloc[position].kind in "fiu" for position in wanted):
                return frame
        return self._parse(as_text=True)

    def _parse(self, as_text: bool) -> pd.DataFrame:
        """Split the lines under the header into cells, and refuse a row that does not fit the header."""
        width = len(self.header.headings)
        # One spare column allows a separator at the end of a row, and shows up a row that is too long.
        header = self._separator.join(map(str, range(width + 1)))
        try:
            frame = pd.read_csv(
                BytesIO(f"{header}\n".encode() + self._body),
                sep=r"\s+" if self._separator == " " else self._separator,
                dtype=object if as_text else None,
                encoding_errors="surrogateescape" if as_text else "replace",
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                keep_default_na=False,
                na_values=[""],
            )
        except pd.errors.ParserError as error:
            line = re.search(r"in line (\d+)", str(error))
            if line:
                raise self._too_many_cells(self.header.last_line + int(line[1]) - 1) from error
            raise SimjuryError(f"{self.path}: {str(error).strip()}; check its quotation marks") from error
        if not isinstance(frame.index, pd.RangeIndex):  # pandas takes a long first row's first cells as an index
            raise self._too_many_cells(self.header.last_line + 1)
        frame = frame.set_axis(frame.index + self.header.last_line + 1).dropna(how="all")
        line = frame.iloc[:, width].first_valid_index()
        if line is not None:
            raise self._too_many_cells(line)
        if self._separator == " " and len(frame) and frame.iloc[:, width - 1].isna().all():
            raise SimjuryError(
                f"{self.path}: its header has more words than its rows have cells; separate the columns by commas, "
                "semicolons or tabs, or take the spaces out of the headings"
            )
        return frame.iloc[:, :width]

    def _too_many_cells(self, line: object) -> SimjuryError:
        return SimjuryError(
            f"{self.path}, line {line}: more cells than the header has; with decimal commas, separate by semicolons"
        )


def _find_separator(lines: list[str], vocabulary: Vocabulary) -> tuple[str, Header]:
    """Try each separator on the first lines of a file. Returns the best one, and the header that it gives."""
    lines = [line[:_LONGEST_LINE] for line in lines]
    text = "".join(lines)
    headers = {
        separator: find_header(list(_split(lines, separator)), vocabulary, keeps_empty_cells=separator != " ")
        for separator in _SEPARATORS
        if separator in text
    }
    if " " in headers and re.search(r"[,;|\t]", "".join(headers[" "].headings)):
        del headers[" "]  # these are the words of headings that something else separates
    if all(header.name_count < 2 for header in headers.values()):  # the table may have one column
        headers["\t"] = find_header(list(_split(lines, "\t")), vocabulary)

    def rank(separator: str) -> tuple[int, bool, bool, int]:
        header = headers[separator]
        # Spaces rank last, since a title may mention the names too.
        is_not_space = separator != " "
        # A header of one name counts as split by tabs, so that commas below it are decimal marks.
        splits_header = len(header.headings) > 1 or separator == "\t"
        return header.name_count, is_not_space, splits_header, -header.last_line

    best = max(headers, key=rank)
    return best, headers[best]


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    """The rows that are not empty. A quotation mark that is never closed, as in a title, spoils only its own line."""
    done = 0
    while done < len(lines):
        line = _COMMENT.sub("", lines[done].strip("\n "))
        if separator == " ":
            line = _SPACE_BEFORE_UNIT.sub("", line)
        cells: list[str] = []
        height = 1
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if line.count('"') % 2:  # a quoted cell goes on in the next line
                following = lines[done + 1 : done + _TALLEST_ROW]
                reader = csv.reader([f"{line}\n", *following], delimiter=separator, skipinitialspace=True, strict=True)
                cells = next(reader)
                height = reader.line_num
        if "".join(cells).strip():
            yield Row(done + 1, done + height, cells)
        done += height
