"""Where an imprint lies, from a pyramid fitted to its flanks."""

import math
from dataclasses import dataclass, replace

import numpy as np

from simjury.problems.indentation.scan.patch import robust_std

_TUKEY_WIDTH = 6  # standard deviations, at which a residual's weight reaches zero
_REWEIGHTINGS = 4
_MOST_STEPS = 8  # of Gauss-Newton
_LONGEST_STEP = 0.2  # in radii, or in radians
_LEAST_SCATTER = 0.005  # of the depth, so that a smooth flank's own curvature is not taken for outliers
_FINE_TOLERANCE = 1e-4  # the step at which a fit to levelled heights ends
_ROUGH_TOLERANCE = 3e-3  # the same, before levelling


@dataclass(frozen=True)
class Pose:
    """The position, rotation and size of an imprint in a scan, in micrometres and radians."""

    faces: int  # 0 if it is round
    x: float
    y: float
    rotation: float  # from the x axis towards the y axis, to the middle of the first face
    radius: float  # of the rim at mid-face
    depth: float  # from the rim to the apex

    @property
    def slope(self) -> float:
        """The mean slope of a face, from the apex to the rim."""
        return self.depth / self.radius

    def radius_of_curvature(self, curvature: float) -> float:
        """The radius in micrometres of a surface whose height is `curvature` * r^2, in depths and radii."""
        return self.radius**2 / (2 * curvature * self.depth)

    def offsets(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coordinates (u, v) of points: their offsets from the centre, in radii."""
        return (x - self.x) / self.radius, (y - self.y) / self.radius

    def normals(self) -> np.ndarray:
        """The direction of the middle of each face."""
        return self.rotation + 2 * math.pi * np.arange(self.faces) / self.faces

    def strips(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each point's face, its strip's distance in radii, and its place from one edge (-1) to the next (1)."""
        u, v = self.offsets(x, y)
        face = np.rint((np.arctan2(v, u) - self.rotation) * (self.faces / (2 * math.pi))).astype(int) % self.faces
        cos = np.cos(self.normals())[face]
        sin = np.sin(self.normals())[face]
        distance = u * cos + v * sin
        half_length = np.maximum(distance, 1e-12) * math.tan(math.pi / self.faces)
        place = (v * cos - u * sin) / half_length
        return face, distance, place

    def position(self, face: np.ndarray, distance: np.ndarray, place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of points that are given as `strips` returns them."""
        offset = distance * (1 + 1j * place * math.tan(math.pi / self.faces)) * np.exp(1j * self.normals()[face])
        return self.x + self.radius * offset.real, self.y + self.radius * offset.imag


def robust_weights(residuals: np.ndarray, scale: float) -> np.ndarray:
    """Tukey's biweight, wide enough to leave normal noise nearly alone."""
    return np.maximum(1 - (residuals / (_TUKEY_WIDTH * scale)) ** 2, 0) ** 2


def _least_squares(columns: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The coefficients of `columns` (terms, points) that fit the values best, with these weights."""
    weighted = columns * weights
    return np.linalg.lstsq(weighted @ columns.T, weighted @ values, rcond=1e-12)[0]


def fit_robustly(columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The coefficients of `columns` (terms, points) that fit the values, by iteratively reweighted least squares."""
    weights = np.ones(len(values))
    for _ in range(_REWEIGHTINGS):
        solution = _least_squares(columns, values, weights)
        residuals = values - solution @ columns
        weights = robust_weights(residuals, robust_std(residuals) + 1e-30)
    return solution


def fit_pyramid(pose: Pose, x: np.ndarray, y: np.ndarray, z: np.ndarray, *, levelled: bool) -> tuple[Pose, float]:
    """Move and turn `pose` to fit points of the flanks, by Gauss-Newton. Returns it and its mean misfit in depths.

    The faces may curve. Heights that are not yet `levelled` may tilt as well, and get a stiffer pyramid, so that
    the misfit tells one number of faces from another.
    """
    z = z / pose.depth
    weights = np.ones(len(z))
    tolerance = _FINE_TOLERANCE if levelled else _ROUGH_TOLERANCE
    for _ in range(_MOST_STEPS):
        columns = _pyramid_columns(pose, x, y, levelled=levelled)
        solution = _least_squares(columns, z, weights)
        residuals = z - solution @ columns
        weights = robust_weights(residuals, max(robust_std(residuals), _LEAST_SCATTER))
        step = np.clip(solution[-3:], -_LONGEST_STEP, _LONGEST_STEP)  # the flank's slope is near 1 in these units
        move_x, move_y, turn = step
        pose = replace(
            pose, x=pose.x + move_x * pose.radius, y=pose.y + move_y * pose.radius, rotation=pose.rotation + turn
        )
        if np.abs(step).max() < tolerance:
            break
    return pose, float(np.abs(residuals).mean())


def _pyramid_columns(pose: Pose, x: np.ndarray, y: np.ndarray, *, levelled: bool) -> np.ndarray:
    """The terms of a flank's shape, and then the changes of height from a move along x, one along y, and a turn."""
    u, v = pose.offsets(x, y)
    if pose.faces:
        face, distance, place = pose.strips(x, y)
        normal = pose.normals()[face]
    else:
        distance = np.hypot(u, v)
        place = np.zeros_like(u)
        normal = np.arctan2(v, u)
    shape = [np.ones_like(u), distance, distance**2]
    if levelled:
        shape += [distance**3, distance * place**2, (distance * place) ** 2]
    else:
        shape += [u, v]
    cos = np.cos(normal)
    sin = np.sin(normal)
    turning = v * cos - u * sin if pose.faces else np.zeros_like(u)
    return np.array([*shape, -cos, -sin, turning])
