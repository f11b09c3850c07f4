"""A peer of efficiency.py: OpenTURNS's sparse polynomial chaos, by least-angle regression with leave-one-out.

Its points are Sobol's, spaced as Chebyshev's, with the Chebyshev basis that goes with them. That is the usual choice for
a small worst error. At each size, the basis with the least leave-one-out error is taken.
"""

import numpy as np
import openturns as ot

from simjury.engine.models.scaling import scale_data
from simjury.engine.space.design import scatter

BASES = [(1.0, 300), (0.75, 800), (0.5, 1500)]  # the hyperbolic norm, and the most polynomials


def _fit(x, target, norm, size):
    arcsine = ot.Beta(0.5, 0.5, -1, 1)
    inputs = x.shape[1]
    order = ot.HyperbolicAnisotropicEnumerateFunction(inputs, norm)
    basis = ot.OrthogonalProductPolynomialFactory([ot.ChebychevFactory()] * inputs, order)
    selection = ot.LeastSquaresMetaModelSelectionFactory(ot.LARS(), ot.CorrectedLeaveOneOut())
    degree = max(degree for degree in range(1, 41) if _fits(order, degree, size))
    strategy = ot.FixedStrategy(basis, order.getStrataCumulatedCardinal(degree))
    distribution = ot.JointDistribution([arcsine] * inputs)
    algorithm = ot.FunctionalChaosAlgorithm(
        x, target[:, None], distribution, strategy, ot.LeastSquaresStrategy(selection)
    )
    algorithm.run()
    result = algorithm.getResult()
    return min(result.getErrorHistory(), default=np.inf), result.getMetaModel()


def _fits(order, degree, size):
    """Whether the polynomials up to this degree are at most `size`, without listing more of them than that."""
    return all(order.getStrataCumulatedCardinal(lower) <= size for lower in range(1, degree + 1))


def chaos_models(evaluate, inputs, floor, seed):
    """Yield (simulations, predict) as the design grows by a quarter."""
    ot.Log.Show(ot.Log.NONE)
    ot.TBB.Disable()
    points = (1 - np.cos(np.pi * scatter(inputs, 2048, seed, overhang=0))) / 2
    rows = max(32, 3 * inputs)
    y = evaluate(points[:rows])
    while True:
        data, link = scale_data(points[:rows], y, np.full(y.shape[1], floor), linear=False)
        fits = [[_fit(data.x.T, target, *basis) for basis in BASES] for target in data.target]
        models = [min(each, key=lambda fit: fit[0])[1] for each in fits]

        def predict(unit, models=models, link=link):
            return link.physical(np.array([np.ravel(model(2 * unit - 1)) for model in models]), np).T

        yield rows, predict
        rows += rows // 4
        y = np.vstack([y, evaluate(points[len(y) : rows])])
