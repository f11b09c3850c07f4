"""A residual surface, simulated or scanned, and its profile averaged over strips (Chen, Fig. 5).

A strip is a ring that follows the indenter's section: a square for a Vickers imprint. The imprint's centre is at the
origin, and the middle of one face lies along x. `faces` is 0 for a cone.
"""

import math
from dataclasses import dataclass

import numpy as np

from simjury.problems.indentation.features import Profile
from simjury.problems.indentation.solver.indenter import Indenter

# The strips of a simulated surface, in units of the radius that the indenter has at the level of the original surface.
_DISTANCES = np.r_[np.linspace(0, 2, 321)[:-1], np.geomspace(2, 30, 80)]
_LINES = 17  # from the middle of a face to an edge


def surface_shape(faces: int) -> tuple[int, int]:
    """The shape of the array that `Surface.as_array` gives."""
    lines = _LINES if faces else 1
    return 1 + lines, len(_DISTANCES)


def strip_coordinates(x: np.ndarray, y: np.ndarray, faces: int) -> tuple[np.ndarray, np.ndarray]:
    """The distance of each point's strip from the centre, and its place from mid-face (0) to an edge (1)."""
    radius = np.hypot(x, y)
    if not faces:
        return radius, np.zeros_like(radius)
    to_edge = math.pi / faces  # the angle from the middle of a face
    from_edge = (np.arctan2(y, x) + to_edge) % (2 * to_edge)
    from_middle = np.abs(from_edge - to_edge)
    return radius * np.cos(from_middle), np.tan(from_middle) / math.tan(to_edge)


def average_strips(x: np.ndarray, y: np.ndarray, heights: np.ndarray, faces: int, width: float) -> Profile:
    """Average a levelled scan over strips, to give its profile.

    The profile ends with the last strip that has any points, so give only those out to the last strip that is whole.
    `scan.measuring` copes with gaps, borders and coarse pixels too.

    Args:
        x: Each point's coordinate from the imprint's centre, towards the middle of a face.
        y: Its coordinate across that direction.
        heights: Its height in the same unit, or NaN if it is missing.
        faces: The indenter's: 4 for Vickers, 3 for Berkovich and 0 for a cone.
        width: The width of a strip, such as one pixel.

    Returns:
        The mean distance and height of each strip that has points.

    Example:
        >>> imprint = measure(average_strips(x, y, heights, faces=4, width=pixel), faces=4)
    """
    known = np.isfinite(heights)
    distance, _ = strip_coordinates(x, y, faces)
    distance = distance[known]
    strip = (distance / width).astype(int)
    count = np.bincount(strip)
    has_points = count > 0

    def mean_by_strip(values: np.ndarray) -> np.ndarray:
        return np.bincount(strip, values)[has_points] / count[has_points]

    return Profile(mean_by_strip(distance), mean_by_strip(heights[known]))


def mean_along_strips(heights: np.ndarray) -> np.ndarray:
    """The mean height of each strip, from `heights` (lines, distances) as a `Surface` has them."""
    if len(heights) == 1:
        return heights[0]
    return np.trapezoid(heights, axis=0) / (len(heights) - 1)


@dataclass(frozen=True)
class Surface:
    """A symmetric surface: `heights` (lines, distances), on lines evenly spaced from mid-face to an edge."""

    faces: int
    distances: np.ndarray
    heights: np.ndarray

    @classmethod
    def from_nodes(cls, points: np.ndarray, indenter: Indenter) -> "Surface":
        """The surface through the nodes of the solver's mesh.

        `points` (rings, rays, coordinates) are (z, x) or (z, x, y), in units of the greatest depth.
        """
        distances = _DISTANCES * indenter.spread * (1 + indenter.truncation)
        rays = points.swapaxes(0, 1)
        heights = np.array([np.interp(distances, ray[:, 1], ray[:, 0]) for ray in rays])
        if indenter.faces:
            # The nodes have moved off their rays, so each strip is resampled at even steps of y / x.
            tangents = np.array([np.interp(distances, ray[1:, 1], ray[1:, 2] / ray[1:, 1]) for ray in rays])
            lines = np.linspace(0, math.tan(math.pi / indenter.faces), _LINES)
            strips = [np.interp(lines, tangents[:, strip], heights[:, strip]) for strip in range(len(distances))]
            heights = np.transpose(strips)
        return cls(indenter.faces, distances, heights)

    @classmethod
    def from_array(cls, array: np.ndarray, faces: int) -> "Surface":
        """Make a surface from a simulation's output `surface`.

        Args:
            array: A row of distances, and then a row of heights for each line.
            faces: The indenter's: 4 for Vickers, 3 for Berkovich and 0 for a cone.

        Returns:
            The surface, in units of the greatest depth.

        Example:
            >>> profile = Surface.from_array(row["surface"], faces=4).profile()
        """
        return cls(faces, array[0], array[1:])

    def as_array(self) -> np.ndarray:
        """The surface as it is stored, with the distances as the first row."""
        return np.vstack([self.distances, self.heights])

    def profile(self) -> Profile:
        """The mean height of each strip, which `features.measure` takes."""
        return Profile(self.distances, mean_along_strips(self.heights))

    def heights_at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Sample the surface anywhere around the imprint, as a scan would.

        Args:
            x: Each point's coordinate from the imprint's centre, towards the middle of a face.
            y: Its coordinate across that direction.

        Returns:
            The height at each point, interpolated linearly.

        Example:
            >>> x, y = np.meshgrid(np.linspace(-10, 10, 200), np.linspace(-10, 10, 200))
            >>> heights = surface.heights_at(x, y)
        """
        from scipy.ndimage import map_coordinates

        distance, place = strip_coordinates(x, y, self.faces)
        column = np.interp(distance, self.distances, np.arange(len(self.distances)))
        line = place * (len(self.heights) - 1)
        return map_coordinates(self.heights, [line, column], order=1, mode="nearest")
