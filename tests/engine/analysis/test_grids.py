import numpy as np
import pytest

from simjury.engine.analysis.grids import Grids
from simjury.engine.errors import SimjuryError
from simjury.engine.space.design import grid


def test_the_papers_levels_have_its_sizes_and_lie_in_the_finest():
    grids = Grids((5, 8, 2, 2), 3)
    assert [len(grids.rows(level)) for level in range(3)] == [486, 4675, 56133]
    for level in range(3):
        np.testing.assert_array_equal(grids.points()[grids.rows(level)], grid(grids.intervals(level)))


def test_the_worst_error_rises_to_the_true_peak():
    grids = Grids.of(1, 2, levels=7)
    x = grids.points()
    found = grids.worst(np.exp(-30 * np.sum((x - [0.3, 0.6]) ** 2, axis=1)))
    errors = [worst.error for worst in found]
    assert errors == sorted(errors) and errors[0] < 0.01 and errors[-1] > 0.99
    assert x[found[-1].row] == pytest.approx([0.3, 0.6], abs=1 / 128)


def test_points_without_an_error_are_counted_and_left_out():
    coarse, fine = Grids((1,), 2).worst(np.array([np.nan, 0.2, np.nan]))
    assert (coarse.left_out, coarse.row, fine.left_out, fine.error) == (2, None, 2, 0.2) and np.isnan(coarse.error)


@pytest.mark.parametrize(
    ("intervals", "inputs", "levels", "message"),
    [
        (0, 2, 1, "at least one interval"),
        ([1, 2], 3, 1, "each of the 3 inputs"),
        (1.5, 2, 1, "whole number"),
        (1, 2, 0, "`levels=`"),
        (1, 32, 1, "more than 1,000,000 points"),
        (10**30, 2, 20, "more than 1,000,000 points"),
    ],
)
def test_an_impossible_grid_is_refused_before_it_is_built(intervals, inputs, levels, message):
    with pytest.raises(SimjuryError, match=message):
        Grids.of(intervals, inputs, levels)
