import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pmean

from simjury.engine.analysis.importance import Neighbours
from simjury.engine.analysis.power_mean import power_mean, search_exponent, transfer_error, weight, weight_importance
from simjury.engine.space.design import grid

EXPONENT = st.sampled_from([-3.0, -1.0, 0.0, 0.5, 1.0, 2.0])


def sample(seed, rows):
    rng = np.random.default_rng(seed)
    return rng.uniform(0.1, 0.9, rows), rng.uniform(0.5, 5, (rows, 2))


@given(st.integers(0, 999), EXPONENT, st.sampled_from([1, -1e-150]))
def test_it_is_scipys_weighted_mean_at_any_scale_and_weight_inverts_it(seed, exponent, scale):
    alpha, pair = sample(seed, 6)
    y = power_mean(alpha, scale * pair, exponent)
    assert y / scale == pytest.approx(pmean(pair, exponent, weights=np.c_[1 - alpha, alpha], axis=1))
    assert weight(y, scale * pair, exponent) == pytest.approx(alpha)


@given(st.integers(0, 999), EXPONENT, st.sets(st.integers(0, 2), min_size=1))
def test_importance_is_the_maximum_over_all_swaps_of_alpha(seed, exponent, varied):
    x, kept = grid([2, 1, 1]), [column for column in range(3) if column not in varied]
    alpha, pair = sample(seed, len(x))
    y = power_mean(alpha, pair, exponent)
    i, j = np.nonzero((x[:, None, kept] == x[:, kept]).all(axis=2))
    literal = np.abs(pmean(pair[i], exponent, weights=np.c_[1 - alpha[j], alpha[j]], axis=1) / y[i] - 1).max()
    assert weight_importance(Neighbours(x, varied), y, pair, exponent) == pytest.approx(literal)


@pytest.mark.parametrize("exponent", [-2.5, 0.0, 1.0])
def test_the_search_finds_the_exponent_despite_a_failed_corner_and_one_whose_pair_are_equal(exponent):
    pair = sample(0, 8)[1]
    pair[3] = 2.0
    y = power_mean(0.4, pair, exponent)
    y[5] = np.nan
    search = search_exponent(grid([1, 1, 1]), y, pair)
    assert search.exponents[search.best] == exponent and search.together[search.best] < 1e-12


def test_an_alpha_that_leaves_no_mean_is_infinitely_wrong():
    assert transfer_error(3.0, np.ones(1), np.array([[1.0, 2.0]]), -1.0).tolist() == [np.inf]
