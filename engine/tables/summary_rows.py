"""Find a row that sums up other rows, such as their means, so that it is not taken for one of them.

A row is known by a plain label, or by its values. For those, each column in which the row equals a statistic of the
rows above, as far as its digits go, has some chance of doing so by accident. The product of the chances must be tiny,
or merely small if the row's label is missing or hints at a summary. The centre of a regular design is the mean of the
other points by intent, so a regular design is no evidence unless the label is suspect. A row that repeats another is
never a summary by its values.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

_WORDS = (
    r"means?|averages?|avg|medians?|totals?|sums?|mittelwerte?|durchschnitt|summe|gesamt|moyenne|somme|promedio|"
    r"st(?:andar)?d?[ ._]*dev(?:iation)?|standardabweichung|standard error|[ée]cart[ -]type|平均值?|合计"
)
_HINTS = r"ave?|mittel|mw|m[eé]dia|suma|overall|summary|all|s\.?d|std|sem?|min(?:imum)?|max(?:imum)?|[øσ∑]|x̄"
_PLAIN_LABEL = re.compile(
    rf"(?i)(?:(?:arithmetic|batch|grand|overall|sample)[ _]|sub)?(?:{_WORDS})(?:[ _]values?)?(?: ?\(n ?= ?\d+\))?[.:]?"
)
_SUSPECT_LABEL = re.compile(rf"(?i)(?<![^\W_])(?:{_WORDS}|{_HINTS})(?![^\W_]|[ _#-]\d+$)")  # but not `Sum1` or `Sum 1`
_NO_LABEL = ("", "-", "nan", "None", "<NA>")
_IN_A_SERIES = re.compile(r"\d|\b[A-Za-z]$")
_CENTRE_LABEL = re.compile(r"(?i)cent|mid|nom|base|ref")

_MISMATCH_FACTOR = 1000  # on the chance, for each column that does not fit, as when a cell was corrected later
_MISMATCH_SHARE = 0.25  # of the columns, at most
_SYMMETRY = 0.02  # of a column's range
_ROWS_AT_START = 24  # that are tested without a label, as the end of a first batch
_ROWS_AT_END = 4  # that are tested without a label, as a block of statistics under the table
_LONG_TABLE = 2000  # rows, beyond which only those at the ends are looked at
_MOST_SUSPECTS = 50  # rows that are tested for their labels, to bound the time
_MOST_COLUMNS = 12  # that are compared, likewise
_FINEST_DIGIT = 1e-10  # taken as the last digit of zero

Statistic = Callable[[np.ndarray], np.ndarray]  # of each column of (rows, columns)
_QUICK: Mapping[str, Statistic] = {
    "means": lambda block: block.mean(axis=0),
    "totals": lambda block: block.sum(axis=0),
}
_USUAL: Mapping[str, Statistic] = {
    **_QUICK,
    "medians": lambda block: np.median(block, axis=0),
    "standard deviations": lambda block: block.std(axis=0, ddof=1),
    "standard deviations (of a population)": lambda block: block.std(axis=0),
    "standard errors": lambda block: block.std(axis=0, ddof=1) / math.sqrt(len(block)),
}
_EXTREMES: Mapping[str, Statistic] = {
    "least values": lambda block: block.min(axis=0),
    "greatest values": lambda block: block.max(axis=0),
}


@dataclass(frozen=True)
class _Test:
    """The statistics that a row is compared with, and the greatest chance of an accident at which a match counts."""

    statistics: Mapping[str, Statistic]
    most_chance: float


# The less that a row's label and place suggest a summary, the stronger the evidence of its values must be.
_SUSPECT = _Test({**_USUAL, **_EXTREMES}, 0.05)
_ODDLY_NAMED = _Test(_USUAL, 0.01)
_LAST = _Test(_USUAL, 1e-3)
_LAST_OF_MANY = _Test(_QUICK, 1e-6)
_NEAR_AN_END = _Test(_USUAL, 1e-6)
_AMONG_ROWS = _Test(_QUICK, 1e-8)


@dataclass(frozen=True)
class Labels:
    """The columns that may hold a label. `names` is the one that names the rows, if there is one."""

    names: np.ndarray | None
    others: Sequence[np.ndarray]

    @classmethod
    def of(cls, table: pd.DataFrame, numeric: Collection[int]) -> "Labels":
        """Take the labels from the columns of `table` that are not at the positions `numeric`.

        Rows are named by an index of text, or else by a column that stands before the numbers, or else by one in
        which the first rows differ.
        """
        leading = range(min(numeric, default=0))
        columns = {
            position: np.asarray(table.iloc[:, position].array)
            for position, dtype in enumerate(table.dtypes)
            if position in leading or (dtype.kind == "O" and position not in numeric)
        }
        if table.index.dtype.kind == "O":
            return cls(table.index.to_numpy(), list(columns.values()))
        for position, cells in columns.items():
            top = [str(cell).strip() for cell in cells[: min(len(cells) - 1, _ROWS_AT_START)]]
            filled = set(top).difference(_NO_LABEL)
            if filled and (position in leading or len(filled) == len(top)):
                return cls(cells, [other for other in columns.values() if other is not cells])
        return cls(None, list(columns.values()))


@dataclass(frozen=True)
class SummaryRow:
    """A row that sums up others, and the evidence for that."""

    row: int
    fault: str  # for an error, after the row's name


def find_summary_row(columns: Sequence[np.ndarray], labels: Labels, breaks: Sequence[int] = ()) -> SummaryRow | None:
    """A row that sums up others, if there is one.

    `columns` are the numbers as they were typed, with NaN for an empty cell. `breaks` are the rows that follow an
    empty line, and so may begin a batch.
    """
    count = len(columns[0]) if columns else 0
    if count < 2:
        return None
    labelled = range(count) if count <= _LONG_TABLE else _ends(count)
    for row in labelled:
        label = _plain_label(labels, row, count)
        if label:
            return SummaryRow(row, f"'{label}' sums up other rows; remove the row, or rename it")
    suspects = _suspects(labels, labelled, count)
    starts = [*breaks, *(suspect + 1 for suspect in suspects)]
    tests = _rows_to_test(count)
    if _is_last_oddly_named(labels, labelled):
        tests[count - 1] = _SUSPECT if count == 3 else _ODDLY_NAMED  # two rows always look like a regular design
    tests |= dict.fromkeys(suspects, _SUSPECT)
    for row, test in sorted(tests.items()):
        for rows in _blocks(row, count, starts):
            with np.errstate(all="ignore"):
                statistic = _statistic_in(row, rows, columns[:_MOST_COLUMNS], test)
            if statistic:
                return SummaryRow(
                    row,
                    f"its values are the {statistic} of rows {rows.start + 1} to {rows.stop}; remove it, or if it is "
                    "a row like those, make it the second row",
                )
    return None


def _rows_to_test(count: int) -> dict[int, _Test]:
    """The rows that are tested whatever their labels, and the test for each."""
    if count > _LONG_TABLE:
        return {count - 1: _LAST_OF_MANY}
    tests = dict.fromkeys(range(3, min(count, _ROWS_AT_START)), _AMONG_ROWS)
    tests |= dict.fromkeys(_ends(count), _NEAR_AN_END)
    tests[count - 1] = _LAST
    return tests


def _ends(count: int) -> list[int]:
    """The first row and the last few."""
    return sorted({0, *range(max(count - _ROWS_AT_END, 0), count)})


def _words(cell: object) -> str:
    return cell.strip() if isinstance(cell, str) else ""


def _plain_label(labels: Labels, row: int, count: int) -> str:
    """The row's label if that is plainly a summary's, such as `Mean`, and else "".

    It is not if a row beside it has the same label, or if it is the second of cases like `min, mean, max`.
    """
    if labels.names is None or row < min(2, count - 1):
        return ""
    label = _words(labels.names[row])
    if not _PLAIN_LABEL.fullmatch(label):
        return ""
    beside = [_words(labels.names[other]) for other in (row - 1, row + 1) if other < count]
    return "" if label in beside else label


def _suspects(labels: Labels, rows: Sequence[int], count: int) -> list[int]:
    """Those of `rows` whose label hints at a summary, or is missing though the other rows have names of their own."""
    suspects: set[int] = set()
    for column in labels.others:
        suspects.update(_hinting_rows(column, rows, count))
    if labels.names is not None:
        suspects.update(_hinting_rows(labels.names, rows, count))
        suspects.update(_unnamed_rows(labels.names, rows))
    return sorted(suspects)[-_MOST_SUSPECTS:]


def _hinting_rows(column: np.ndarray, rows: Sequence[int], count: int) -> list[int]:
    """Those of `rows` whose cell in `column` has a word such as `mean` or `sd`, unless most of them have one."""
    cells = {row: _words(column[row]) for row in rows}
    # Numbered names have few forms once their numbers are alike, so this rules out most columns quickly.
    forms = set(re.sub(r"\d+", "0", "\n".join(cells.values())).split("\n"))
    if not any(map(_SUSPECT_LABEL.search, forms)):
        return []
    hinting = [row for row, cell in cells.items() if _SUSPECT_LABEL.search(cell)]
    is_part_of_every_name = 2 * len(hinting) > len(cells) and count > _ROWS_AT_END
    return [] if is_part_of_every_name else hinting


def _unnamed_rows(column: np.ndarray, rows: Sequence[int]) -> list[int]:
    """Those of `rows` that have no name in `column`, if at least as many have a name and no two have the same."""
    by_row = {row: str(column[row]).strip() for row in rows}
    unnamed = [row for row, name in by_row.items() if name in _NO_LABEL]
    names = [name for name in by_row.values() if name not in _NO_LABEL]
    are_distinct = len(set(names)) == len(names)
    return unnamed if are_distinct and len(names) >= max(2, len(unnamed)) else []


def _is_last_oddly_named(labels: Labels, rows: Sequence[int]) -> bool:
    """Whether the last of `rows` breaks a series of names such as s1, s2, s3 or A, B, C, and is no centre point."""
    if labels.names is None:
        return False
    names = [str(labels.names[row]).strip() for row in rows]
    in_series = (_IN_A_SERIES.search(name) for name in names[:-1])
    return not _IN_A_SERIES.search(names[-1]) and not _CENTRE_LABEL.search(names[-1]) and all(in_series)


def _blocks(row: int, count: int, breaks: Sequence[int]) -> Iterator[slice]:
    """The runs of rows that `row` may sum up: all those above it, or its own batch. The first row sums up the rest."""
    if row == 0:
        yield slice(1, count)
        return
    yield slice(0, row)
    start = max((start for start in breaks if start < row), default=0)
    if start:
        yield slice(start, row)


def _statistic_in(row: int, rows: slice, columns: Sequence[np.ndarray], test: _Test) -> str:
    """The name of the statistic of `rows` that `row` holds, or "" if it holds none beyond reasonable doubt."""
    is_suspect = test is _SUSPECT
    fewest_rows = 2 if is_suspect else 3
    complete = [column for column in columns if not math.isnan(column[row] + column[rows].sum())]
    if rows.stop - rows.start < fewest_rows or not complete:
        return ""
    values = np.array([column[row] for column in complete])
    block = np.array([column[rows] for column in complete]).T
    digits = np.array([_last_digit(value) for value in values.tolist()])
    varies = (block != block[0]).any(axis=0)
    is_constant = ~varies & (values == block[0])  # which a row of any statistic may leave as it is
    for name, statistic in test.statistics.items():
        gaps = np.abs(values - statistic(block))
        # A whole digit allows for digits that are cut off, and for rows that were rounded after the sum was taken.
        fits = is_constant | (gaps < digits)
        mismatches = np.count_nonzero(~fits)
        if mismatches > _MISMATCH_SHARE * np.count_nonzero(~is_constant):
            continue
        telling = fits & varies
        chance = _chance(values[telling], np.maximum(gaps, digits / 2)[telling], block[:, telling])
        is_unlikely = chance * _MISMATCH_FACTOR**mismatches <= test.most_chance
        is_repeat = (block == values).all(axis=1).any()
        if is_unlikely and not is_repeat and (is_suspect or not _is_regular(block)):
            return name
    return ""


def _last_digit(value: float) -> float:
    """The size of a number's last digit: 0.01 for 2.18, and 10 for 640 or 600. Round-off is not counted."""
    exponent = Decimal(f"{value:.10g}").normalize().as_tuple().exponent
    if not value or not isinstance(exponent, int):
        return _FINEST_DIGIT
    if exponent > 0:
        exponent = min(exponent, math.floor(math.log10(abs(value))) - 1)
    return 10.0**exponent


def _chance(values: np.ndarray, gaps: np.ndarray, block: np.ndarray) -> float:
    """The chance that one more row like those of `block` would come within `gaps` of `values` in every column."""
    if not values.size:
        return 1.0
    near = gaps / np.maximum(block.std(axis=0, ddof=1), np.abs(values - block.mean(axis=0)))
    repeats = (block == values).sum(axis=0)
    again = np.where(repeats > 1, repeats / len(block), 0)  # a value that recurs is likely to come once more
    return float(np.clip(near, again, 1).prod())


def _is_regular(block: np.ndarray) -> bool:
    """Whether the rows are a regular design, such as a factorial or an even sweep."""
    ordered = np.sort(block[:, np.ptp(block, axis=0) > 0], axis=0)
    is_symmetric = np.ptp(ordered + ordered[::-1], axis=0) <= _SYMMETRY * np.ptp(ordered, axis=0)
    levels = 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
    has_few_levels = levels <= math.ceil(math.sqrt(len(block)))
    if (is_symmetric | has_few_levels).all():
        return True
    # The results of a design need not be regular, though their mean may be the centre's. So half the columns will do.
    return bool(len(block) > 3 and is_symmetric.mean() >= 0.5)
