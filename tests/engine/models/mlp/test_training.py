import jax
import numpy as np
import pytest
from functions import borehole, curves
from hypothesis import given
from hypothesis import strategies as st
from jax.flatten_util import ravel_pytree
from literature import wing_weight

from simjury import SimjuryError
from simjury.engine.models.learner import TrainingSet, load_learner
from simjury.engine.models.members.paper import choose_recipe
from simjury.engine.models.mlp import gauss_newton, tiles, training
from simjury.engine.models.mlp.network import Member, to_ensemble
from simjury.engine.models.mlp.recipe import train_members
from simjury.engine.models.scaling import scale_data
from simjury.engine.models.settings import CommitteeSettings, networks_only
from simjury.engine.space.design import scatter
from simjury.engine.space.variables import relative_error

pytestmark = pytest.mark.slow

NO_FLOOR = np.zeros(1)


def train_committee(x, y, floor, settings, seed, threads=1):
    return load_learner(networks_only(settings)).train(TrainingSet(x, y, floor), seed, threads)


def worst_error(function, inputs, rows, floor=0.0, **settings):
    x, fresh = scatter(inputs, rows, seed=0), scatter(inputs, 1000, seed=1)
    y = function(x).reshape(rows, -1)
    floor = np.full(y.shape[1], floor)
    committee = train_committee(x, y, floor, CommitteeSettings(**settings), seed=0)
    return relative_error(committee.ensemble().mean(fresh), function(fresh).reshape(1000, -1), floor).max()


def test_the_default_learns_the_borehole_function_from_few_rows():
    assert worst_error(borehole, 8, 192, members=8) < 0.01


def test_members_that_memorise_the_rows_are_dropped_even_where_they_are_the_majority():
    """The sweep's effect on the wing's weight is a shallow parabola. A member that misses it is 5% off or more."""
    fresh = scatter(10, 2000, seed=1)
    for seed in range(3):
        x = np.vstack([scatter(10, 80, seed), np.random.default_rng(seed).uniform(-1, 2, (112, 10)).clip(0, 1)])
        committee = train_committee(x, wing_weight(x)[:, None], NO_FLOOR, CommitteeSettings(members=12), seed)
        assert np.abs(committee.ensemble().mean(fresh)[:, 0] / wing_weight(fresh) - 1).max() < 0.01


@pytest.mark.slow
def test_the_default_copes_with_thousands_of_rows_and_tens_of_outputs():
    assert worst_error(lambda u: curves(u, 30), 6, 3000, members=4) < 0.02


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_outputs_of_any_size_and_sign_need_no_scaling_by_the_user(scale):
    def function(u):
        return np.c_[scale * (2 + np.sin(3 * u[:, 0]) * u[:, 1]), -np.exp(12 * u[:, 0] - u[:, 1]), 0 * u[:, 0] + 7]

    assert worst_error(function, 2, 60, members=4) < 0.005


@given(st.floats(-3, 3), st.floats(1e-6, 1e6), st.booleans())
def test_scaling_inverts_and_its_weights_give_relative_errors(offset, size, linear):
    unit = scatter(2, 20, seed=0)
    y, floor = size * (offset + np.sin(4 * unit[:, :1])), np.array([0.1 * size])
    data, link = scale_data(unit, y, floor, linear)
    assert relative_error(link.physical(data.target, np).T, y, floor).max() < 1e-8
    nudged = link.physical(data.target + 1e-3 / data.weight, np).T
    np.testing.assert_allclose(relative_error(nudged, y, floor), 1e-3, rtol=0.01)


def test_the_structured_gram_matrix_is_j_times_j_transposed():
    rng, member = np.random.default_rng(0), Member((5, 4), 2, "silu", adaptive=True)
    x, weight = rng.uniform(-1, 1, (3, 7)), rng.random((2, 7))
    with jax.enable_x64(True):
        params = jax.tree.map(lambda p: rng.normal(size=p.shape), member.init(jax.random.key(0), x)["params"])
        theta, unravel = ravel_pytree(params)
        jacobian = jax.jit(jax.jacobian(lambda t: (weight * member.apply({"params": unravel(t)}, x)).ravel()))(theta)
        gram = jax.jit(gauss_newton._gram, static_argnums=0)(member, params, x, weight)
        np.testing.assert_allclose(gram, jacobian @ jacobian.T, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("trainer", ["default", "paper"])
def test_tiled_disagreement_is_equation_3b_of_the_delivered_members(trainer, monkeypatch):
    monkeypatch.setattr(tiles, "_CACHE_BYTES", 3 * 2**19)  # so that the last tile is partly filled
    x, points = scatter(2, 20, seed=0), scatter(2, 1300, seed=1)
    y = np.c_[5 + x[:, 0] ** 2, -3 - x[:, 0] * x[:, 1]]
    committee = train_committee(x, y, np.zeros(2), CommitteeSettings(trainer, members=7), seed=0, threads=2)
    members = committee.ensemble().members(points)
    expected = np.abs(members / members.mean(axis=0) - 1).max(axis=0).T
    np.testing.assert_allclose(committee.disagreement(points), expected, atol=1e-6 if trainer == "paper" else 1e-9)


def test_threads_never_change_the_result(monkeypatch):
    monkeypatch.setattr(tiles, "_CACHE_BYTES", 1)
    x = scatter(2, 20, seed=0)
    one, three = (
        train_committee(x, 2 + x[:, :1] ** 3, NO_FLOOR, CommitteeSettings(members=5), 0, threads) for threads in (1, 3)
    )
    np.testing.assert_equal(one.params, three.params)


def test_the_papers_trainer_measures_each_members_error_and_drops_those_over_one_percent(monkeypatch):
    x, settings = scatter(2, 40, seed=0), CommitteeSettings("paper", members=4)
    y, recipe = 3 + np.sin(3 * x[:, :1]) * x[:, 1:], choose_recipe(settings, 40, 2, 1)
    data, link = scale_data(x, y, NO_FLOOR, linear=True)
    trained = train_members(recipe, data, 4, seed=0, threads=1)
    params, errors, _ = trained
    members = to_ensemble(recipe.member, params, link).members(x)
    assert recipe.steps == 10_000
    assert np.median(errors) < 0.01
    np.testing.assert_allclose(np.abs(members[:, 0] / y.T - 1).max(axis=1), errors, atol=1e-5)

    monkeypatch.setattr(
        training, "train_members", lambda *_: trained._replace(errors=np.array([0.0099, 0.0101, np.nan, 0.002]))
    )
    kept = train_committee(x, y, NO_FLOOR, settings, seed=0).ensemble()
    np.testing.assert_allclose(kept.members(x), members[[0, 3]])


def test_a_committee_with_no_qualified_member_says_what_to_change():
    with pytest.raises(SimjuryError, match=r"committee\.steps"):
        worst_error(borehole, 8, 30, trainer="paper", members=2, steps=2)
