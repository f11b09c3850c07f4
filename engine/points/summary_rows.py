"""Find a row that sums up other rows, such as their means, so that it is not taken for one of them.

A row is known by a plain label, or by its values. For those, each column in which the row equals a statistic of the
rows above, as far as its digits go, has some chance of doing so by accident. The product of the chances must be tiny,
or merely small if the row's label is missing or hints at a summary. The centre of a regular design is the mean of the
other points by intent, so a regular design is no evidence unless the label is suspect.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

_WORDS = (
    r"means?|averages?|avg|medians?|totals?|sums?|mittelwerte?|durchschnitt|summe|gesamt|moyenne|somme|promedio|"
    r"st(?:andar)?d?[ ._]*dev(?:iation)?|standardabweichung|standard error|[ée]cart[ -]type|平均值?|合计"
)
_HINTS = r"ave?|mittel|mw|m[eé]dia|suma|overall|summary|all|s\.?d|std|sem?|min(?:imum)?|max(?:imum)?|[øσ∑]|x̄"
_PLAIN_LABEL = re.compile(
    rf"(?i)(?:(?:arithmetic|batch|grand|overall|sample)[ _]|sub)?(?:{_WORDS})(?:[ _]values?)?(?: ?\(n ?= ?\d+\))?[.:]?"
)
_SUSPECT_LABEL = re.compile(rf"(?i)(?<![^\W_])(?:{_WORDS}|{_HINTS})(?![^\W_]|[ _#-]\d+$)")  # but not `Sum1` or `Sum 1`
_CENTRE_LABEL = re.compile(r"(?i)cent|mid|nom|base|ref")

_CHANCE_IF_SUSPECT = 0.2
_CHANCE_AT_AN_END = 1e-5
_CHANCE_AMONG_ROWS = 1e-8
_MISMATCH_FACTOR = 1000  # on the chance, for each column that does not fit, as when a cell was corrected later
_MISMATCH_SHARE = 0.25  # of the columns, at most
_SYMMETRY = 0.02  # of a column's range
_ROWS_AT_START = 24  # that are tested without a label, as the end of a first batch
_ROWS_AT_END = 4
_MOST_LABELS = 2000  # rows; in a longer table only those at the ends are looked at
_MOST_SUSPECTS = 50
_MOST_SORTED = 20_000  # rows; of more, only the mean and the total are taken
_MOST_COLUMNS = 12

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
class Labels:
    """The cells of a table that are not numbers to be read. `first` is its first column, if that is one of them."""

    first: Sequence[object] | np.ndarray | None
    others: Sequence[Sequence[object] | np.ndarray]


@dataclass(frozen=True)
class SummaryRow:
    row: int
    fault: str  # for an error, after the row's name


def find_summary_row(columns: Sequence[np.ndarray], labels: Labels, breaks: Sequence[int] = ()) -> SummaryRow | None:
    """A row that sums up others, if there is one.

    `columns` are the numbers as they were typed, with NaN for an empty cell. `breaks` are the rows that follow an
    empty line, and so may begin a batch.
    """
    count = len(columns[0]) if columns else len(labels.first if labels.first is not None else ())
    if count < 2:
        return None
    ends = sorted({0, *range(max(count - _ROWS_AT_END, 0), count)})
    labelled = range(count) if count <= _MOST_LABELS else ends
    for row in labelled:
        if label := _plain_label(labels, row, count):
            return SummaryRow(row, f"'{label}' sums up other rows; remove the row, or rename it")
    if not columns:
        return None
    suspects = _suspects(labels, labelled, count)
    chances = dict.fromkeys(range(3, min(count, _ROWS_AT_START)), _CHANCE_AMONG_ROWS)
    chances |= dict.fromkeys({0, count - 1}, _CHANCE_AT_AN_END)
    chances |= dict.fromkeys(ends[1:-1], _CHANCE_AT_AN_END / _ROWS_AT_END)
    chances |= dict.fromkeys(suspects, _CHANCE_IF_SUSPECT)
    for row in sorted(chances):
        for rows in _blocks(row, count, [*breaks, *(suspect + 1 for suspect in suspects)]):
            with np.errstate(all="ignore"):
                statistic = _statistic_in(row, rows, columns[:_MOST_COLUMNS], row in suspects, chances[row])
            if statistic:
                return SummaryRow(
                    row,
                    f"its values are the {statistic} of rows {rows.start + 1} to {rows.stop}; remove it, or if it is "
                    "a row like those, move it in among them",
                )
    return None


def _words(cell: object) -> str:
    return cell.strip() if isinstance(cell, str) else ""


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell)) or str(cell).strip() in ("", "-")


def _plain_label(labels: Labels, row: int, count: int) -> str:
    """Not if it is a category that the next or last row shares, or a case such as the second of `min, mean, max`."""
    if labels.first is None or row < min(2, count - 1):
        return ""
    label = _words(labels.first[row])
    if not _PLAIN_LABEL.fullmatch(label):
        return ""
    beside = [_words(labels.first[other]) for other in (row - 1, row + 1) if other < count]
    return "" if label in beside else label


def _suspects(labels: Labels, rows: Sequence[int], count: int) -> list[int]:
    """Those of `rows` whose label hints at a summary, is missing, or is the only one without a running number."""
    suspects = set()
    for column in [*labels.others, *([] if labels.first is None else [labels.first])]:
        cells = {row: _words(column[row]) for row in rows}
        hints = {cell for cell in set(cells.values()) if _SUSPECT_LABEL.search(cell)}
        hinting = [row for row, cell in cells.items() if cell in hints]
        if 2 * len(hinting) <= len(cells) or count <= _ROWS_AT_END:  # else the word is part of every name
            suspects.update(hinting)
    if labels.first is not None:
        blank = [row for row in rows if _is_blank(labels.first[row])]
        names = [str(labels.first[row]) for row in rows if not _is_blank(labels.first[row])]
        if len(set(names)) == len(names) >= max(2, len(blank)):
            suspects.update(blank)
        # Two rows always look like a design, so here an odd label has to count.
        numbered = [any(map(str.isdigit, name)) for name in names]
        if count == 3 and numbered == [True, True, False] and not _CENTRE_LABEL.search(names[-1]):
            suspects.add(2)
    return sorted(suspects)[-_MOST_SUSPECTS:]


def _blocks(row: int, count: int, breaks: Sequence[int]) -> Iterator[slice]:
    """The runs of rows that `row` may sum up: all those above it, or its own batch. The first row sums up the rest."""
    if row == 0:
        yield slice(1, count)
        return
    yield slice(0, row)
    if start := max((start for start in breaks if start < row), default=0):
        yield slice(start, row)


def _statistic_in(row: int, rows: slice, columns: Sequence[np.ndarray], is_suspect: bool, most_chance: float) -> str:
    """The name of the statistic of `rows` that `row` holds, if the chance of an accident is at most `most_chance`."""
    size = rows.stop - rows.start
    filled = [column for column in columns if not math.isnan(column[row])]
    if size < (2 if is_suspect else 3) or not filled or (size > _MOST_SORTED and rows.stop < len(filled[0]) - 1):
        return ""
    values = np.array([column[row] for column in filled])
    block = np.array([column[rows] for column in filled]).T
    is_whole = ~np.isnan(block.sum(axis=0))
    if not is_whole.all():
        values = values[is_whole]
        block = block[:, is_whole]
    digits = np.array([_last_digit(value) for value in values.tolist()])
    span = np.ptp(block, axis=0)
    is_constant = (span == 0) & (values == block[0])  # which any statistic may leave as it is
    statistics = {**(_USUAL if size <= _MOST_SORTED else _QUICK), **(_EXTREMES if is_suspect else {})}
    for name, statistic in statistics.items():
        # A whole digit allows for digits that are cut off, and for rows that were rounded after the sum was taken.
        fits = is_constant | (np.abs(values - statistic(block)) < digits)
        mismatches = int((~fits).sum())
        if mismatches > _MISMATCH_SHARE * (~is_constant).sum():
            continue
        telling = fits & (span > 0)
        chance = _chance(values[telling], digits[telling], block[:, telling]) * _MISMATCH_FACTOR**mismatches
        if chance <= most_chance and (is_suspect or not _is_by_design(values, block)):
            return name
    return ""


def _last_digit(value: float) -> float:
    """The size of a number's last digit: 0.01 for 2.18, and 10 for 640 or 600. Round-off is not counted."""
    exponent = Decimal(f"{value:.10g}").normalize().as_tuple().exponent
    if not value or not isinstance(exponent, int):
        return 1e-10
    if exponent > 0:
        exponent = min(exponent, math.floor(math.log10(abs(value))) - 1)
    return 10.0**exponent


def _chance(values: np.ndarray, digits: np.ndarray, block: np.ndarray) -> float:
    """That one more row like those of `block` would come within `digits` of given `values` in every column."""
    if not values.size:
        return 1.0
    near = digits / block.std(axis=0, ddof=1)
    repeats = (block == values).sum(axis=0)
    is_level = np.where(repeats > 1, repeats / len(block), 0)  # a value that recurs is likely to come again
    return float(np.minimum(np.maximum(near, is_level), 1).prod())


def _is_by_design(values: np.ndarray, block: np.ndarray) -> bool:
    """Whether the row repeats another, or the other rows are a regular design such as a factorial or an even sweep."""
    if (block == values).all(axis=1).any():
        return True
    ordered = np.sort(block[:, np.ptp(block, axis=0) > 0], axis=0)
    is_symmetric = np.ptp(ordered + ordered[::-1], axis=0) <= _SYMMETRY * np.ptp(ordered, axis=0)
    levels = 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
    has_few_levels = levels <= math.ceil(math.sqrt(len(block)))
    # The results of a design need not be regular, though their mean may be the centre's.
    return bool((is_symmetric | has_few_levels).all() or (len(block) > 3 and is_symmetric.mean() >= 0.5))
