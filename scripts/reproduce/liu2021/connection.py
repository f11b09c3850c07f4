"""Eqs. 6 to 8 and Table 1: the pentagon from the two rectangles that bound it.

Table 1 is the error of Eq. 8 in percent. These are our results, with the paper's in brackets:

    a/b   w/b   L0/b  L1/b  45 degrees    60            75
    0.1   1     0.1   2     2.19 (2.15)   0.26 (1.06)   0.78 (0.93)
    0.1   1     0.1   5     2.05 (1.92)   0.49 (1.34)   0.32 (1.40)
    0.1   1     0.4   2     0.01 (2.69)   1.23 (1.40)   1.84 (0.81)
    0.1   1     0.4   5     0.05 (2.05)   0.83 (0.98)   1.25 (0.17)
    0.1   3     0.1   2     7.46 (5.83)   3.47 (3.28)   0.93 (0.93)
    0.1   3     0.1   5     8.84 (6.32)   5.09 (3.84)   1.90 (0.02)
    0.1   3     0.4   2     4.89 (6.36)   1.62 (2.40)   0.11 (0.48)
    0.1   3     0.4   5     4.96 (6.06)   2.89 (2.84)   1.09 (1.08)
    0.8   1     0.1   2     4.78 (4.89)   2.49 (2.15)   0.36 (0.66)
    0.8   1     0.1   5     2.23 (3.34)   0.23 (1.51)   1.72 (1.12)
    0.8   1     0.4   2     2.83 (5.54)   1.30 (3.66)   0.02 (2.44)
    0.8   1     0.4   5     0.85 (2.15)   1.75 (1.06)   1.92 (1.35)
    0.8   3     0.1   2     5.41 (0.87)   3.71 (2.30)   1.94 (5.48)
    0.8   3     0.1   5     5.38 (4.11)   3.61 (0.04)   0.25 (3.82)
    0.8   3     0.4   2     3.64 (2.99)   2.47 (1.32)   1.23 (0.49)
    0.8   3     0.4   5     2.00 (2.35)   0.18 (0.38)   1.69 (2.47)
"""

import numpy as np
import pandas as pd

from liu2021 import published
from simjury.engine.analysis.kernels import HARMONIC, Constant
from simjury.engine.analysis.power_mean import transfer_error, weight
from simjury.engine.space.design import grid

SLICE = "a_b", "w_b"  # what alpha depends on in Eq. 7; they are the first two inputs


def kernel_errors(transfer, simulate, intervals, slice_intervals):
    """The errors, point by point, of what the paper checks beyond `transfer.kernels`."""
    pair = transfer.pair
    network = transfer.checked["network"].kernel

    def sample(unit):
        points = pair.box.from_unit(unit)
        return simulate(points)[:, 0], pair.at(points)

    def on_slice(unit):
        return np.column_stack([unit[:, :2], np.full((len(unit), 2), 0.5)])

    unit = grid([intervals] * 4)
    fine = on_slice(grid([slice_intervals] * 2))
    centre = np.full((1, 4), 0.5)
    checks = sample(unit)
    theirs = Constant(published.EXPONENT, published.ALPHA)
    exact = weight(*sample(on_slice(unit)), network.exponent)
    return {
        "their alpha": transfer_error(theirs.alpha(unit), *checks, theirs.exponent),
        "their alpha at the centre": transfer_error(theirs.value, *sample(centre), theirs.exponent),
        "exact slice": transfer_error(exact, *checks, network.exponent),
        "network on slice": transfer_error(network.alpha(fine), *sample(fine), network.exponent),
    }


def keel_angle(theta, pair, simulate):
    """Table 1's column for one angle, with Eq. 8 and the simulation that lie behind it."""
    corners = pair.box.from_unit(grid([1] * 4))
    (harmonic,) = pair.predict([HARMONIC], corners)
    y = simulate(corners)[:, 0]
    table = pd.DataFrame(corners, columns=list(pair.inputs))
    paper = np.array(published.TABLE_1[theta]) / 100
    return table.assign(theta_deg=theta, y=y, harmonic=harmonic, error=np.abs(harmonic / y - 1), paper_error=paper)
