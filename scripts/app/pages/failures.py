"""Why simulations failed, and where."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from simjury.engine.space.variables import Input
from simjury.engine.store.table import RowStatus
from simjury.pages import charts
from simjury.pages.snapshot import ScalarTable

_NUMBER = re.compile(r"[-+]?\d+\.?\d*(?:[eE][-+]?\d+)?")
_MOST_DOTS = 2000
_FAILED = RowStatus.FAILED, RowStatus.TIMEOUT


@dataclass(frozen=True)
class Cause:
    """Rows whose messages differ only in their numbers. The message, point and log are the first one's."""

    rows: list[int]
    message: str
    point: dict[str, float]
    log: str


def group_causes(table: ScalarTable, inputs: Mapping[str, Input]) -> list[Cause]:
    """The causes of a table's failures, with the commonest first."""
    groups = defaultdict(list)
    for row in table.having(*_FAILED).tolist():
        groups[_NUMBER.sub("0", table["failure"][row])].append(row)
    causes = []
    for rows in sorted(groups.values(), key=len, reverse=True):
        first = rows[0]
        point = {name: table[name][first] for name in inputs}
        causes.append(Cause(rows, table["failure"][first], point, table["log"][first]))
    return causes


def telling_inputs(table: ScalarTable, inputs: Mapping[str, Input]) -> list[str]:
    """The inputs, by how far failures and successes differ along each: the Kolmogorov-Smirnov distance."""
    succeeded = table.having(RowStatus.OK)
    failed = table.having(*_FAILED)

    def cumulative_share(name: str, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(table[name][rows]), np.sort(table[name])) / max(1, len(rows))

    def distance(name: str) -> float:
        return float(np.abs(cumulative_share(name, succeeded) - cumulative_share(name, failed)).max())

    return sorted(inputs, key=distance, reverse=True)


def draw_failures(table: ScalarTable, inputs: Mapping[str, Input]) -> charts.Chart:
    """Draw the failures over the two most telling inputs. A single input is drawn against the row."""
    names = telling_inputs(table, inputs)[:2]
    styles = {
        RowStatus.OK: {"marker": "o", "ms": 3.5, "mew": 0, "color": charts.GREY, "label": "succeeded"},
        RowStatus.FAILED: {"marker": "x", "ms": 4.5, "color": charts.RED, "label": "failed"},
        RowStatus.TIMEOUT: {"marker": "+", "ms": 6, "color": charts.PURPLE, "label": "timed out"},
    }

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        for status, style in styles.items():
            rows = charts.thin(table.having(status), _MOST_DOTS)
            charts.dots(axes, table[names[0]][rows], table[names[1]][rows] if names[1:] else rows, **style)
        axes.set_ylabel("row")
        for axis, name in zip((axes.xaxis, axes.yaxis), names, strict=False):
            axis.set_label_text(charts.label(name, inputs[name].unit))
            if inputs[name].scale == "log":
                charts.make_logarithmic(axis)
        charts.add_legend(figure)

    return charts.chart(f"Where simulations failed, along {' and '.join(names)}", (5.5, 3.8), draw)
