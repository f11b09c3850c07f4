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
    """The commonest comes first."""
    groups = defaultdict(list)
    for row in table.having(*_FAILED).tolist():
        groups[_NUMBER.sub("0", table["failure"][row])].append(row)
    return [
        Cause(rows, table["failure"][rows[0]], {name: table[name][rows[0]] for name in inputs}, table["log"][rows[0]])
        for rows in sorted(groups.values(), key=len, reverse=True)
    ]


def telling_inputs(table: ScalarTable, inputs: Mapping[str, Input]) -> list[str]:
    """The inputs, by how far failures and successes differ along each: the Kolmogorov-Smirnov distance."""
    groups = table.having(RowStatus.OK), table.having(*_FAILED)

    def distance(name: str) -> float:
        values = np.sort(table[name])
        good, bad = (np.searchsorted(np.sort(table[name][rows]), values) / max(1, len(rows)) for rows in groups)
        return float(np.abs(good - bad).max())

    return sorted(inputs, key=distance, reverse=True)


def draw_failures(table: ScalarTable, inputs: Mapping[str, Input]) -> charts.Chart:
    """On the two most telling inputs. A single input is drawn against the row."""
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
