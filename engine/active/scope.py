"""How large a part of the box could have gone unseen.

No sampling sees every narrow feature, and queries avoid the places where the model is sure. But n points that are drawn
uniformly all miss a given share s of the box with the probability (1 - s)^n, whatever its shape. The stated share is
the one that is missed once in twenty times. The points are those of a scrambled Sobol sequence, which are uniform, and
more even than independent ones.
"""

import math

import numpy as np

from simjury.engine.active.proposals import INTERIOR_POINTS
from simjury.engine.config.settings import MISS_PROBABILITY
from simjury.engine.space.variables import Box
from simjury.engine.store.table import Origin, Table


def count_uniform(table: Table, among: np.ndarray | bool = True) -> int:
    """How many rows, of those that `among` marks, were drawn uniformly: the space-filling ones off the faces."""
    unit = Box(table.inputs.values()).to_unit(table.matrix(table.inputs))
    is_inside = ((unit > 0) & (unit < 1)).all(axis=1)
    uniform = among & is_inside & (table.columns["origin"] == Origin.DESIGN)
    return max(0, int(uniform.sum()) - INTERIOR_POINTS)


def unseen_share(uniform_points: int) -> float:
    """The largest share of the box that so many uniform points could well have missed."""
    if not uniform_points:
        return 1.0
    return -math.expm1(math.log(MISS_PROBABILITY) / uniform_points)
