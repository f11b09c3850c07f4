"""Find a table's header among its first rows, and join a header of several rows into one heading for each column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from simjury.engine.tables.columns import Match, Vocabulary, split_heading
from simjury.engine.tables.units import TEXT, Dimension, dimension_of

HEADER_WITHIN = 200  # lines at the top of a file, in which the header is sought

_STARTS_AS_NUMBER = re.compile(r"[\s(\[]*[-+\N{MINUS SIGN}]?[.,]?\d(?!/[^\W\d])")  # but not the unit 1/s
_UNIT_SYMBOLS = frozenset("smghACJKNVW")  # in a row of units, these are no names
_FILLERS = ("value", "values", "measured")  # under a name, these add nothing to it
_DASHES = "-\N{EN DASH}\N{EM DASH}"
_NO_UNIT = ("", "1")  # what a row of units has for a pure number, without its brackets and dashes


@dataclass(frozen=True)
class Row:
    """A row that is not empty. A quoted cell may take it over several lines of a text file."""

    first_line: int
    last_line: int
    cells: Sequence[str]


@dataclass(frozen=True)
class Header:
    """One heading for each column, and the line on which the header ends."""

    headings: list[str]
    last_line: int
    name_count: int = 0  # how many of the wanted quantities it names
    fault: str = ""  # why its rows cannot be joined with certainty


def find_header(rows: Sequence[Row], vocabulary: Vocabulary, keeps_empty_cells: bool = True) -> Header:
    """The first row that has the most names, joined with the rows beside it that belong to it.

    These may be a row of units, a row of group headings, or the other halves of names. Where cells are separated by
    spaces, `keeps_empty_cells` is false, and only rows of one length can be joined.
    """
    if not rows:
        return Header([], 0)
    joiner = _Joiner(vocabulary, keeps_empty_cells)
    rows_above = [None, *rows[:-1]]
    counts = [
        joiner.with_row_above(joiner.alone(row), above, row).name_count
        for above, row in zip(rows_above, rows, strict=True)
    ]
    best = counts.index(max(counts))
    header = joiner.with_rows_below(joiner.alone(rows[best]), rows)
    header = joiner.with_row_above(header, rows_above[best], rows[best])
    # The row above may have completed a name, whose unit stands below.
    return joiner.with_rows_below(header, rows)


class _Joiner:
    """Joins two rows of a header, column by column, so that they name as many wanted quantities as they can.

    Throughout, `top` is a cell of the upper row and `low` is the cell under it.
    """

    def __init__(self, vocabulary: Vocabulary, keeps_empty_cells: bool) -> None:
        self._vocabulary = vocabulary
        self._recognise = vocabulary.recognise
        self._keeps_empty_cells = keeps_empty_cells

    def alone(self, row: Row) -> Header:
        """The header that consists of this one row."""
        return Header(list(row.cells), row.last_line, self._count_names(row.cells))

    def with_row_above(self, header: Header, above: Row | None, own: Row) -> Header:
        """Join `header` with the row above its `own` row, unless that is a title or holds numbers."""
        if not above or above.last_line + 1 != own.first_line:
            return header
        upper = above.cells
        if any(map(_STARTS_AS_NUMBER.match, upper)) or not self._line_up(upper, header.headings):
            return header
        if self._count_names(upper) <= header.name_count:
            upper = upper[: len(header.headings)]  # what is left is a title with separators in it
        headings, fault = self._join(upper, header.headings)
        may_be_title = not fault and _count_labels(upper) < 2
        if may_be_title and self._vocabulary.matches_in(headings) == self._vocabulary.matches_in(header.headings):
            return header
        return Header(headings, header.last_line, self._count_names(headings), header.fault or fault)

    def with_rows_below(self, header: Header, rows: Sequence[Row]) -> Header:
        """Join `header` with each next row, as long as that adds to a wanted column and takes no name away."""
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
            header = Header(headings, row.last_line, self._count_names(headings), header.fault or fault)
        return header

    def _count_names(self, headings: Sequence[str]) -> int:
        return len(self._vocabulary.names_in(headings))

    def _dimension(self, match: Match) -> Dimension:
        return self._vocabulary.quantities[match.name].dimension

    def _line_up(self, upper: Sequence[str], lower: Sequence[str]) -> bool:
        """Whether it is certain which cell of one row stands over which of the other."""
        return self._keeps_empty_cells or len(upper) == len(lower)

    def _join(self, upper: Sequence[str], lower: Sequence[str]) -> tuple[list[str], str]:
        """One heading for each column, and what is doubtful about them."""
        pairs = [(top.strip(), low.strip()) for top, low in zip_longest(upper, lower, fillvalue="")]
        are_units = self._are_units(pairs)
        occurrences = Counter(low for _, low in pairs)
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
            else:
                # Where a group ends is not known, so it renames only a column whose name comes twice.
                heading = self._whole_name(group if occurrences[low] > 1 else top, low)
                if not heading:
                    heading = self._one_name(top, low, group, are_units, several_groups)
            headings.append(heading)
        return headings, self._fault(pairs, headings, are_units)

    def _one_name(self, top: str, low: str, group: str, are_units: bool, several_groups: bool) -> str:
        """The heading of a column whose two cells are not the halves of one name."""
        if self._recognise(low):
            return self._add_group_unit(low, group, is_certain=several_groups and bool(top))
        if are_units:
            return self._add_unit(top, low)
        if self._recognise(top) and not split_heading(low)[1]:
            return f"{top} {low}"
        return low

    def _are_units(self, pairs: list[tuple[str, str]]) -> bool:
        """Whether the lower cells give units to the upper ones, going by the wanted columns."""
        named = []
        for top, low in pairs:
            match = None if low in ("", top) else self._recognise(top)
            if match:
                named.append((match, low))
        if any(_STARTS_AS_NUMBER.match(low) and _bare(low) != "1" for _, low in named):
            return False
        if any(self._dimension(match) is TEXT and _bare(split_heading(low)[0]) for match, low in named):
            return False
        if named and not any(_bare(low) for _, low in named):  # only dashes or empty brackets
            return True
        return any(self._is_evident_unit(match, low) for match, low in named)

    def _is_evident_unit(self, match: Match, cell: str) -> bool:
        """Whether the cell under a wanted heading is a unit that we know, or stands in brackets as a unit does."""
        dimension = self._dimension(match)
        unit = _bare(cell)
        if dimension is TEXT or unit in _NO_UNIT:
            return False
        return bool(dimension.find(unit) or dimension_of(unit) or not split_heading(cell)[0])

    def _is_unit(self, top: str, low: str) -> bool:
        """Whether a cell in a row of units is one, and not a name or the rest of one."""
        match = self._recognise(top)
        if match:
            return _bare(low) in _NO_UNIT or self._is_evident_unit(match, low)
        return (low in _UNIT_SYMBOLS or _bare(low) in _NO_UNIT) and not self._whole_name(top, low)

    def _add_unit(self, heading: str, cell: str) -> str:
        """Put the unit in `cell` after the heading, unless that has one already."""
        match = self._recognise(heading)
        if not _bare(cell) or (match and match.unit):
            return heading
        if not match and split_heading(heading)[1]:
            return heading
        return f"{heading} ({_bare(cell)})".strip()

    def _whole_name(self, top: str, low: str) -> str:
        """The wanted heading of which the two cells are halves, or "" if there is none.

        `total` over `height (um)` is `total height (um)`, and `Tolerance (nm)` over `a` is `a Tolerance (nm)`.
        """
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
        """Give a heading the unit of its group: `a` under `Dimensions (um)` is `a (um)`.

        A word in brackets that is no known unit is taken for one only if it `is_certain` that the group is no title.
        """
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
        """A message if a wanted column has two units, or is lost because of what stands under its name. Else ""."""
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
    """How many different texts a row has. A title has one, even if it is merged over several columns."""
    return len({cell.strip() for cell in cells} - {""})
