import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury.engine.analysis.siblings import find_siblings, non_unique_ratio, spread_sample
from simjury.engine.space.design import grid

FINE = grid([400, 400])


def product(x):
    return np.prod(1 + x, axis=1, keepdims=True)


def product_and_quotient(x):
    return np.column_stack([product(x), (1 + x[:, 0]) / (1 + x[:, 1])])


def folded(x):
    a, b = x.T
    return np.column_stack([np.sin(7 * a + 2 * b), 2 + np.cos(5 * b) * a, 3 + a * b + 0.2 * np.sin(9 * b)])


def holed(x):
    return np.where((x.sum(axis=1) > 1.3)[:, None], np.nan, product_and_quotient(x))


def brute_force(function, points, floor, separation, apart):
    y, least = function(FINE), []
    for point, target in zip(points, function(points), strict=True):
        far = np.abs(FINE - point)[:, apart].max(axis=1) >= separation - 1e-12
        least.append(np.nanmin(np.max(np.abs(y[far] - target) / np.maximum(np.abs(target), floor), axis=1)))
    return np.array(least)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "floor", "separation", "apart"),
    [
        (product, [0], 0.25, [0, 1]),
        (product_and_quotient, [0, 0], 0.25, [0, 1]),
        (product_and_quotient, [0, 0], 0.5, [1]),
        (folded, [0.5, 0, 0], 0.25, [0, 1]),
        (folded, [0.5, 0, 0], 0.1, [0]),
    ],
)
def test_the_search_finds_what_a_brute_force_one_does(function, floor, separation, apart):
    points, floor = grid([4, 4]), np.array(floor)
    siblings, ratios = find_siblings(function, points, floor, separation, apart)
    least = brute_force(function, points, floor, separation, apart)
    assert np.all((least - 0.01 <= ratios) & (ratios <= 1.01 * least + 1e-6))
    assert np.all(np.abs(siblings - points)[:, apart].max(axis=1) >= separation - 1e-12)
    assert np.all((siblings >= 0) & (siblings <= 1))
    scale = np.maximum(np.abs(function(points)), floor)
    np.testing.assert_allclose(ratios, np.max(np.abs(function(siblings) - function(points)) / scale, axis=1))


def test_a_product_cannot_tell_its_factors_but_with_their_quotient_it_can():
    points = np.random.default_rng(0).uniform(0.3, 0.7, (300, 2))  # more than are searched at once
    assert find_siblings(product, points, np.zeros(1), 0.25, [0, 1])[1].max() < 1e-6
    ratios = find_siblings(product_and_quotient, points, np.zeros(2), 0.25, [0, 1])[1]
    np.testing.assert_allclose(ratios, 0.25 / (1 + points.max(axis=1)), rtol=0.15)
    assert ratios.min() > 0.12


def test_a_rough_likeness_guides_the_search_and_leaves_no_trace_in_the_ratio():
    points, floor = grid([4, 4]), np.zeros(2)
    _, guided = find_siblings(product_and_quotient, points, floor, 0.25, [0, 1], lambda x: product_and_quotient(x**1.1))
    np.testing.assert_allclose(guided, find_siblings(product_and_quotient, points, floor, 0.25, [0, 1])[1], rtol=0.005)


def test_no_sibling_lies_where_the_function_is_unknown():
    points = grid([4, 4])[grid([4, 4]).sum(axis=1) < 1.3]
    siblings, ratios = find_siblings(holed, points, np.zeros(2), 0.25, [0, 1])
    assert siblings.sum(axis=1).max() <= 1.3
    np.testing.assert_allclose(ratios, brute_force(holed, points, np.zeros(2), 0.25, [0, 1]), rtol=0.05)


def test_a_point_with_nowhere_for_a_sibling_has_none_and_counts_as_unique():
    siblings, ratios = find_siblings(
        lambda x: np.where(x < 0.3, 1 + x, np.nan), np.array([[0.0], [0.15]]), np.zeros(1), 0.25, [0]
    )
    np.testing.assert_allclose(np.c_[siblings, ratios], [[0.25, 0.25], [np.nan, np.nan]])
    assert non_unique_ratio(ratios, np.array([0.2, 0.25, 9])).tolist() == [0, 0.5, 0.5]
    assert np.isnan(find_siblings(lambda x: np.where(x < 0.1, 1, np.nan), np.zeros((1, 1)), np.zeros(1), 0.5, [0])[1])


@given(st.lists(st.floats(0, 1) | st.just(np.nan), min_size=1, max_size=40), st.integers(1, 50))
def test_a_sample_starts_with_the_closest_pair_and_lies_within_any_larger_one(ratios, count):
    ratios = np.array(ratios)
    sample, known = spread_sample(ratios, count), np.isfinite(ratios).sum()
    assert len(set(sample)) == len(sample) == min(count, known)
    assert sample.tolist() == spread_sample(ratios, count + 3)[:count].tolist()
    assert not known or ratios[sample[0]] == np.nanmin(ratios)


def test_a_sample_of_four_is_the_closest_pair_and_the_quartiles():
    assert sorted(spread_sample(np.arange(100.0)[::-1], 4)) == [24, 49, 74, 99]
