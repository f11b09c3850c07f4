"""The specimen's shape and material."""

import math
from dataclasses import dataclass
from typing import Literal

from simjury.engine.errors import SimjuryError

# What holds the beam: a rigid clamp, as in Liu et al., or bulk of the same material, as when it is milled.
Root = Literal["rigid", "elastic"]

# The ranges that can be solved go far beyond real specimens.
# Past them, the graded mesh would grow without bound or lose its accuracy.
_SOLVABLE = {
    "a_b": (0.001, 0.995),
    "w_b": (0.02, 20.0),
    "L0_b": (0.002, 50.0),
    "L1_b": (0.1, 200.0),
    "theta_deg": (20.0, 90.0),
    "nu": (-0.99, 0.4999),
}


@dataclass(frozen=True)
class Beam:
    """A notched cantilever, with lengths in units of b, the height of the rectangle above the keel.

    x runs from the root, y from the plane of symmetry, and z down from the flat top.
    """

    a_b: float  # depth of the notch
    w_b: float  # width
    L0_b: float  # from the root to the notch
    L1_b: float  # from the notch to the loaded end
    theta_deg: float = 45.0  # 45 is the paper's pentagon, 90 a rectangle
    nu: float = 0.3

    def __post_init__(self) -> None:
        if self.a_b >= 1:
            raise SimjuryError(
                f"a_b = {self.a_b:g}: the notch is deeper than the beam; a_b must be below 1 (b leaves out the keel)"
            )
        for name, (low, high) in _SOLVABLE.items():
            value = getattr(self, name)
            if not low <= value <= high:
                raise SimjuryError(f"{name} = {value:g}: it must lie between {low:g} and {high:g}")

    @property
    def height(self) -> float:
        """Total height in the plane of symmetry."""
        return 1 + self.w_b / (2 * math.tan(math.radians(self.theta_deg)))

    @property
    def length(self) -> float:
        """From the root to the loaded end."""
        return self.L0_b + self.L1_b
