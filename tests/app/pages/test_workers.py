import numpy as np
import pytest

from simjury.pages.snapshot import ScalarTable
from simjury.pages.workers import build_timeline


def timeline_of(*runs):
    started, seconds, worker = np.array(runs).T
    status = np.full(len(runs), "ok", object)
    return build_timeline(
        ScalarTable({"started": 1.7e9 + started, "seconds": seconds, "worker": worker.astype(int), "status": status})
    )


def test_a_long_pause_is_cut_out_and_a_short_gap_is_idle_time():
    timeline = timeline_of((90_040, 10, 0), (0, 10, 0), (0, 10, 1), (30, 10, 0), (np.nan, np.nan, -1))
    assert (timeline.span, timeline.paused, timeline.cuts.tolist()) == (50, 90_000, [40])
    assert timeline.use == pytest.approx(40 / (2 * 40 + 1 * 10))  # it was resumed with one worker


def test_there_is_no_pause_while_one_long_simulation_runs():
    timeline = timeline_of((0, 5000, 0), (1, 1, 1), (4000, 1, 1))
    assert (timeline.span, timeline.paused) == (5000, 0)


def test_occupancy_counts_the_part_of_each_simulation_within_a_bin():
    timeline = timeline_of((0, 25, 0), (5, 1, 1), (12, 8, 1))
    np.testing.assert_allclose(timeline.occupancy(timeline.ok, np.array([0, 10, 20, 30, 40])), [1.1, 1.8, 0.5, 0])
