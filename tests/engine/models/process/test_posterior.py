import numpy as np
import pytest
from literature import friedman, wing_weight
from scipy.optimize import approx_fprime

from simjury.engine.models.learner import TrainingSet
from simjury.engine.models.members import process as process_module
from simjury.engine.models.members.process import log_warp
from simjury.engine.models.process.likelihood import Likelihood
from simjury.engine.models.process.posterior import fit_processes
from simjury.engine.models.scaling import OutputRange
from simjury.engine.space.design import scatter

pytestmark = pytest.mark.slow  # the first to run compiles the loops


def fitted(function, inputs, rows, floor=0.0):
    x = scatter(inputs, rows, seed=0)
    y = function(x).reshape(rows, -1)
    return fit_processes(TrainingSet(x, y, np.full(y.shape[1], floor)), seed=0)


def worst_error(posterior, function, inputs):
    fresh = scatter(inputs, 2000, seed=1)
    return np.abs(posterior.process.mean(fresh) / function(fresh).reshape(2000, -1) - 1).max()


def test_the_likelihoods_gradient_matches_finite_differences():
    x = scatter(3, 25, seed=0)
    y = np.c_[2 + np.sin(3 * x[:, 0]) * x[:, 1], x[:, 2] ** 2 - 0.3]
    likelihood = Likelihood(x, y, OutputRange.of(y, np.array([0, 0.1])))
    parameters = likelihood.starts()[1] + np.random.default_rng(0).normal(0, 0.3, 15)
    numerical = approx_fprime(parameters, lambda moved: likelihood.loss(moved)[0], 1e-6)
    np.testing.assert_allclose(likelihood.loss(parameters)[1], numerical, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("bend", [-0.99, -0.3, 5e-4, 0.9])
def test_the_warp_is_a_logarithm_inside_the_box_and_rises_beyond_it(bend):
    x = np.linspace(-1, 1, 9)
    assert np.corrcoef(log_warp(x, bend, np), np.sign(bend) * np.log(1 + bend * x))[0, 1] == pytest.approx(1)
    assert np.ptp(log_warp(x, bend, np)) == pytest.approx(2)
    assert (np.diff(log_warp(np.linspace(-30, 30, 601), bend, np)) > 0).all()


def test_the_compiled_prediction_is_the_formula_that_the_exports_trace(monkeypatch):
    (posterior,) = fitted(wing_weight, 10, 60)
    points = np.random.default_rng(0).uniform(-0.2, 1.2, (700, 10))
    by_formula = posterior.process.mean(points)
    monkeypatch.setattr(process_module, "_WORTH_COMPILING", 0)
    np.testing.assert_allclose(posterior.process.mean(points), by_formula, rtol=1e-9)
    np.testing.assert_allclose(posterior.spread(points)[0], by_formula, rtol=1e-9)


@pytest.mark.parametrize("inputs", [20, 64])
def test_the_few_inputs_that_matter_are_found_among_many(inputs):
    (posterior,) = fitted(friedman, inputs, 128)
    relevance = posterior.relevance()
    assert relevance[:5].min() > 0.1 > 0.001 > relevance[5:].max()
    assert worst_error(posterior, friedman, inputs) < 0.01


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_outputs_of_any_size_and_sign_need_no_scaling_by_the_user(scale):
    def function(u):
        return np.c_[scale * (2 + np.sin(3 * u[:, 0]) * u[:, 1]), -np.exp(12 * u[:, 0] - u[:, 1]), 0 * u[:, 0] + 7]

    fresh = scatter(2, 500, seed=1)
    for output, posterior in enumerate(fitted(function, 2, 50)):
        np.testing.assert_allclose(posterior.process.mean(fresh)[:, output], function(fresh)[:, output], rtol=0.002)


def test_noise_is_smoothed_also_where_the_kernel_is_fitted_on_a_part_of_the_rows():
    def plane(u):
        return 2 + u[:, 0] + u[:, 1] ** 2

    (posterior,) = fitted(lambda u: plane(u) * np.random.default_rng(0).normal(1, 0.01, len(u)), 2, 600)
    assert worst_error(posterior, plane, 2) < 0.007


def test_choosing_a_point_leaves_the_uncertainty_that_simulating_it_would():
    (posterior,) = fitted(lambda u: 2 + np.sin(9 * u[:, 0] * u[:, 1]), 2, 20)
    candidates = scatter(2, 50, seed=3, overhang=0)
    conditioning = posterior.conditioning(candidates)
    remaining = conditioning.choose(4) * conditioning.choose(9)

    def deviation(rows):
        rows, points = posterior.warped(rows), posterior.warped(candidates)
        nugget = posterior.kernel.nugget * np.diag(np.arange(rows.shape[1]) < 20)
        cross = posterior.covariance(rows, points)
        explained = np.sum(cross * np.linalg.solve(posterior.covariance(rows, rows) + nugget, cross), axis=0)
        return np.sqrt((posterior.kernel.diagonal - explained).clip(min=0))

    known = posterior.rows.x
    expected = deviation(np.vstack([known, candidates[[4, 9]]])) / deviation(known)
    np.testing.assert_allclose(remaining, expected, atol=0.01)
