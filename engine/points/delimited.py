"""Split a text file into cells, whatever its separator and whatever stands above its header."""

import csv
import re
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from itertools import islice

import pandas as pd

from simjury.engine.errors import SimjuryError
from simjury.engine.points.columns import HEADER_WITHIN, CountNames

_SEPARATORS = ",;\t| "
_COMMENT = re.compile(r"^#+ *(?=\w)")
_MOST_LINES = 20_000_000
_LONGEST_LINE = 100_000  # characters that are searched for names
_TALLEST_HEADER = 20  # lines, when its cells have line breaks


class DelimitedFile:
    """The header is the first line that has the most names."""

    def __init__(self, path: str, content: bytes, count_names: CountNames) -> None:
        self.path = path
        # A title or note in another encoding does no harm, and can be written out again byte for byte.
        text = TextIOWrapper(BytesIO(content), "utf-8-sig", errors="surrogateescape")
        top = list(islice(text, HEADER_WITHIN))
        self._header_line, self.separator, self.headings = _find_header(top, count_names)
        self._body = ("".join(top[self._header_line :]) + text.read()).encode(errors="surrogateescape")
        if self._body.count(b"\n") > _MOST_LINES:
            raise SimjuryError(f"{path} has more than {_MOST_LINES:,} rows; split it")
        # Semicolons come from a locale in which 1,500 is one and a half, and 1.500 may be fifteen hundred.
        self.doubtful_marks = "." if self.separator == ";" else ","

    def cells(self, as_text: bool = False) -> pd.DataFrame:
        """The rows that are not empty, indexed by line number."""
        width = len(self.headings)
        # One spare column allows a separator at the end of a row, and shows up a row that is too long.
        header = self.separator.join(map(str, range(width + 1)))
        try:
            frame = pd.read_csv(
                BytesIO(f"{header}\n".encode() + self._body),
                sep=r"\s+" if self.separator == " " else self.separator,
                dtype=object if as_text else None,
                encoding_errors="surrogateescape" if as_text else "replace",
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


def _find_header(lines: list[str], count_names: CountNames) -> tuple[int, str, list[str]]:
    """(number of its last line, separator, headings)."""
    best: tuple[tuple[int, bool, int], int, str, list[str]] = ((-1, False, 0), 0, ",", [])
    for number, raw in enumerate(lines):
        line = _COMMENT.sub("", raw[:_LONGEST_LINE].strip("\n "))
        following = lines[number + 1 : number + _TALLEST_HEADER] if line.count('"') % 2 else []
        record = [f"{line}\n", *(more[:_LONGEST_LINE] for more in following)]
        # A header of one name counts as split by tabs, so that commas below it are decimal marks.
        for separator in [*(separator for separator in _SEPARATORS if separator in "".join(record)), "\t"]:
            reader = csv.reader(record, delimiter=separator, skipinitialspace=True)
            with suppress(csv.Error):  # an open quotation mark that swallows too much
                cells = next(reader, [])
                # Spaces rank last, since a title may mention the names too.
                rank = count_names(cells), separator != " ", -reader.line_num
                if cells and rank > best[0]:
                    best = rank, number + reader.line_num, separator, cells
    return best[1:]
