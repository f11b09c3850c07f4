"""Imprints in closed form, so that tests of scans need no solver."""

import math

import numpy as np

from simjury.problems.indentation.surface import Surface


def imprint_surface(pile_up=0.1, faces=4):
    """Plane faces meet a round pile-up (or sink-in, if negative), which ends in an r^-3 tail."""
    distances = np.r_[np.linspace(0, 5, 321)[:-1], np.geomspace(5, 75, 80)]
    places = np.linspace(0, 1, 17 if faces else 1)[:, None] * (math.tan(math.pi / faces) if faces else 0)
    r = distances * np.hypot(1, places) / 2.5
    outside = pile_up * np.exp(-(np.maximum(r - 1, 0) ** 2) / 0.3) + 0.2 / (r**2 + 1.5) ** 1.5
    return Surface(faces, distances, np.minimum(0.39 * distances - 0.95 + pile_up, outside))
