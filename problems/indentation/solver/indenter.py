"""The shapes of the indenters."""

import math
from dataclasses import dataclass

import numpy as np

# Faces, and the angle between a face and the axis. All three displace the same volume at the same depth.
SHAPES = {"cone": (0, 70.3), "vickers": (4, 68.0), "berkovich": (3, 65.27)}


def section_area(faces: int) -> float:
    """The area of a cross-section whose inscribed circle has radius 1. A cone has no faces."""
    return faces * math.tan(math.pi / faces) if faces else math.pi


@dataclass(frozen=True)
class Indenter:
    """A rigid cone or pyramid, whose tip is at the origin and points down.

    Coordinates are (z, x, y), and one face rises along x. The tip is rounded in the section across the middle of a
    face, so a cone's is a sphere.
    """

    faces: int  # 0 for a cone
    angle_deg: float  # between a face and the axis
    tip_radius: float = 0.0

    @property
    def spread(self) -> float:
        """How far a face moves out for each unit of height."""
        return math.tan(math.radians(self.angle_deg))

    @property
    def truncation(self) -> float:
        """How much further a sharp tip would reach."""
        return self.tip_radius * (1 / math.sin(math.radians(self.angle_deg)) - 1)

    def height(self, x: np.ndarray) -> np.ndarray:
        """The height of the face above the tip, at the distances `x` from the axis."""
        on_tip = np.minimum(x, self.tip_radius * math.cos(math.radians(self.angle_deg)))
        return self.tip_radius - np.sqrt(self.tip_radius**2 - on_tip**2) + (x - on_tip) / self.spread

    def distance(self, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far these points lie outside the face, and its outward normals there."""
        below = self.tip_radius - position[:, 0]  # the centre of the tip's arc
        x = position[:, 1]
        tilt = np.full_like(x, math.radians(90 - self.angle_deg))
        if self.tip_radius:
            faces_the_tip = x < below / self.spread
            tilt = np.where(faces_the_tip, np.arctan2(x, below), tilt)
        normal = np.zeros_like(position)
        normal[:, 0] = -np.cos(tilt)
        normal[:, 1] = np.sin(tilt)
        gap = x * normal[:, 1] - below * normal[:, 0] - self.tip_radius
        return gap, normal
