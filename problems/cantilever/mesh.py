"""Morph a template to one specimen.

Every spacing is a smooth function of the shape, and one template covers the paper's whole box, so the
response has no kinks or jumps there. Other shapes get as many intervals as their proportions ask for.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from simjury.problems.cantilever.beam import Beam
from simjury.problems.cantilever.template import END_LINES, Intervals, Template, build_template
from simjury.problems.fem.plane import Uniform
from simjury.problems.fem.prisms import Prisms, Sweep

STRIP = 0.05  # the share of L1 that the `strip` loading holds

_USUAL_SHAPES = {
    "a_b": (0.1, 0.8),
    "w_b": (0.5, 3),
    "L0_b": (0.1, 1),
    "L1_b": (2, 10),
    "theta_deg": (45, 90),
    "nu": (0, 0.45),
}
_USUAL = Intervals(up=1, down=3, left=1, right=4, end=2)
_PLANE_SHAPES = {"a_b": (0.03, 0.85), "L0_b": (0.03, 1), "L1_b": (0.7, 10)}
_PLANE = Intervals(up=3, down=4, left=3, right=5, end=3)
_GROWTH = 6.0  # of neighbouring intervals, for other shapes


@dataclass(frozen=True)
class BeamMesh:
    template: Template
    prisms: Prisms


@dataclass(frozen=True)
class _Gap:
    """The distance between two singular points, with a cell of given size at each end."""

    length: float
    first: float
    last: float

    @property
    def _logits(self) -> tuple[float, float]:
        return -math.log(self.length / self.first - 1), math.log(self.length / self.last - 1)

    def intervals(self, least: int) -> int:
        start, stop = self._logits
        return max(least, math.ceil((stop - start) / math.log(_GROWTH)))

    def marks(self, intervals: int) -> np.ndarray:
        """Positions whose spacing grows in proportion to the distance from the nearer end."""
        return self.length / (1 + np.exp(-np.linspace(*self._logits, intervals + 1)))


def mesh_beam(beam: Beam, level: int = 1, plane: bool = False) -> BeamMesh:
    """Each `level` above 1 halves every triangle's edges and adds layers across the width.

    A `plane` mesh is the section in the plane of symmetry, under plane strain.
    """
    a, strip = beam.a_b, STRIP * beam.L1_b
    tip = 0.6 * _smooth_min(a, 1 - a, beam.L0_b, beam.L1_b, beam.w_b)
    corner, foot = 0.2 * _smooth_min(a, beam.L0_b, beam.w_b), _smooth_min(strip, 0.3)
    up, left, right = _Gap(a, corner, tip), _Gap(beam.L0_b, corner, tip), _Gap(beam.L1_b - strip, tip, foot)

    def down(height: float) -> _Gap:
        return _Gap(height - a, tip, 0.25 * (height - a))

    shapes, least = (_PLANE_SHAPES, _PLANE) if plane else (_USUAL_SHAPES, _USUAL)
    if all(low <= getattr(beam, name) <= high for name, (low, high) in shapes.items()):
        n, layers = least, 2
    else:
        n = Intervals(
            up=up.intervals(least.up),
            down=down(beam.height).intervals(least.down),
            left=left.intervals(least.left),
            right=right.intervals(least.right),
            end=max(least.end, math.ceil(math.log(beam.height / foot, _GROWTH))),
        )
        layers = 4 if beam.w_b > 100 * tip or beam.nu > 0.45 else 3
    template = build_template(n, level)
    x = np.r_[0, left.marks(n.left), beam.L0_b + np.r_[0, right.marks(n.right), right.length, beam.L1_b]]
    at_end = template.line >= len(x) - END_LINES

    def depths(height: float) -> np.ndarray:
        by_notch = np.r_[0, up.marks(n.up), a, a + down(height).marks(n.down), height]
        by_load = np.r_[0, np.geomspace(foot, height, n.end + 1)]
        return template.spread @ np.r_[by_notch, by_load][template.station + at_end * len(by_notch)]

    sweep = Uniform() if plane else _sweep(layers + 2 * (level - 1))
    prisms = Prisms(
        template.section,
        sweep,
        template.spread @ x[template.line],
        depths(beam.height),
        depths(1),
        beam.w_b / 2,
    )
    return BeamMesh(template, prisms)


def _smooth_min(*lengths: float) -> float:
    """A little under the least length. `min` itself would put kinks in the response."""
    return sum(length**-2 for length in lengths) ** -0.5


@cache
def _sweep(layers: int) -> Sweep:
    """Cubic layers that thin towards the side face, where the clamp's edge and the front's end are singular."""
    ratio = 0.22 if layers == 2 else 0.3
    return Sweep([*(1 - ratio ** np.arange(layers)), 1.0], order=3)
