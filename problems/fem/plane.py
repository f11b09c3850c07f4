"""Plane strain, as prisms in which nothing varies along the sweep."""

import numpy as np

from simjury.problems.fem.prisms import Sweep


class Uniform(Sweep):
    """A sweep with one constant mode. Holding the plane of symmetry at t = 0 then holds every other plane too."""

    def __init__(self) -> None:
        self.value = np.ones((1, 1))
        self.slope = np.zeros((1, 1))
        self.mass = np.ones((1, 1))
        self.points = np.zeros(1)
        self.weights = np.ones(1)
        self.start = 0
        self.one = np.ones(1)
        self.layer_modes = np.zeros((1, 1), int)
