"""How busy the workers were, on a clock that stops during long pauses."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from simjury.engine.store.table import RowStatus
from simjury.pages import charts
from simjury.pages.rendering import time_unit
from simjury.pages.snapshot import ScalarTable

PAUSE = 300.0  # seconds in which nothing ran, beyond which the gap is cut out
_BINS = 800
_MOST_LANES = 128
_MOST_MARKS = 200  # of pauses
_MOST_RULED_LANES = 32  # more are too thin for lines between them


@dataclass(frozen=True, eq=False)
class Timeline:
    """One entry for each simulation that ran. Times are seconds from the first start, with the pauses cut out."""

    start: np.ndarray
    seconds: np.ndarray
    worker: np.ndarray
    ok: np.ndarray
    cuts: np.ndarray  # when each pause was
    paused: float  # how long they were together
    capacity: float  # worker-seconds on offer; between two pauses the pool is as large as its highest slot shows

    @property
    def span(self) -> float:
        return float((self.start + self.seconds).max())

    @property
    def slots(self) -> int:
        return int(self.worker.max()) + 1

    @property
    def use(self) -> float:
        """The share of the workers' time that went into simulations."""
        return float(self.seconds.sum()) / self.capacity

    @property
    def median(self) -> float:
        return float(np.median(self.seconds))

    def occupancy(self, chosen: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """The mean number of the `chosen` simulations that were running, between each two of the times `edges`."""

        def elapsed_since(times: np.ndarray) -> np.ndarray:
            times = np.sort(times)
            before = np.searchsorted(times, edges)
            return before * edges - np.r_[0, np.cumsum(times)][before]

        start = self.start[chosen]
        return np.diff(elapsed_since(start) - elapsed_since(start + self.seconds[chosen])) / np.diff(edges)


def build_timeline(table: ScalarTable) -> Timeline | None:
    """The timeline of a table's simulations, or None until one has taken some time."""
    ran = np.flatnonzero((table["worker"] >= 0) & np.isfinite(table["started"]) & (table["seconds"] > 0))
    if not len(ran):
        return None
    rows = ran[np.argsort(table["started"][ran])]
    start = table["started"][rows] - table["started"][rows[0]]
    seconds = table["seconds"][rows]
    worker = table["worker"][rows]
    gap = np.r_[0, start[1:] - np.maximum.accumulate(start + seconds)[:-1]]
    pause = np.where(gap > PAUSE, gap, 0)
    start = start - np.cumsum(pause)
    firsts = np.r_[0, np.flatnonzero(pause)]
    lengths = np.maximum.reduceat(start + seconds, firsts) - start[firsts]
    capacity = float(lengths @ (np.maximum.reduceat(worker, firsts) + 1))
    return Timeline(
        start, seconds, worker, table["status"][rows] == RowStatus.OK, start[firsts[1:]], float(pause.sum()), capacity
    )


def draw_timeline(timeline: Timeline) -> charts.Chart:
    """Draw the timeline. Time is binned, and a large pool's workers share lanes, so the chart's size is bounded."""
    unit, length = time_unit(timeline.span)
    edges = np.linspace(0, timeline.span, _BINS + 1)
    slots_per_lane = math.ceil(timeline.slots / _MOST_LANES)
    lane = timeline.worker // slots_per_lane
    sizes = np.bincount(np.arange(timeline.slots) // slots_per_lane)

    def by_lane(chosen: np.ndarray) -> np.ndarray:
        return np.array([timeline.occupancy(chosen & (lane == number), edges) for number in range(len(sizes))])

    def ink_of(busy: np.ndarray, colour: str) -> np.ndarray:
        return (busy / sizes[:, None])[..., None] * (1 - np.array(to_rgb(colour)))

    good = by_lane(timeline.ok)
    bad = by_lane(~timeline.ok)
    ink = ink_of(good, charts.BLUE) + ink_of(bad, charts.RED)  # what is taken from white

    def draw(figure: Figure) -> None:
        total, lanes = figure.subplots(2, 1, sharex=True)
        times = edges / length
        below = good.sum(axis=0)
        style = {"fill": True, "linewidth": 0}
        total.stairs(below, times, color=charts.BLUE, label="succeeded", **style)
        if not timeline.ok.all():
            above = below + bad.sum(axis=0)
            total.stairs(above, times, baseline=below, color=charts.RED, label="failed or timed out", **style)
        extent = (0, times[-1], -0.5, len(sizes) * slots_per_lane - 0.5)
        lanes.imshow(np.clip(1 - ink, 0, 1), aspect="auto", origin="lower", extent=extent, interpolation="nearest")
        cuts = charts.thin(timeline.cuts, _MOST_MARKS) / length
        if len(cuts):
            for axes in (total, lanes):
                marks = {"colors": charts.ORANGE, "linestyles": "--", "transform": axes.get_xaxis_transform()}
                axes.vlines(cuts, 0, 1, label="pause, cut out", **marks)
        if timeline.slots <= _MOST_RULED_LANES:
            lanes.hlines(np.arange(timeline.slots - 1) + 0.5, 0, times[-1], colors="white", linewidth=1)
        total.set(ylabel="busy workers", ylim=(0, 1.05 * timeline.slots))
        lanes.set(ylabel="worker", xlabel=f"time{' without the pauses' if len(cuts) else ''} ({unit})")
        lanes.grid(False)
        for axes in (total, lanes):
            axes.locator_params("y", integer=True, min_n_ticks=1, nbins=5)
        charts.add_legend(figure)

    return charts.chart("When each worker was simulating", (9.5, 3.8), draw)
