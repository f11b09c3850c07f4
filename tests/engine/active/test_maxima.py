from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from simjury.engine.active.acquisition import QuerySearch
from simjury.engine.active.disagreement import DisagreementPeaks
from simjury.engine.active.maxima import find_queries
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.design import fill_space, scatter
from simjury.engine.space.variables import Input, Output


def test_separate_maxima_are_found_in_order_inside_on_a_face_and_at_a_corner():
    peaks = np.array([[0.3, 0.4, 0.6], [1, 0.7, 0.2], [0, 1, 1]])

    def score(points):
        return (np.exp(-cdist(points, peaks, "sqeuclidean") / 0.02) @ [3, 2, 1])[:, None]

    queries, highest = find_queries(score, scatter(3, 10, seed=0), 3, np.random.default_rng(0))
    np.testing.assert_allclose(queries, peaks, atol=0.01)
    assert highest == pytest.approx([3], rel=1e-3)


@pytest.mark.slow
@given(st.integers(1, 14), st.integers(1, 60), st.sampled_from([0.0, 1.0, np.nan]))
def test_points_are_new_even_when_the_maximum_is_known_or_the_score_is_flat(dimensions, count, slope):
    known = np.ones((1, dimensions))
    queries, _ = find_queries(lambda p: slope * p.sum(axis=1, keepdims=True), known, count, np.random.default_rng(0))
    known = np.vstack([known, queries])
    everything = np.vstack([known, fill_space(known, count, seed=0)])
    assert len(everything) == 1 + 2 * count
    assert pdist(everything).min() > 1e-7
    assert 0 <= everything.min() <= everything.max() <= 1


def test_a_summit_on_which_all_members_agree_is_among_the_first_queries():
    def members(unit, _=None):
        return (1 + unit[:, 0] + 1 / (1 + np.sum((unit - [0.4, 0.6]) ** 2, axis=1) / 0.01))[None, None]

    x, nothing = scatter(2, 16, seed=0), np.empty((0, 2))
    inputs = dict.fromkeys("ab", Input(0, 1))
    ensemble = SimpleNamespace(mean=lambda unit: members(unit)[0].T, first=lambda _: ensemble)
    model = Surrogate(inputs, {"y": Output()}, ensemble)
    search = QuerySearch(model, lambda u: u[:, :1], x, nothing, None, 12, np.random.default_rng(0))
    queries = DisagreementPeaks().choose(search).points
    assert len(np.unique(queries, axis=0)) == 12
    assert cdist(queries[:2], [[0.4, 0.6]]).min() < 0.04
