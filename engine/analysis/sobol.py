"""How much each input matters: Sobol total indices, by Jansen's estimator.

    S_i = E[(f(x) - f(x with input i drawn again))^2] / (2 Var f)

It is the share of an output's variance that remains when all other inputs are known. Interactions count for each
input that takes part, so the indices may add up to more than 1.

Where part of the cube is left out, x is uniform on the rest, and input i is drawn again until the point lies in the
rest too. The formula then keeps its meaning, and f is never asked where it knows nothing. Such a domain ties inputs to
each other, so the indices may also add up to less than 1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

_FEWEST_POINTS = 32
_CONSTANT = 1e-13  # an output whose range is a smaller share of its magnitude is constant
_REDRAWS = 24  # a point that finds no partner by then lies on a sliver, along which f hardly changes


@dataclass(frozen=True, eq=False)
class Importance:
    """Sobol total indices and their standard errors, each as (inputs, outputs)."""

    indices: np.ndarray
    standard_errors: np.ndarray  # as for independent samples; the quasi-random ones mostly do better


def total_indices(
    function: Callable[[np.ndarray], np.ndarray],
    inputs: int,
    excluded: Callable[[np.ndarray], np.ndarray] | None = None,
    samples: int = 4096,
    seed: int = 0,
) -> Importance | None:
    """The indices of `function`, which maps points of the unit cube to (points, outputs).

    `samples` is a power of two, and costs `inputs + 1` evaluations each. A constant output has indices of zero.
    There is no answer if `excluded` leaves too few points.
    """
    rng = np.random.default_rng(seed)
    base, fresh = np.hsplit(qmc.Sobol(2 * inputs, rng=rng).random(samples), 2)
    if excluded:
        kept = ~excluded(base)
        base = base[kept]
        fresh = fresh[kept]
    if len(base) < _FEWEST_POINTS:
        return None
    y = function(base)
    varies = np.ptp(y, axis=0) > _CONSTANT * np.abs(y).max(axis=0)
    variance = np.where(varies, y.var(axis=0), np.inf)
    spread = (y - y.mean(axis=0)) ** 2 / variance
    indices = np.empty((inputs, y.shape[1]))
    errors = np.empty_like(indices)
    for column in range(inputs):
        partners = _partners(base, column, fresh[:, column], excluded, rng)
        terms = (function(partners) - y) ** 2 / (2 * variance)
        indices[column] = terms.mean(axis=0)
        errors[column] = np.std(terms - indices[column] * spread, axis=0) / np.sqrt(len(y))  # the variance errs too
    return Importance(indices, errors)


def _partners(
    base: np.ndarray,
    column: int,
    fresh: np.ndarray,
    excluded: Callable[[np.ndarray], np.ndarray] | None,
    rng: np.random.Generator,
) -> np.ndarray:
    """The `base` points with one input drawn again, and again while that puts them in the excluded region."""
    moved = base.copy()
    moved[:, column] = fresh
    if excluded:
        lost = np.flatnonzero(excluded(moved))
        for _ in range(_REDRAWS):
            if not len(lost):
                break
            moved[lost, column] = rng.random(len(lost))
            lost = lost[excluded(moved[lost])]
        moved[lost] = base[lost]
    return moved
