"""Find a table's header among its first rows, and join a header of several rows into one heading for each column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from simjury.engine.tables.columns import Match, Vocabulary, split_heading
from simjury.engine.tables.units import TEXT, Dimension, dimension_of

HEADER_WITHIN = 200  # lines

_STARTS_AS_NUMBER = re.compile(r"[\s(\[]*[-+\N{MINUS SIGN}]?[.,]?\d(?!/[^\W\d])")  # but not the unit 1/s
_UNIT_SYMBOLS = frozenset("smghACJKNVW")  # in a row of units, these are no names
_FILLERS = ("value", "values", "measured")  # under a name, these add nothing to it
_DASHES = "-\N{EN DASH}\N{EM DASH}"


@dataclass(frozen=True)
class Row:
    """A row that is not empty. A quoted cell may take it over several lines of a text file."""

    first_line: int
    last_line: int
    cells: Sequence[str]


@dataclass(frozen=True)
class Header:
    headings: list[str]
    last_line: int
    names: int = 0  # how many of the wanted quantities it has
    fault: str = ""  # why its rows cannot be joined with certainty


def find_header(rows: Sequence[Row], vocabulary: Vocabulary, keeps_empty_cells: bool = True) -> Header:
    """The first row that has the most names, joined with the rows beside it that belong to it.

    These may be a row of units, a row of group headings, or the other halves of names. Where cells are separated by
    spaces, `keeps_empty_cells` is false, and only rows of one length can be joined.
    """
    if not rows:
        return Header([], 0)
    joiner = _Joiner(vocabulary, keeps_empty_cells)
    counts = [
        joiner.with_row_above(joiner.alone(row), rows[index - 1] if index else None, row).names
        for index, row in enumerate(rows)
    ]
    best = counts.index(max(counts))
    header = joiner.with_rows_below(joiner.alone(rows[best]), rows)
    header = joiner.with_row_above(header, rows[best - 1] if best else None, rows[best])
    return joiner.with_rows_below(header, rows)


class _Joiner:
    """Joins two rows of a header, column by column, so that they name as many wanted quantities as they can."""

    def __init__(self, vocabulary: Vocabulary, keeps_empty_cells: bool) -> None:
        self._vocabulary = vocabulary
        self._recognise = vocabulary.recognise
        self._keeps_empty_cells = keeps_empty_cells

    def alone(self, row: Row) -> Header:
        return Header(list(row.cells), row.last_line, len(self._vocabulary.names_in(row.cells)))

    def with_row_above(self, header: Header, above: Row | None, own: Row) -> Header:
        """`header` as it is, if the row above its `own` row is a title or holds numbers."""
        if not above or above.last_line + 1 != own.first_line or any(map(_STARTS_AS_NUMBER.match, above.cells)):
            return header
        upper = above.cells
        if not self._line_up(upper, header.headings):
            return header
        if len(self._vocabulary.names_in(upper)) <= header.names:
            upper = upper[: len(header.headings)]  # what is left is a title with separators in it
        headings, fault = self._join(upper, header.headings)
        matches = [match for match in map(self._recognise, headings) if match]
        if not fault and _count_labels(upper) < 2 and matches == [*filter(None, map(self._recognise, header.headings))]:
            return header
        return Header(headings, header.last_line, len(self._vocabulary.names_in(headings)), header.fault or fault)

    def with_rows_below(self, header: Header, rows: Sequence[Row]) -> Header:
        """A row belongs to the header if it adds something to a wanted column, and takes no name away."""
        for row in rows:
            if row.last_line <= header.last_line:
                continue
            if not self._line_up(header.headings, row.cells):
                break
            headings, fault = self._join(header.headings, row.cells)
            named = {position for position, heading in enumerate(header.headings) if self._recognise(heading)}
            adds = any(cell.strip() for position, cell in enumerate(row.cells) if position in named)
            if not adds or not all(self._recognise(headings[position]) for position in named):
                break
            header = Header(headings, row.last_line, len(self._vocabulary.names_in(headings)), header.fault or fault)
        return header

    def _dimension(self, match: Match) -> Dimension:
        return self._vocabulary.quantities[match.name].dimension

    def _line_up(self, upper: Sequence[str], lower: Sequence[str]) -> bool:
        return self._keeps_empty_cells or len(upper) == len(lower)

    def _join(self, upper: Sequence[str], lower: Sequence[str]) -> tuple[list[str], str]:
        """One heading for each column, and what is doubtful about them."""
        pairs = [(top.strip(), low.strip()) for top, low in zip_longest(upper, lower, fillvalue="")]
        are_units = self._are_units(pairs)
        lows = Counter(low for _, low in pairs)
        several_groups = _count_labels(upper) > 1
        headings = []
        group = ""
        for top, low in pairs:
            group = top or group  # a text file keeps a merged group heading in its first cell only
            if not low or low == top:
                heading = top
            elif are_units and self._is_unit(top, low):
                heading = self._add_unit(top, low)
            elif _STARTS_AS_NUMBER.match(low):
                heading = low
            # Where a group ends is not known, so it renames only a column whose name comes twice.
            elif whole := self._whole_name(top or (group if lows[low] > 1 else ""), low):
                heading = whole
            elif self._recognise(low):
                heading = self._add_group_unit(low, group, is_certain=several_groups and bool(top))
            elif are_units:
                heading = self._add_unit(top, low)
            else:
                heading = f"{top} {low}" if self._recognise(top) and not split_heading(low)[1] else low
            headings.append(heading)
        return headings, self._fault(pairs, headings, are_units)

    def _are_units(self, pairs: list[tuple[str, str]]) -> bool:
        """Whether the lower cells give units to the upper ones, going by the wanted columns."""
        named = [(match, low) for top, low in pairs if low not in ("", top) and (match := self._recognise(top))]
        if any(_STARTS_AS_NUMBER.match(low) and _bare(low) != "1" for _, low in named):
            return False
        if any(self._dimension(match) is TEXT and _bare(split_heading(low)[0]) for match, low in named):
            return False
        if named and not any(_bare(low) for _, low in named):
            return True
        return any(self._is_evident_unit(match, low) for match, low in named)

    def _is_evident_unit(self, match: Match, cell: str) -> bool:
        dimension = self._dimension(match)
        if dimension is TEXT or _bare(cell) in ("", "1"):
            return False
        return bool(dimension.find(_bare(cell)) or dimension_of(_bare(cell)) or not split_heading(cell)[0])

    def _is_unit(self, top: str, low: str) -> bool:
        """Whether a cell in a row of units is one, and not a name or the rest of one."""
        match = self._recognise(top)
        if match:
            return _bare(low) in ("", "1") or self._is_evident_unit(match, low)
        return (low in _UNIT_SYMBOLS or _bare(low) in ("", "1")) and not self._whole_name(top, low)

    def _add_unit(self, heading: str, cell: str) -> str:
        match = self._recognise(heading)
        if not _bare(cell) or (match and match.unit):
            return heading
        if not match and split_heading(heading)[1]:
            return heading
        return f"{heading} ({_bare(cell)})".strip()

    def _whole_name(self, top: str, low: str) -> str:
        """`total` over `height (um)` is `total height (um)`, and `Tolerance (nm)` over `a` is `a Tolerance (nm)`."""
        top_words, top_unit = split_heading(top)
        low_words, low_unit = split_heading(low)
        if not top_words:
            return ""
        unit = f" ({low_unit or top_unit})" if low_unit or top_unit else ""
        if low_words.casefold() in (*_FILLERS, ""):
            wholes = [top_words + unit]
        else:
            wholes = [f"{top_words} {low_words}{unit}", f"{low_words} {top_words}{unit}"]
        return next(filter(self._recognise, wholes), "")

    def _add_group_unit(self, heading: str, group: str, is_certain: bool) -> str:
        """`a` under `Dimensions (um)` is `a (um)`. Other words in brackets are a unit only if that `is_certain`."""
        match = self._recognise(heading)
        in_brackets = split_heading(group)[1]
        unit = in_brackets or re.split(r"[\s,]+", group)[-1]
        if not match or match.unit or not unit:
            return heading
        dimension = self._dimension(match)
        own_units = [own for own in dimension.scales if own]
        is_alike = dimension_of(unit) and dimension_of(unit) in map(dimension_of, own_units)
        is_unknown = in_brackets and is_certain and own_units and not dimension_of(unit) and " " not in unit
        if not in_brackets and len(unit) == 1 and unit != group:
            return heading  # such as the title `Batch N`
        return f"{heading} ({unit})" if dimension.find(unit) or is_alike or is_unknown else heading

    def _fault(self, pairs: list[tuple[str, str]], headings: list[str], are_units: bool) -> str:
        """A wanted column must neither have two units, nor be lost because of what stands under its name."""
        names = self._vocabulary.names_in(headings)
        for (top, low), heading in zip(pairs, headings, strict=True):
            match = self._recognise(top)
            if not match or self._dimension(match) is TEXT:
                continue
            dimension = self._dimension(match)
            if match.name not in names and not self._recognise(heading):
                return f"'{top}' stands over '{low:.40}'; give that column one heading"
            has_two_units = are_units and heading == top != low and _bare(low)
            if has_two_units and _bare(low) != match.unit:
                unit = dimension.find(_bare(low))
                if unit is None or unit != dimension.find(match.unit):
                    return f"'{top}' has the unit '{_bare(low):.20}' under it; keep one"
        return ""


def _bare(unit: str) -> str:
    """A cell of a row of units, without its brackets. A dash is no unit."""
    return unit.strip(f"()[] {_DASHES}").removeprefix("in ").removeprefix("/ ")


def _count_labels(cells: Sequence[str]) -> int:
    return len({cell.strip() for cell in cells} - {""})
