"""Eqs. 6 to 8 and Table 1: the pentagon from the two rectangles that bound it."""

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
