"""The peer of efficiency.py: SMT's kriging, sampled one point at a time at its greatest variance."""

import warnings

import numpy as np
from smt.surrogate_models import KRG

from simjury.engine.models.scaling import scale_data
from simjury.engine.space.design import corners, scatter


def _train(x, target, theta, **options):
    model = KRG(theta0=theta, print_global=False, theta_bounds=[1e-6, 1e2], **options)
    model.set_training_values(x, target)
    with warnings.catch_warnings(action="ignore"):
        model.train()
    return model


def _greatest_variance(x, thetas, sizes, pool, count):
    """Variance does not depend on the values, and only falls as points are added, so few need another look."""
    bound = np.full(len(pool), np.inf)
    for _ in range(count):
        models = [_train(x, x[:, 0], theta, hyper_opt="NoOp") for theta in thetas]
        stale = np.ones(len(pool), bool)
        while stale[best := bound.argmax()]:
            look = np.argsort(-np.where(stale, bound, -np.inf))[:256]
            variances = [m.predict_variances(pool[look]) / m.optimal_par["sigma2"] for m in models]
            bound[look] = (np.hstack(variances) * sizes).max(axis=1)
            stale[look] = False
        x = np.vstack([x, pool[best]])
        bound[best] = -1
    return x[-count:]


def kriging_models(evaluate, inputs, floor, seed):
    """Yield (simulations, predict) as the design grows by a tenth. The scaling is that of our networks.

    The length scales are fitted anew at each yield, from the last ones and from two random starts.
    """
    rng = np.random.default_rng(seed)
    x = scatter(inputs, min(max(16, 8 * inputs), 64), seed)
    y = evaluate(x)
    thetas = [[1e-2]] * y.shape[1]
    while True:
        data, link = scale_data(x, y, np.full(y.shape[1], floor), linear=False)
        models = [_train(x, t, theta, n_start=2, seed=seed) for t, theta in zip(data.target, thetas, strict=True)]
        thetas = [model.optimal_theta.clip(1.01e-6, 99) for model in models]

        def predict(unit, models=models, link=link):
            parts = np.array_split(unit, len(unit) // 500 + 1)
            return link.physical(
                np.array([np.vstack([m.predict_values(p) for p in parts])[:, 0] for m in models]), np
            ).T

        yield len(x), predict
        pool = np.unique(np.vstack([scatter(inputs, 4096, rng), corners(inputs, 256, rng)]), axis=0)
        sizes = np.hstack([model.optimal_par["sigma2"] for model in models]) * link.rate[:, 0] ** 2
        new = _greatest_variance(x, thetas, sizes, pool, max(4, len(x) // 10))
        x = np.vstack([x, new])
        y = np.vstack([y, evaluate(new)])
