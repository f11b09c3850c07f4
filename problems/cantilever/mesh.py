"""Morph a template to one specimen.

Every spacing is a smooth function of the shape, and one template covers all the usual shapes, so the
response has no kinks or jumps there. `_USUAL_3D` and `_USUAL_2D` give their ranges. Other shapes get as many intervals
as their proportions ask for, so outside those ranges the response steps by a fraction of the mesh error.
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
class _UsualShapes:
    """The shapes that share one template, and its intervals."""

    ranges: Mapping[str, tuple[float, float]]  # by the names of the beam's quantities
    intervals: Intervals
    behind: int = 4  # intervals in the bulk behind the root
    below: int = 3  # and below it

    def covers(self, beam: Beam) -> bool:
        return all(low <= getattr(beam, name) <= high for name, (low, high) in self.ranges.items())


_RANGES_3D = {
    "a_b": (0.1, 0.8),
    "w_b": (0.5, 3),
    "L0_b": (0.1, 1),
    "L1_b": (2, 10),
    "theta_deg": (45, 90),
    "nu": (0, 0.45),
}
_USUAL_3D = {
    "rigid": _UsualShapes(_RANGES_3D, Intervals(up=1, down=3, left=1, right=4, end=2)),
    "elastic": _UsualShapes({**_RANGES_3D, "L0_b": (0.05, 2)}, Intervals(up=1, down=3, left=2, right=5, end=2)),
}
_USUAL_2D = _UsualShapes(
    {"a_b": (0.03, 0.85), "L0_b": (0.03, 1), "L1_b": (0.7, 10)},
    Intervals(up=3, down=4, left=3, right=5, end=3),
    behind=8,
    below=6,
)
_GROWTH = 6.0  # the greatest ratio of neighbouring intervals, for other shapes

# The sizes of the cells at singular points, each as a share of the shortest length nearby.
_TIP_CELL = 0.6
_CORNER_CELL = 0.2  # at the top of a rigid root
_BOTTOM_CELL = 0.25  # on either side of the root's bottom edge
_ELASTIC_CORNER_DEPTH = 0.3  # at the top of an elastic root
_ELASTIC_CORNER_LENGTH = 0.25
_BEHIND_ROOT_CELL = 1.5
_BESIDE_ROOT_CELL = 0.35
_BESIDE_ROOT_REFINEMENT = 0.2  # the factor on that cell with each mesh level
_LONGEST_LOCAL_LENGTH = 0.3  # in units of b: a cell at the strip or behind the root is not scaled by any longer one

# Layers across the half-width, at mesh level 1.
_USUAL_LAYERS = 2
_OTHER_LAYERS = 3
_MOST_LAYERS = 4  # for a very wide beam, or a nearly incompressible one
_VERY_WIDE = 100  # in tip cells
_NEARLY_INCOMPRESSIBLE = 0.45  # Poisson's ratio
_LAYERS_PER_LEVEL = 2
_LAYER_ORDER = 3
_USUAL_THINNING = 0.22  # the ratio of each layer's distance from the side face to that of the one before
_OTHER_THINNING = 0.3

# The bulk's extent at each mesh level, in diagonals of the root: to its clamped back and bottom, and to its free side.
# The notch opens under a load that is in balance, so the effect of these faces fades with the cube of the distance.
_BULK_DEPTH = {1: 2.5, 2: 16.0}
_BULK_WIDTH = {1: 1.6, 2: 12.0}


@dataclass(frozen=True)
class BeamMesh:
    """A template, morphed to half of one specimen."""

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
        """The logits of where the first cell ends and the last begins, as shares of the length."""
        return -math.log(self.length / self.first - 1), math.log(self.length / self.last - 1)

    def intervals(self, least: int) -> int:
        """How many intervals the grading between the two cells needs."""
        start, stop = self._logits
        return max(least, math.ceil((stop - start) / math.log(_GROWTH)))

    def marks(self, intervals: int) -> np.ndarray:
        """Positions whose spacing grows in proportion to the distance from the nearer end."""
        return self.length / (1 + np.exp(-np.linspace(*self._logits, intervals + 1)))


class _Spacing:
    """The cells at one beam's singular points, and the gaps between them, which are named as in `Intervals`."""

    def __init__(self, beam: Beam, root: Root) -> None:
        self._beam = beam
        a = beam.a_b
        strip = STRIP * beam.L1_b
        self.tip_cell = _TIP_CELL * _smooth_min(a, 1 - a, beam.L0_b, beam.L1_b, beam.w_b)
        self._strip_cell = _smooth_min(strip, _LONGEST_LOCAL_LENGTH)
        self._right = _Gap(beam.L1_b - strip, self.tip_cell, self._strip_cell)
        if root == "rigid":
            corner_cell = _CORNER_CELL * _smooth_min(a, beam.L0_b, beam.w_b)
            self._up = _Gap(a, corner_cell, self.tip_cell)
            self._left = _Gap(beam.L0_b, corner_cell, self.tip_cell)
        else:  # the top face runs on into the bulk, so that corner is not singular
            self._up = _Gap(a, _ELASTIC_CORNER_DEPTH * a, self.tip_cell)
            self._left = _Gap(beam.L0_b, _ELASTIC_CORNER_LENGTH * beam.L0_b, self.tip_cell)

    def intervals(self, least: Intervals) -> Intervals:
        """As many as the beam's proportions ask for."""
        height = self._beam.height
        under_load = math.ceil(math.log(height / self._strip_cell, _GROWTH))
        return Intervals(
            up=self._up.intervals(least.up),
            down=self._down(height).intervals(least.down),
            left=self._left.intervals(least.left),
            right=self._right.intervals(least.right),
            end=max(least.end, under_load),
        )

    def lines(self, intervals: Intervals) -> np.ndarray:
        """The x of each of the template's lines."""
        from_notch = np.r_[0, self._right.marks(intervals.right), self._right.length, self._beam.L1_b]
        return np.r_[0, self._left.marks(intervals.left), self._beam.L0_b + from_notch]

    def root_stations(self, intervals: Intervals, height: float) -> np.ndarray:
        """The depths of the stations on all but the last lines, where the section has this `height`."""
        a = self._beam.a_b
        return np.r_[0, self._up.marks(intervals.up), a, a + self._down(height).marks(intervals.down), height]

    def end_stations(self, intervals: Intervals, height: float) -> np.ndarray:
        """The depths of the stations on the last lines, which are graded towards the load."""
        return np.r_[0, np.geomspace(self._strip_cell, height, intervals.end + 1)]

    def _down(self, height: float) -> _Gap:
        return _Gap(height - self._beam.a_b, self.tip_cell, _bottom_cell(self._beam, height))


def mesh_beam(beam: Beam, level: int = 1, plane: bool = False, root: Root = "rigid") -> BeamMesh:
    """The mesh of half of `beam`, and of the bulk behind an elastic `root`.

    Each `level` above 1 halves every triangle's edges and adds layers across the width. A `plane` mesh is the section
    in the plane of symmetry, under plane strain.
    """
    spacing = _Spacing(beam, root)
    usual = _USUAL_2D if plane else _USUAL_3D[root]
    if usual.covers(beam):
        intervals = usual.intervals
        layers = _USUAL_LAYERS
    else:
        intervals = spacing.intervals(least=usual.intervals)
        needs_most = beam.w_b > _VERY_WIDE * spacing.tip_cell or beam.nu > _NEARLY_INCOMPRESSIBLE
        layers = _MOST_LAYERS if needs_most else _OTHER_LAYERS
    template = build_template(intervals, level, supported=root == "elastic")
    lines = spacing.lines(intervals)
    is_at_end = template.line >= len(lines) - END_LINES

    def vertex_depths(height: float) -> np.ndarray:
        at_root = spacing.root_stations(intervals, height)
        stations = np.r_[at_root, spacing.end_stations(intervals, height)]
        index = np.where(is_at_end, len(at_root) + template.station, template.station)
        return template.vertex_weights @ stations[index]

    sweep = Uniform() if plane else _sweep(layers + _LAYERS_PER_LEVEL * (level - 1))
    x = template.vertex_weights @ lines[template.line]
    # The keel is deepest in the plane of symmetry. At the side face the height is b, which is 1.
    prisms = Prisms(template.section, sweep, x, vertex_depths(beam.height), vertex_depths(1), beam.w_b / 2)
    if root == "rigid":
        return BeamMesh(template, prisms, None)
    middle = spacing.root_stations(intervals, beam.height)
    side = spacing.root_stations(intervals, 1)
    return BeamMesh(template, prisms, _mesh_bulk(beam, level, usual, sweep, middle, side))


def _mesh_bulk(
    beam: Beam, level: int, usual: _UsualShapes, sweep: Sweep, middle: np.ndarray, side: np.ndarray
) -> BulkMesh:
    """The bulk behind a beam whose root has stations at these depths, in the plane of symmetry and at the side face."""
    diagonal = math.hypot(beam.height, beam.w_b)
    half_width = beam.w_b / 2
    depth = _BULK_DEPTH[level] * diagonal

    def count_intervals(first: float, last: float, least: int) -> int:
        """How many intervals there are, if they grow from one of size `first` until they end at `last`."""
        needed = 0 if usual.covers(beam) else 1 + math.ceil(math.log(last / first, _GROWTH))
        return max(least + level - 1, needed)

    first_behind = _BEHIND_ROOT_CELL * _smooth_min(beam.L0_b, beam.w_b, _LONGEST_LOCAL_LENGTH)
    behind = count_intervals(first_behind, depth, usual.behind)
    below = count_intervals(_bottom_cell(beam, 1), depth, usual.below)
    template = build_bulk_template(len(middle) - 1, below, behind, level)
    lines = np.r_[0, -np.geomspace(first_behind, depth, behind)]

    def vertex_depths(at_root: np.ndarray) -> np.ndarray:
        height = at_root[-1]
        under_root = height + np.geomspace(_bottom_cell(beam, height), depth, below)
        return template.vertex_weights @ np.r_[at_root, under_root][template.station]

    if not isinstance(sweep, Uniform):
        first_beside = _BESIDE_ROOT_CELL * _smooth_min(half_width, 1) * _BESIDE_ROOT_REFINEMENT ** (level - 1)
        width = _BULK_WIDTH[level] * diagonal
        layers = count_intervals(first_beside, width, least=level + 1)
        beside = np.geomspace(first_beside, width, layers)
        sweep = Sweep([*sweep.breaks, *(1 + beside / half_width)], _LAYER_ORDER)
    x = template.vertex_weights @ lines[template.line]
    prisms = Prisms(template.section, sweep, x, vertex_depths(middle), vertex_depths(side), half_width)
    return BulkMesh(template, prisms)


def _bottom_cell(beam: Beam, height: float) -> float:
    """The size of the cells above and below the root's bottom edge, where the section has this `height`."""
    return _BOTTOM_CELL * (height - beam.a_b)


def _smooth_min(*lengths: float) -> float:
    """A little under the least length. `min` itself would put kinks in the response."""
    return sum(length**-2 for length in lengths) ** -0.5


@cache
def _sweep(layers: int) -> Sweep:
    """Cubic layers that thin towards the side face, where the root's edge and the front's end are singular."""
    ratio = _USUAL_THINNING if layers == _USUAL_LAYERS else _OTHER_THINNING
    return Sweep([*(1 - ratio ** np.arange(layers)), 1.0], _LAYER_ORDER)
