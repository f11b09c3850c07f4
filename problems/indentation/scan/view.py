"""What was seen in a scan, for a picture."""

from dataclasses import dataclass

import numpy as np

from simjury.engine.errors import SimjuryError


@dataclass(frozen=True)
class View:
    """A small levelled map. NaN is missing."""

    heights: np.ndarray
    bounds: tuple[float, float, float, float]  # the least and greatest x, then y; the first row has the least y
    outline: np.ndarray | None = None  # (points, 2): the rim, closed
    centre: tuple[float, float] | None = None
    left_out: np.ndarray | None = None  # dust, seams and neighbours


class ScanRefused(SimjuryError):
    """The scan was read, but cannot be measured. `view` shows why."""

    def __init__(self, reason: str, view: View | None = None) -> None:
        super().__init__(reason)
        self.view = view
