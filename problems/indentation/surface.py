"""A residual surface, simulated or scanned, and its profile averaged over strips (Chen, Fig. 5).

A strip is a ring that follows the indenter's section: a square for a Vickers imprint. The imprint's centre is at the
origin, and the middle of one face lies along x. `faces` is 0 for a cone.
"""

import math
from dataclasses import dataclass

import numpy as np

from simjury.problems.indentation.features import Profile
from simjury.problems.indentation.solver.indenter import Indenter

# In units of the radius that the indenter has at the level of the original surface.
_DISTANCES = np.r_[np.linspace(0, 2, 321)[:-1], np.geomspace(2, 30, 80)]
_LINES = 17  # from the middle of a face to an edge


def surface_shape(faces: int) -> tuple[int, int]:
    """Of `Surface.as_array`."""
    return 1 + (_LINES if faces else 1), len(_DISTANCES)


def strip_coordinates(x: np.ndarray, y: np.ndarray, faces: int) -> tuple[np.ndarray, np.ndarray]:
    """The distance of each point's strip from the centre, and its place from mid-face (0) to an edge (1)."""
    radius = np.hypot(x, y)
    if not faces:
        return radius, np.zeros_like(radius)
    half = math.pi / faces
    azimuth = np.abs((np.arctan2(y, x) + half) % (2 * half) - half)
    return radius * np.cos(azimuth), np.tan(azimuth) / math.tan(half)


def average_strips(x: np.ndarray, y: np.ndarray, heights: np.ndarray, faces: int, width: float) -> Profile:
    """The plain profile of a levelled scan, from strips of this `width`. Missing points are NaN.

    It ends with the last strip that has any points, so give only those out to the last strip that is whole.
    `scan.measuring` copes with gaps, borders and coarse pixels too.
    """
    known = np.isfinite(heights)
    distance = strip_coordinates(x, y, faces)[0][known]
    strip = (distance / width).astype(int)
    count = np.bincount(strip)
    return Profile(*(np.bincount(strip, values)[count > 0] / count[count > 0] for values in (distance, heights[known])))


def mean_along_strips(heights: np.ndarray) -> np.ndarray:
    """Of `Surface.heights`."""
    return np.trapezoid(heights, axis=0) / (len(heights) - 1) if len(heights) > 1 else heights[0]


@dataclass(frozen=True)
class Surface:
    """A symmetric surface: `heights` (lines, distances), on lines evenly spaced from mid-face to an edge."""

    faces: int
    distances: np.ndarray
    heights: np.ndarray

    @classmethod
    def from_nodes(cls, points: np.ndarray, indenter: Indenter) -> "Surface":
        """`points` (rings, rays, coordinates) are (z, x) or (z, x, y), in units of the greatest depth."""
        distances = _DISTANCES * indenter.spread * (1 + indenter.truncation)
        rays = points.swapaxes(0, 1)
        heights = np.array([np.interp(distances, ray[:, 1], ray[:, 0]) for ray in rays])
        if indenter.faces:
            places = np.array([np.interp(distances, ray[1:, 1], ray[1:, 2] / ray[1:, 1]) for ray in rays])
            lines = np.linspace(0, math.tan(math.pi / indenter.faces), _LINES)
            heights = np.transpose([np.interp(lines, *strip) for strip in zip(places.T, heights.T, strict=True)])
        return cls(indenter.faces, distances, heights)

    @classmethod
    def from_array(cls, array: np.ndarray, faces: int) -> "Surface":
        return cls(faces, array[0], array[1:])

    def as_array(self) -> np.ndarray:
        """As it is stored: the distances are the first row."""
        return np.vstack([self.distances, self.heights])

    def profile(self) -> Profile:
        return Profile(self.distances, mean_along_strips(self.heights))

    def heights_at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Anywhere around the imprint, as a scan would sample it."""
        from scipy.ndimage import map_coordinates

        distance, place = strip_coordinates(x, y, self.faces)
        column = np.interp(distance, self.distances, np.arange(len(self.distances)))
        return map_coordinates(self.heights, [place * (len(self.heights) - 1), column], order=1, mode="nearest")
