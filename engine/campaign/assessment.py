"""From the errors at a few unseen simulations to a claim about the whole box.

The worst error at the committee's queries (Liu et al.'s E_c, for the mean) is no bound: the true worst lay up to
2.8 times higher. For each output the claim is therefore

    (1 + 10 / n) (worst + sqrt(typical x disagreement))

with the worst and the root-mean-square error of the n checks, and the committee's greatest disagreement in the
box. The root stands for the peak that the checks missed: disagreement shows how far the error could rise, and the
checks show how much of that is real. The form and the margin are empirical. They were chosen on some 450 models of
eight test functions, to cover 99 in 100 with room to spare; scripts/bench/claims.py tests them on other functions.
"""

from dataclasses import replace

import numpy as np

from simjury.engine.campaign.failures import learn_region
from simjury.engine.surrogate.model import Claim, Surrogate
from simjury.engine.variables import Box, floors, relative_error

_ROUND_OFF = 1e-12


def margin(checks: int) -> float:
    return 1 + 10 / checks


def with_failures(model: Surrogate, failed: np.ndarray, succeeded: np.ndarray) -> Surrogate:
    """Exclude the checks that `failed` as well. The region only grows, since the rest alone was searched."""
    if not len(failed):
        return model
    unit, region = Box(model.inputs.values()).to_unit, model.excluded
    grown = region.with_failures(unit(failed)) if region else learn_region(unit(failed), unit(succeeded))
    return replace(model, excluded=grown)


def assess(model: Surrogate, x: np.ndarray, y: np.ndarray, disagreement: np.ndarray) -> Claim:
    """`x` and `y` are simulations that `model` has not seen, mostly at its maxima of disagreement."""
    errors = relative_error(model.evaluate(x), y, floors(model.outputs))
    worst, typical = errors.max(axis=0), np.sqrt(np.mean(errors**2, axis=0))
    bound = margin(len(x)) * np.max(worst + np.sqrt(typical * disagreement))
    return Claim(max(float(bound), _ROUND_OFF), float(worst.max()), len(x))
