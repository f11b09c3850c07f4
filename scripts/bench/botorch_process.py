"""A peer of efficiency.py: BoTorch's `SingleTaskGP` with its defaults, and its criterion for active learning.

That criterion is the integrated posterior variance (`qNegIntegratedPosteriorVariance`). Here it is minimised greedily
over a pool, with the fitted model's own posterior covariance, which is much quicker than optimising it point by point.
The simulations are declared to be exact, as BoTorch advises, since its default noise would keep it from any tolerance.
"""

import warnings

import numpy as np
import torch
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from gpytorch.mlls import ExactMarginalLogLikelihood

from simjury.engine.models.scaling import scale_data
from simjury.engine.space.design import corners, scatter

NOISE = 1e-6  # the least variance that GPyTorch takes


def _train(x, target):
    target = torch.tensor(target[:, None])
    model = SingleTaskGP(torch.tensor(x), target, torch.full_like(target, NOISE))
    with warnings.catch_warnings(action="ignore"):
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    return model.requires_grad_(False)


def _least_integrated_variance(models, pool, count):
    covariances = [model.posterior(torch.tensor(pool)).distribution.covariance_matrix.numpy() for model in models]
    chosen = []
    for _ in range(count):
        gains = sum(np.einsum("ij,ij->j", each, each) / (each.diagonal() + NOISE) for each in covariances)
        gains[chosen] = -1
        best = gains.argmax()
        chosen.append(best)
        for each in covariances:
            each -= np.outer(each[best], each[best] / (each[best, best] + NOISE))
    return pool[chosen]


def botorch_models(evaluate, inputs, floor, seed):
    """Yield (simulations, predict) as the design grows by a fifth. Most of the pool lies on the box's faces."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    rng = np.random.default_rng(seed)
    x = scatter(inputs, max(16, 3 * inputs), seed)
    y = evaluate(x)
    while True:
        data, link = scale_data(x, y, np.full(y.shape[1], floor), linear=False)
        models = [_train(x, target) for target in data.target]

        def predict(unit, models=models, link=link):
            parts = torch.tensor(unit).split(500)
            means = [torch.cat([model.posterior(part).mean[:, 0] for part in parts]).numpy() for model in models]
            return link.physical(np.array(means), np).T

        yield len(x), predict
        pool = np.unique(np.vstack([scatter(inputs, 1024, rng), corners(inputs, 128, rng)]), axis=0)
        new = _least_integrated_variance(models, pool, max(8, len(x) // 5))
        x = np.vstack([x, new])
        y = np.vstack([y, evaluate(new)])
