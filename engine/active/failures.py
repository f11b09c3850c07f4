"""Learn where the solver fails."""

import numpy as np
from scipy.optimize import minimize

from simjury.engine.models.region import FailingRegion

_MOST_POINTS = 300  # of each kind, for the weights
_SHARPNESS = 3.0
_PRIOR = 0.25


def learn_region(failed: np.ndarray, succeeded: np.ndarray) -> FailingRegion | None:
    """Weigh the inputs so that a point's neighbours best predict whether it fails. Points are in the unit cube.

    Failure usually depends on few inputs, and plain distance would blur its edge with all the others. This is
    neighbourhood components analysis (Goldberger et al., 2004) with a diagonal metric and a power-law kernel.
    """
    if not len(failed):
        return None
    kinds = [points[:: -(-len(points) // _MOST_POINTS)] for points in (failed, succeeded)]
    points = np.vstack(kinds)
    fails = np.arange(sum(map(len, kinds))) < len(kinds[0])
    logarithms = np.zeros(points.shape[1])
    if min(map(len, kinds)) > 1:
        gaps = (points[:, None] - points) ** 2
        alike = fails[:, None] == fails

        def loss(logarithms: np.ndarray) -> tuple[float, np.ndarray]:
            distance = gaps @ np.exp(logarithms) + 1e-12
            np.fill_diagonal(distance, np.inf)
            kernel = distance**-_SHARPNESS
            votes = kernel / kernel.sum(axis=1, keepdims=True)
            right = np.sum(votes * alike, axis=1, keepdims=True)
            pull = votes * (alike - right) / (right + 0.02) / distance
            gradient = _SHARPNESS * np.exp(logarithms) * np.tensordot(pull, gaps, 2)
            return _PRIOR / 2 * logarithms @ logarithms - np.log(right + 0.02).sum(), _PRIOR * logarithms + gradient

        logarithms = minimize(loss, logarithms, jac=True, method="L-BFGS-B", options={"maxiter": 40}).x
    return FailingRegion(np.exp((logarithms - logarithms.max()) / 2), failed, succeeded)
