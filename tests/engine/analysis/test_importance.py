from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury.engine.analysis.importance import Neighbours, feature_importance
from simjury.engine.space.design import grid


def test_a_power_law_has_the_ratio_of_its_ends():
    x = 1 + grid([3, 1, 2])
    y = x[:, 0] ** 2 / x[:, 1]
    found = [feature_importance(Neighbours(x, varied), y) for varied in ([0], [1], [2], [0, 1])]
    assert found == pytest.approx([3, 1, 0, 7])


@given(st.integers(0, 999), st.sets(st.integers(0, 2), min_size=1), st.sampled_from([0.01, 0.5]))
def test_it_is_the_maximum_over_all_pairs_on_a_shuffled_grid_with_holes(seed, varied, floor):
    rng = np.random.default_rng(seed)
    x = rng.permutation(grid([2, 1, 3]))[:21]
    y = np.where(rng.random(21) < 0.15, np.nan, rng.normal(size=21))
    kept = [column for column in range(3) if column not in varied]
    pairs = [(i, j) for i, j in product(range(21), repeat=2) if (x[i, kept] == x[j, kept]).all()]
    literal = np.nanmax([abs(y[i] - y[j]) / max(abs(y[j]), floor) for i, j in pairs])
    assert feature_importance(Neighbours(x, varied), y, floor) == pytest.approx(literal)


def test_round_off_joins_levels_but_small_values_stay_apart():
    y = np.array([1.0, 2.0])
    assert feature_importance(Neighbours(np.array([[0, 0.3], [1, 0.1 + 0.2]]), [0]), y) == 1
    assert np.isnan(feature_importance(Neighbours(np.array([[0, 1e-9], [1, 2e-9], [1, 1e3]]), [0]), np.r_[y, 3]))


def test_scattered_points_give_no_answer_rather_than_zero():
    x = np.random.default_rng(0).random((50, 2))
    assert np.isnan(feature_importance(Neighbours(x, [0]), 1 + x[:, 0]))
