from types import SimpleNamespace

import numpy as np
from scipy.optimize import lsq_linear, rosen, rosen_der

from simjury.engine.analysis.bfgs import minimise


def identity(x, _):
    return np.tile(np.eye(x.shape[1]), (len(x), 1, 1))


def test_each_search_ends_at_the_minimum_of_its_own_bounded_least_squares():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(40, 8, 5)), rng.normal(size=(40, 8))
    low, high = -rng.random((40, 5)), rng.random((40, 5))

    def residual(x, which):
        return np.einsum("sij,sj->si", a[which], x) - b[which]

    objective = SimpleNamespace(
        value=lambda x, which: np.sum(residual(x, which) ** 2, axis=1) / 2,
        gradient=lambda x, which: np.einsum("sij,si->sj", a[which], residual(x, which)),
        curvature=identity,
    )
    x = minimise(objective, low, low, high, 50)
    least = [lsq_linear(a[row], b[row], (low[row], high[row])).cost for row in range(40)]
    assert np.all((low <= x) & (x <= high))
    np.testing.assert_allclose(objective.value(x, np.arange(40)), least, rtol=2e-3)


def test_it_follows_rosenbrocks_valley_in_far_fewer_steps_than_steepest_descent():
    objective = SimpleNamespace(
        value=lambda x, _: rosen(x.T) + 1e-12, gradient=lambda x, _: rosen_der(x.T).T, curvature=identity
    )
    start = np.random.default_rng(0).uniform(-1.5, 1.5, (20, 2))
    np.testing.assert_allclose(minimise(objective, start, 0 * start - 2, 0 * start + 2, 80), 1, atol=1e-4)
