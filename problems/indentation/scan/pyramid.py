"""Where an imprint lies, from a pyramid fitted to its flanks."""

import math
from dataclasses import dataclass, replace

import numpy as np

from simjury.problems.indentation.scan.patch import spread


@dataclass(frozen=True)
class Pose:
    faces: int  # 0 if it is round
    x: float
    y: float
    rotation: float  # from the x axis towards the y axis, to the middle of the first face
    radius: float  # of the rim at mid-face
    depth: float  # from the rim to the apex

    def offsets(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the centre, in radii."""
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
        return face, distance, (v * cos - u * sin) / (np.maximum(distance, 1e-12) * math.tan(math.pi / self.faces))

    def position(self, face: np.ndarray, distance: np.ndarray, place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `strips`."""
        offset = distance * (1 + 1j * place * math.tan(math.pi / self.faces)) * np.exp(1j * self.normals()[face])
        return self.x + self.radius * offset.real, self.y + self.radius * offset.imag


def robust_weights(residuals: np.ndarray, scale: float) -> np.ndarray:
    """Tukey's biweight, wide enough to leave normal noise nearly alone."""
    return np.maximum(1 - (residuals / (6 * scale)) ** 2, 0) ** 2


def _least_squares(columns: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`columns` is (terms, points)."""
    weighted = columns * weights
    return np.linalg.lstsq(weighted @ columns.T, weighted @ values, rcond=1e-12)[0]


def fit_robustly(columns: np.ndarray, values: np.ndarray) -> np.ndarray:
    weights = np.ones(len(values))
    for _ in range(4):
        solution = _least_squares(columns, values, weights)
        residuals = values - solution @ columns
        weights = robust_weights(residuals, spread(residuals) + 1e-30)
    return solution


def fit_pyramid(pose: Pose, x: np.ndarray, y: np.ndarray, z: np.ndarray, *, levelled: bool) -> tuple[Pose, float]:
    """Move and turn `pose` to fit these points of the flanks, by Gauss-Newton. Also the misfit, over the depth.

    The faces may curve. Heights that are not yet `levelled` may tilt as well, and get a stiffer pyramid, so that
    the misfit tells one number of faces from another.
    """
    z, weights = z / pose.depth, np.ones(len(z))
    for _ in range(8):
        u, v = pose.offsets(x, y)
        if pose.faces:
            face, distance, place = pose.strips(x, y)
            normal = pose.normals()[face]
        else:
            distance = np.hypot(u, v)
            place = np.zeros_like(u)
            normal = np.arctan2(v, u)
        shape = [np.ones_like(u), distance, distance**2]
        shape += [distance**3, distance * place**2, (distance * place) ** 2] if levelled else [u, v]
        cos = np.cos(normal)
        sin = np.sin(normal)
        columns = np.array([*shape, -cos, -sin, (v * cos - u * sin) * bool(pose.faces)])
        solution = _least_squares(columns, z, weights)
        residuals = z - solution @ columns
        weights = robust_weights(residuals, max(spread(residuals), 0.005))
        move_x, move_y, turn = moves = np.clip(solution[-3:], -0.2, 0.2)  # the flank's slope is near 1 in these units
        pose = replace(
            pose, x=pose.x + move_x * pose.radius, y=pose.y + move_y * pose.radius, rotation=pose.rotation + turn
        )
        if np.abs(moves).max() < (1e-4 if levelled else 3e-3):
            break
    return pose, float(np.abs(residuals).mean())
