"""Heights on a grid."""

import math
from dataclasses import dataclass

import numpy as np

from simjury.engine.errors import SimjuryError

MOST_PIXELS = 100_000_000


def require_size(pixels: int) -> None:
    if pixels > MOST_PIXELS:
        raise SimjuryError(f"the scan has more than {MOST_PIXELS // 10**6} million pixels; crop it or bin it")


@dataclass(frozen=True, eq=False)
class HeightMap:
    """`heights[row, column]` lies at x = column * dx, y = row * dy. All in micrometres; NaN or masked where missing."""

    heights: np.ndarray
    dx: float
    dy: float

    def __post_init__(self) -> None:
        try:
            heights: np.ndarray = np.ma.asarray(self.heights, float).filled(np.nan)
            dx = float(self.dx)
            dy = float(self.dy)
        except (TypeError, ValueError) as error:
            raise SimjuryError(f"a scan's heights and pixel sizes must be numbers: {error}") from error
        if heights.ndim != 2 or not heights.size:
            raise SimjuryError(f"a scan's heights need rows and columns, but have the shape {heights.shape}")
        if not (0 < dx < math.inf and 0 < dy < math.inf):
            raise SimjuryError(f"a scan's pixels must have a positive size, not {dx:g} by {dy:g} um")
        require_size(heights.size)
        infinite = np.isinf(heights)
        if infinite.any():
            heights = np.where(infinite, np.nan, heights)
        for name, value in (("heights", np.asarray(heights)), ("dx", dx), ("dy", dy)):
            object.__setattr__(self, name, value)

    @property
    def size(self) -> tuple[float, float]:
        """The field's width and height."""
        return self.heights.shape[1] * self.dx, self.heights.shape[0] * self.dy
