"""Heights on a grid."""

import math
from dataclasses import dataclass

import numpy as np

from simjury.engine.errors import SimjuryError

MOST_PIXELS = 100_000_000


def require_size(pixels: int) -> None:
    """Refuse a scan with more pixels than can be held in memory."""
    if pixels > MOST_PIXELS:
        raise SimjuryError(f"the scan has more than {MOST_PIXELS // 10**6} million pixels; crop it or bin it")


@dataclass(frozen=True, eq=False)
class HeightMap:
    """A scan: heights on a regular grid, with all lengths in micrometres.

    Args:
        heights: A 2D array, in which `heights[row, column]` lies at x = column * dx and y = row * dy. A missing
            height is NaN, infinite or masked, and is stored as NaN.
        dx: The width of a pixel, along a row.
        dy: The height of a pixel, down a column.

    Raises:
        SimjuryError: If the heights are not a 2D array of numbers, or a pixel's size is not positive.

    Example:
        >>> HeightMap(np.zeros((100, 200)), dx=0.5, dy=0.5).size
        (100.0, 50.0)
    """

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
        object.__setattr__(self, "heights", np.asarray(heights))
        object.__setattr__(self, "dx", dx)
        object.__setattr__(self, "dy", dy)

    @property
    def size(self) -> tuple[float, float]:
        """The field's width and height."""
        return self.heights.shape[1] * self.dx, self.heights.shape[0] * self.dy
