"""A dear output as a weighted power mean of two cheap ones: Liu et al. (2021), Eqs. 5 and 11 to 13.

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
_ALIKE = 1e-12


def power_mean(alpha: np.ndarray | float, pair: np.ndarray, exponent: float) -> np.ndarray:
    """Eq. 5. It is NaN where an `alpha` far outside 0 to 1 leaves no such mean."""
    minus, plus = pair.T
    return minus * inv_boxcox(alpha * boxcox(plus / minus, exponent), exponent)


def weight(y: np.ndarray, pair: np.ndarray, exponent: float) -> np.ndarray:
    """The alpha that gives `y`. It is NaN where the pair are alike, since alpha then has no effect."""
    minus, plus = pair.T
    span = boxcox(plus / minus, exponent)
    return boxcox(y / minus, exponent) / np.where(np.abs(span) > _ALIKE, span, np.nan)


def transfer_error(alpha: np.ndarray | float, y: np.ndarray, pair: np.ndarray, exponent: float) -> np.ndarray:
    """Relative. It is infinite where there is no mean, and NaN where `y` or `alpha` is."""
    error = np.abs(power_mean(alpha, pair, exponent) / y - 1)
    return np.where(np.isnan(error) & ~np.isnan(y + alpha), np.inf, error)


def weight_importance(neighbours: Neighbours, y: np.ndarray, pair: np.ndarray, exponent: float) -> float:
    """Eqs. 12 and 13: the worst error of taking a neighbour's alpha. The mean is monotone in it, so two suffice."""
    return greatest(transfer_error(neighbours.extremes(weight(y, pair, exponent)), y, pair, exponent))


@dataclass(frozen=True, eq=False)
class Search:
    """The importances to alpha, for each exponent: the paper's Fig. 5."""

    exponents: np.ndarray
    alone: np.ndarray  # (exponents, inputs)
    together: np.ndarray  # (exponents,), of all inputs

    @property
    def best(self) -> int:
        """The paper chose by eye. Here it is where a constant alpha can do least harm; of equals, the nearest 1."""
        harm = np.nan_to_num(self.together, nan=np.inf, posinf=np.inf).round(12)
        return int(np.lexsort((np.abs(self.exponents - 1), harm))[0])


def search_exponent(
    x: np.ndarray, y: np.ndarray, pair: np.ndarray, exponents: Sequence[float] | np.ndarray = EXPONENTS
) -> Search:
    """From results on a grid, for which the corners will do."""
    inputs = range(x.shape[1])
    groups = [Neighbours(x, varied) for varied in (*([column] for column in inputs), inputs)]
    table = np.array([[weight_importance(group, y, pair, exponent) for group in groups] for exponent in exponents])
    return Search(np.asarray(exponents, float), table[:, :-1], table[:, -1])
