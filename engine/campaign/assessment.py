"""From the errors at a few unseen simulations to a claim about the whole box."""

import numpy as np

from simjury.engine.surrogate.model import Claim, Surrogate
from simjury.engine.variables import floors, relative_error


def assess(model: Surrogate, x: np.ndarray, y: np.ndarray, disagreement: np.ndarray) -> Claim:
    observed = relative_error(model.evaluate(x), y, floors(model.outputs)).max(axis=0)
    return Claim(float(np.max(1.5 * observed + 0.5 * disagreement)), float(observed.max()), len(x))
