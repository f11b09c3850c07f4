"""Eq. 9 and Fig. 8: an elliptical crack as a mean of a tunnel and a circle. K is in units of sigma sqrt(pi a)."""

import numpy as np
import pandas as pd
from scipy.special import ellipe

from simjury.engine.analysis.power_mean import power_mean

TUNNEL = 1.0
CIRCLE = 2 / np.pi


def exact(b_a):
    """Irwin's solution, at the ends of the minor axis."""
    return 1 / ellipe(1 - b_a**-2.0)


def postulated(b_a, n1=1.0, n2=1.5):
    return power_mean(b_a**-n1, np.array([[TUNNEL, CIRCLE]]), n2)


def compare():
    """`linear` has n1 = n2 = 1, which the paper credits to earlier work."""
    b_a = np.geomspace(1, 1000, 601)
    table = pd.DataFrame({"b_a": b_a, "exact": exact(b_a), "eq9": postulated(b_a), "linear": postulated(b_a, n2=1.0)})
    return table.assign(**{f"{name}_error": table[name] / table["exact"] - 1 for name in ("eq9", "linear")})
