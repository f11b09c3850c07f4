"""Tables of points, from files as people save them and from Python objects."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from simjury.engine.errors import SimjuryError
from simjury.engine.variables import Input

_SEPARATORS = (",", ";", "\t", "|", " ")
_HEADER_WITHIN = 200  # lines
_MOST_BYTES = 2**31
_HEADING = re.compile(r"#?\s*(.*?)\s*(?:[(\[](.*)[)\]])?", re.DOTALL)  # a name, and its unit in brackets
_MAYBE_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"


@dataclass(frozen=True)
class Points:
    frame: pd.DataFrame  # finite floats, under the names that were asked for
    origin: str = ""
    lines: np.ndarray | None = None

    def name_row(self, row: int) -> str:
        """Rows count from 1, after the header."""
        return f"row {row + 1}" if self.lines is None else f"{self.origin}, row {row + 1} (line {self.lines[row]})"


def read_points(source: Any, inputs: Mapping[str, Input], optional: Iterable[str] = ()) -> Points:
    """The columns `inputs`, and those of `optional` that are present. Other columns are ignored.

    `source` is a path (`-` is standard input), a DataFrame, a dict of columns or numbers, a list of dicts, or
    an array whose columns are in the order of `inputs`.
    """
    units = dict.fromkeys(optional) | {name: variable.unit for name, variable in inputs.items()}
    wanted = {name: units[name] for name in (*inputs, *units)}
    if isinstance(source, str | os.PathLike):
        return _read_file(os.fspath(source), list(inputs), wanted)
    try:
        if isinstance(source, Mapping):
            source = dict(zip(source, np.broadcast_arrays(*map(np.atleast_1d, source.values())), strict=True))
        elif not isinstance(source, pd.DataFrame) and not (len(source) and isinstance(source[0], Mapping)):
            source = pd.DataFrame(np.atleast_2d(source) if len(inputs) > 1 else source, columns=list(inputs))
        frame = pd.DataFrame(source)
    except (TypeError, ValueError) as error:
        raise SimjuryError(f"points must form a table with the columns {', '.join(inputs)}: {error}") from error
    headings = [str(heading) for heading in frame.columns]
    return _to_numbers(Points(frame), _choose_columns(headings, list(inputs), wanted, "the table"))


def _read_file(path: str, required: list[str], wanted: Mapping[str, str | None]) -> Points:
    try:
        if path != "-" and Path(path).stat().st_size > _MOST_BYTES:
            raise SimjuryError(f"{path} is larger than 2 GiB; split it")
        content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise SimjuryError(f"{path}: {error.strerror}") from error
    if b"\0" in content:
        raise SimjuryError(f"{path} is not UTF-8 text; save it as CSV (UTF-8)")
    # Only numbers and names are read, so a title or note in another encoding does no harm.
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace")
    header, separator, headings = _find_header(list(islice(text, _HEADER_WITHIN)), wanted)
    columns = _choose_columns(headings, required, wanted, path)
    text.seek(0)
    for _ in range(header + 1):
        text.readline()
    width = len(headings)
    try:
        frame = pd.read_csv(
            io.StringIO(separator.join(["h"] * (width + 1)) + "\n" + text.read()),
            sep=r"\s+" if separator == " " else separator,
            skip_blank_lines=False,
            skipinitialspace=True,
            float_precision="round_trip",
            low_memory=False,
            keep_default_na=False,
            na_values=[""],
        )
    except pd.errors.ParserError as error:
        if line := re.search(r"in line (\d+)", str(error)):
            raise _too_many_cells(path, header + int(line[1])) from error
        raise SimjuryError(f"{path}: {str(error).strip()}; check its quotation marks") from error
    if not isinstance(frame.index, pd.RangeIndex):  # pandas takes a long first row's extra cells as an index
        raise _too_many_cells(path, header + 2)
    frame = frame.dropna(how="all")
    lines = frame.index.to_numpy() + header + 2
    if (extra := frame.iloc[:, width].notna()).any():
        raise _too_many_cells(path, lines[extra.argmax()])
    return _to_numbers(Points(frame.reset_index(drop=True), path, lines), columns)


def _too_many_cells(path: str, line: int) -> SimjuryError:
    return SimjuryError(
        f"{path}, line {line}: more cells than the header has; with decimal commas, separate cells by semicolons"
    )


def _find_header(lines: list[str], wanted: Iterable[str]) -> tuple[int, str, list[str]]:
    """The first line, and the separator, that give the most of the `wanted` names."""
    names = {name.casefold() for name in wanted}
    best: tuple[tuple[int, bool], int, str, list[str]] = ((-1, False), 0, ",", [])
    for number, line in enumerate(lines):
        # A header of one name counts as split by semicolons, so that commas below it are decimal marks.
        for separator in [separator for separator in _SEPARATORS if separator in line.strip()] + [";"]:
            cells = next(csv.reader([line[:100_000].strip("\n ")], delimiter=separator, skipinitialspace=True), [])
            # Spaces rank last, since a title may mention the names too.
            rank = len(names & {_split_heading(cell)[0].casefold() for cell in cells}), separator != " "
            if cells and rank > best[0]:
                best = rank, number, separator, cells
    return best[1:]


def _split_heading(heading: str) -> tuple[str, str | None]:
    match = _HEADING.fullmatch(heading.strip())
    assert match
    return match[1], match[2]


def _choose_columns(
    headings: list[str], required: list[str], wanted: Mapping[str, str | None], origin: str
) -> dict[str, int]:
    """The position of each wanted column. Letter case counts only where two wanted names differ in nothing else."""
    parts = [_split_heading(heading) for heading in headings]
    columns = {}
    for name, unit in wanted.items():
        found = [i for i, (given, _) in enumerate(parts) if given == name]
        found = found or [
            i for i, (given, _) in enumerate(parts) if given.lower() == name.lower() and given not in wanted
        ]
        if len(found) > 1:
            raise SimjuryError(f"{origin} has {len(found)} columns named '{name}'; keep one")
        if found:
            columns[name] = found[0]
            given_unit = (parts[found[0]][1] or "").strip()
            if unit is not None and given_unit not in ("", "-", "1", unit):
                expected = f"is in {unit}" if unit else "has no unit"
                raise SimjuryError(f"{origin}: column '{headings[found[0]]}' is in {given_unit}, but {name} {expected}")
    if missing := [name for name in required if name not in columns]:
        raise SimjuryError(
            f"{origin} has no column {', '.join(map(repr, missing))}; its header must name {', '.join(required)}"
        )
    return columns


def _to_numbers(table: Points, columns: Mapping[str, int]) -> Points:
    cells = {name: table.frame.iloc[:, position] for name, position in columns.items()}
    texts = {
        name: column.fillna("").astype(str).str.strip().str.replace("\N{MINUS SIGN}", "-")
        for name, column in cells.items()
        if column.dtype.kind not in "fiu"
    }
    commas = {name: text for name, text in texts.items() if text.str.contains(",", regex=False).any()}
    if commas:
        _require_decimal_commas(table, cells, commas)
    for name, text in texts.items():
        text = text.str.replace(",", ".")
        cells[name] = text.where(pd.to_numeric(text, errors="coerce").notna(), "nan")
    frame = pd.DataFrame({name: column.to_numpy(float, na_value=np.nan) for name, column in cells.items()})
    if not (finite := np.isfinite(frame.to_numpy())).all():
        row, column = np.argwhere(~finite)[0]
        cell = table.frame.iloc[row, columns[frame.columns[column]]]
        fault = "is empty" if pd.isna(cell) else f"= '{cell!s:.40}' is not a finite number"
        raise SimjuryError(f"{table.name_row(row)}: {frame.columns[column]} {fault}")
    return Points(frame.set_axis(table.frame.index), table.origin, table.lines)


def _require_decimal_commas(table: Points, cells: Mapping[str, pd.Series], commas: Mapping[str, pd.Series]) -> None:
    """Refuse commas that may group thousands, and tables that use both marks, where points may do so."""
    name, text = next(iter(commas.items()))
    row = int(text.str.contains(",", regex=False).argmax())
    place = f"{table.name_row(row)}: {name} = '{text.iloc[row]}'"
    if any(
        (column.dtype.kind == "f" and (column % 1 > 0).any())
        or (column.dtype.kind not in "fiu" and column.astype(str).str.contains(".", regex=False).any())
        for column in cells.values()
    ):
        raise SimjuryError(f"{place} has a comma, but other numbers have a point; use one decimal mark and no grouping")
    if all(t[t.str.contains(",", regex=False)].str.fullmatch(_MAYBE_THOUSANDS).all() for t in commas.values()):
        raise SimjuryError(f"{place} may be thousands or a decimal; write it with a decimal point or with no comma")
