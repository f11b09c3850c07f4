"""Morph a template to one specimen.

Every spacing is a smooth function of the shape, and one template covers all the usual shapes, so the
response has no kinks or jumps there. Other shapes get as many intervals as their proportions ask for.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from simjury.problems.cantilever.beam import Beam, Root
from simjury.problems.cantilever.bulk import BulkMesh, build_bulk_template
from simjury.problems.cantilever.template import END_LINES, Intervals, Template, build_template
from simjury.problems.fem.plane import Uniform
from simjury.problems.fem.prisms import Prisms, Sweep

STRIP = 0.05  # the share of L1 that the `strip` loading holds


@dataclass(frozen=True)
class _Usual:
    """The shapes that share one template, and its intervals."""

    shapes: Mapping[str, tuple[float, float]]
    intervals: Intervals
    behind: int = 4  # intervals in the bulk behind the root
    below: int = 3  # and below it

    def holds(self, beam: Beam) -> bool:
        return all(low <= getattr(beam, name) <= high for name, (low, high) in self.shapes.items())


_SHAPES = {
    "a_b": (0.1, 0.8),
    "w_b": (0.5, 3),
    "L0_b": (0.1, 1),
    "L1_b": (2, 10),
    "theta_deg": (45, 90),
    "nu": (0, 0.45),
}
_SOLID = {
    "rigid": _Usual(_SHAPES, Intervals(up=1, down=3, left=1, right=4, end=2)),
    "elastic": _Usual({**_SHAPES, "L0_b": (0.05, 2)}, Intervals(up=1, down=3, left=2, right=5, end=2)),
}
_PLANE = _Usual(
    {"a_b": (0.03, 0.85), "L0_b": (0.03, 1), "L1_b": (0.7, 10)},
    Intervals(up=3, down=4, left=3, right=5, end=3),
    behind=8,
    below=6,
)
_GROWTH = 6.0  # of neighbouring intervals, for other shapes
# The bulk's extent at each mesh level, in diagonals of the root: to its clamped back and bottom, and to its free side.
# The notch opens under a load that is in balance, so the effect of these faces fades with the cube of the distance.
_BULK_DEPTH = {1: 2.5, 2: 16.0}
_BULK_WIDTH = {1: 1.6, 2: 12.0}


@dataclass(frozen=True)
class BeamMesh:
    template: Template
    prisms: Prisms
    bulk: BulkMesh | None  # none behind a rigid root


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


def mesh_beam(beam: Beam, level: int = 1, plane: bool = False, root: Root = "rigid") -> BeamMesh:
    """Each `level` above 1 halves every triangle's edges and adds layers across the width.

    A `plane` mesh is the section in the plane of symmetry, under plane strain.
    """
    a = beam.a_b
    strip = STRIP * beam.L1_b
    tip = 0.6 * _smooth_min(a, 1 - a, beam.L0_b, beam.L1_b, beam.w_b)
    corner = 0.2 * _smooth_min(a, beam.L0_b, beam.w_b)
    foot = _smooth_min(strip, 0.3)
    right = _Gap(beam.L1_b - strip, tip, foot)
    if root == "rigid":
        up = _Gap(a, corner, tip)
        left = _Gap(beam.L0_b, corner, tip)
    else:  # the top face runs on into the bulk, so that corner is not singular
        up = _Gap(a, 0.3 * a, tip)
        left = _Gap(beam.L0_b, 0.25 * beam.L0_b, tip)

    def down(height: float) -> _Gap:
        return _Gap(height - a, tip, 0.25 * (height - a))

    usual = _PLANE if plane else _SOLID[root]
    least = usual.intervals
    if usual.holds(beam):
        n = least
        layers = 2
    else:
        n = Intervals(
            up=up.intervals(least.up),
            down=down(beam.height).intervals(least.down),
            left=left.intervals(least.left),
            right=right.intervals(least.right),
            end=max(least.end, math.ceil(math.log(beam.height / foot, _GROWTH))),
        )
        layers = 4 if beam.w_b > 100 * tip or beam.nu > 0.45 else 3
    template = build_template(n, level, supported=root == "elastic")
    x = np.r_[0, left.marks(n.left), beam.L0_b + np.r_[0, right.marks(n.right), right.length, beam.L1_b]]
    at_end = template.line >= len(x) - END_LINES

    def at_root(height: float) -> np.ndarray:
        return np.r_[0, up.marks(n.up), a, a + down(height).marks(n.down), height]

    def depths(height: float) -> np.ndarray:
        by_notch = at_root(height)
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
    if root == "rigid":
        return BeamMesh(template, prisms, None)
    return BeamMesh(template, prisms, _mesh_bulk(beam, level, usual, sweep, at_root(beam.height), at_root(1)))


def _mesh_bulk(beam: Beam, level: int, usual: _Usual, sweep: Sweep, middle: np.ndarray, side: np.ndarray) -> BulkMesh:
    """The bulk behind a beam whose root has stations at these depths, in the plane of symmetry and at the side face."""
    diagonal = math.hypot(beam.height, beam.w_b)
    half_width = beam.w_b / 2
    depth = _BULK_DEPTH[level] * diagonal

    def count(first: float, last: float, least: int) -> int:
        """Intervals that grow from one of size `first` until they end at `last`."""
        needed = 0 if usual.holds(beam) else 1 + math.ceil(math.log(last / first, _GROWTH))
        return max(least + level - 1, needed)

    def first_below(height: float) -> float:
        return 0.25 * (height - beam.a_b)  # as the beam's last cell, on the other side of that singular edge

    first_behind = 1.5 * _smooth_min(beam.L0_b, beam.w_b, 0.3)
    behind = count(first_behind, depth, usual.behind)
    below = count(first_below(1), depth, usual.below)
    template = build_bulk_template(len(middle) - 1, below, behind, level)
    x = np.r_[0, -np.geomspace(first_behind, depth, behind)]

    def depths(at_root: np.ndarray) -> np.ndarray:
        under = at_root[-1] + np.geomspace(first_below(at_root[-1]), depth, below)
        return template.spread @ np.r_[at_root, under][template.station]

    if not isinstance(sweep, Uniform):
        first_beside = 0.35 * _smooth_min(half_width, 1) * 0.2 ** (level - 1)
        width = _BULK_WIDTH[level] * diagonal
        beside = np.geomspace(first_beside, width, count(first_beside, width, least=level + 1))
        sweep = Sweep([*sweep.breaks, *(1 + beside / half_width)], order=3)
    prisms = Prisms(
        template.section, sweep, template.spread @ x[template.line], depths(middle), depths(side), half_width
    )
    return BulkMesh(template, prisms)


def _smooth_min(*lengths: float) -> float:
    """A little under the least length. `min` itself would put kinks in the response."""
    return sum(length**-2 for length in lengths) ** -0.5


@cache
def _sweep(layers: int) -> Sweep:
    """Cubic layers that thin towards the side face, where the root's edge and the front's end are singular."""
    ratio = 0.22 if layers == 2 else 0.3
    return Sweep([*(1 - ratio ** np.arange(layers)), 1.0], order=3)
