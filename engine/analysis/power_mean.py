"""An output as a weighted power mean of two low-fidelity features: Liu et al. (2021), Eqs. 5 and 11 to 13.

    y^n = alpha plus^n + (1 - alpha) minus^n

`pair` holds minus and plus as its two columns. Dividing by minus turns this into a straight line between Box-Cox
transforms, which covers n = 0, the geometric mean, and outputs that are all negative.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import boxcox, inv_boxcox

from simjury.engine.analysis.importance import Neighbours, greatest

EXPONENTS = np.arange(-80, 81) / 20
_ALIKE = 1e-12  # the relative difference within which the two features are equal
_HARM_DECIMALS = 12  # exponents whose harm differs only beyond these are equally good


def power_mean(alpha: np.ndarray | float, pair: np.ndarray, exponent: float) -> np.ndarray:
    """The mean of Eq. 5. It is NaN where an `alpha` far outside 0 to 1 leaves no such mean."""
    minus, plus = pair.T
    return minus * inv_boxcox(alpha * boxcox(plus / minus, exponent), exponent)


def weight(y: np.ndarray, pair: np.ndarray, exponent: float) -> np.ndarray:
    """The alpha that gives `y`. It is NaN where the pair are alike, since alpha then has no effect."""
    minus, plus = pair.T
    span = boxcox(plus / minus, exponent)
    return boxcox(y / minus, exponent) / np.where(np.abs(span) > _ALIKE, span, np.nan)


def transfer_error(alpha: np.ndarray | float, y: np.ndarray, pair: np.ndarray, exponent: float) -> np.ndarray:
    """The mean's relative error against `y`. It is infinite where there is no mean, and NaN where `y` or `alpha` is."""
    error = np.abs(power_mean(alpha, pair, exponent) / y - 1)
    return np.where(np.isnan(error) & ~np.isnan(y + alpha), np.inf, error)


def weight_importance(neighbours: Neighbours, y: np.ndarray, pair: np.ndarray, exponent: float) -> float:
    """Eqs. 12 and 13: the worst error of taking a neighbour's alpha. The mean is monotone in it, so two suffice."""
    return greatest(transfer_error(neighbours.extremes(weight(y, pair, exponent)), y, pair, exponent))


@dataclass(frozen=True, eq=False)
class ExponentSearch:
    """The importances to alpha, for each exponent: the paper's Fig. 5."""

    exponents: np.ndarray
    alone: np.ndarray  # (exponents, inputs): the importance of each input by itself
    together: np.ndarray  # (exponents,): the importance of all inputs at once

    @property
    def best(self) -> int:
        """The index of the exponent at which a constant alpha does least harm, and among equals the nearest to 1.

        Departure: the paper chose by eye.
        """
        harm = np.nan_to_num(self.together, nan=np.inf, posinf=np.inf).round(_HARM_DECIMALS)
        return int(np.lexsort((np.abs(self.exponents - 1), harm))[0])


def search_exponent(
    x: np.ndarray, y: np.ndarray, pair: np.ndarray, exponents: Sequence[float] | np.ndarray = EXPONENTS
) -> ExponentSearch:
    """Weigh each of the `exponents`, from the results `y` at the points `x` of a grid. The corners will do."""
    inputs = range(x.shape[1])
    groups = [Neighbours(x, [column]) for column in inputs] + [Neighbours(x, inputs)]
    table = np.array([[weight_importance(group, y, pair, exponent) for group in groups] for exponent in exponents])
    return ExponentSearch(np.asarray(exponents, float), table[:, :-1], table[:, -1])
