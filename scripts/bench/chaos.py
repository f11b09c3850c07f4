"""A peer of efficiency.py: OpenTURNS's sparse polynomial chaos, by least-angle regression with leave-one-out.

Its points are Sobol's, spaced as Chebyshev's, with the Chebyshev basis that goes with them. That is usual for
a small worst error. At each size, the basis with the least leave-one-out error is taken, for the outputs as
they stand or for their logarithms.
"""

import numpy as np
import openturns as ot

from simjury.engine.models.scaling import OutputRange, scale_with_shift
from simjury.engine.space.design import scatter

BASES = [(1.0, 70), (0.4, 100), (0.6, 200), (1.0, 700)]  # the hyperbolic norm, and the most polynomials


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
    """Yield (simulations, predict) as the design grows by a third, up to 300."""
    ot.Log.Show(ot.Log.NONE)
    ot.TBB.Disable()
    ot.ResourceMap.SetAsScalar("LeastSquaresMetaModelSelection-MaximumErrorFactor", 4)  # 2 can stop the path too soon
    points = (1 - np.cos(np.pi * scatter(inputs, 2048, seed, overhang=0))) / 2
    rows = 54
    y = evaluate(points[:rows])
    while True:
        floors = np.full(y.shape[1], floor)
        span = OutputRange.of(y, floors)
        shifts = [span.least_shift, span.least_shift + 1e5 * span.extent]
        scalings = [scale_with_shift(points[:rows], y, floors, shift) for shift in shifts]
        chosen = []
        for output in range(y.shape[1]):
            fits = [(*_fit(data.x.T, data.target[output], *basis), link) for data, link in scalings for basis in BASES]
            chosen.append(min(fits, key=lambda fit: fit[0]))

        def predict(unit, chosen=chosen):
            columns = [link.physical(np.ravel(model(2 * unit - 1)), np) for _, model, link in chosen]
            return np.array([column[output] for output, column in enumerate(columns)]).T

        yield rows, predict
        rows = min(300, rows + rows // 3)
        y = np.vstack([y, evaluate(points[len(y) : rows])])
