"""Plane strain, as prisms in which nothing varies along the sweep."""

import numpy as np

from simjury.problems.fem.prisms import Sweep


class Uniform(Sweep):
    """One constant mode. A plane of symmetry at t = 0 then holds every other plane too."""

    def __init__(self) -> None:
        self.value, self.slope, self.mass = np.ones((1, 1)), np.zeros((1, 1)), np.ones((1, 1))
        self.points, self.weights = np.zeros(1), np.ones(1)
        self.start, self.one = 0, np.ones(1)
        self.layer_modes = np.zeros((1, 1), int)
