"""The connectivity of the half-beam's mesh, which does not depend on its dimensions.

Vertices lie on vertical lines and triangles join neighbouring lines, so a morph that keeps the lines and the
vertices on each in order cannot turn an element inside out. From the clamp, the lines are: the clamp, the
`left` grading, the notch, the `right` grading, the start of the strip, and the free end. A station is a depth on a
line, and a control point is a vertex of the template before it is refined.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from skfem import MeshTri

from simjury.problems.fem.prisms import Section
from simjury.problems.fem.template import refine, triangulate, vertices_between

END_LINES = 3  # the last lines are graded towards the load, the others towards the tip and the clamp
_SECOND_FACE_OFFSET = 0.1  # in lines: how far to the right the notch's second face is drawn, for gmsh to tell it apart


@dataclass(frozen=True)
class Intervals:
    """Graded intervals from the cell at the crack tip to the cell at each boundary, and under the load."""

    up: int
    down: int
    left: int
    right: int
    end: int


@dataclass(frozen=True)
class Template:
    """A triangulated section, with the place of each control point, and the nodes that the solver acts on."""

    section: Section
    line: np.ndarray  # of each control point
    station: np.ndarray  # its place in the list of depths that its line uses
    vertex_weights: np.ndarray  # (vertices, control points): each vertex as a mean of control points
    advance: np.ndarray  # nodal values of the virtual crack extension
    root: np.ndarray  # the nodes of the root, from the top face down
    strip: np.ndarray  # the nodes that the `strip` loading holds
    load_point: np.ndarray  # the node at the top of the free end
    free_end: np.ndarray  # all the nodes of that end


class _ControlPoints:
    """The control points of a template, numbered, and drawn on a grid of lines and stations.

    The second face of the notch has points of its own. They have `face` 1, and all the others have 0.
    """

    def __init__(self, intervals: Intervals) -> None:
        # Each grading has one more cell at either end. The strip is one more still.
        self.notch_line = intervals.left + 2
        self.last_line = self.notch_line + intervals.right + 3
        self.tip_station = intervals.up + 2
        self.bottom_station = self.tip_station + intervals.down + 2
        self._end_stations = intervals.end + 2
        self.places = [(line, station, 0) for line in range(self.last_line + 1) for station in self._stations(line)]
        above_tip = [station for station in self._stations(self.notch_line) if station < self.tip_station]
        self.places += [(self.notch_line, station, 1) for station in above_tip]
        self._index = {place: index for index, place in enumerate(self.places)}

    def drawn(self) -> np.ndarray:
        """The coordinates (points, 2) at which they are triangulated. Every line is drawn equally long."""
        x = [line + _SECOND_FACE_OFFSET * face for line, _, face in self.places]
        z = [station * self.bottom_station / self._stations(line)[-1] for line, station, _ in self.places]
        return np.column_stack([x, z])

    def down(self, line: int, face: int = 0) -> list[int]:
        """The points of a line, from the top. From the tip down, the two faces of the notch share theirs."""
        return [
            self._index.get((line, station, face), self._index[line, station, 0]) for station in self._stations(line)
        ]

    def fan(self, line: int, station: int) -> list[int]:
        """The point at this place, and then its neighbours."""
        neighbours = [
            index
            for index, (other_line, other_station, _) in enumerate(self.places)
            if max(abs(other_line - line), abs(other_station - station)) == 1
        ]
        return [self._index[line, station, 0], *neighbours]

    def outline(self) -> list[int]:
        """The boundary, from the top of the clamp: along the top, into the notch and out, and round by the bottom."""
        notch = self.notch_line
        last = self.last_line
        tip = self._stations(notch).index(self.tip_station)
        return [
            *(self.down(line)[0] for line in range(notch)),
            *self.down(notch)[:tip],
            *self.down(notch, face=1)[tip::-1],
            *(self.down(line)[0] for line in range(notch + 1, last)),
            *self.down(last),
            *(self.down(line)[-1] for line in range(last - 1, 0, -1)),
            *self.down(0)[:0:-1],
        ]

    def _stations(self, line: int) -> list[int]:
        """The stations that a line has. Fine spacing is dropped with distance from the tip and the clamp's corner."""
        if line > self.last_line - END_LINES:
            return list(range(self._end_stations))
        reach = (line - self.notch_line) // 2
        dropped = {station for station in range(1, self.bottom_station) if 0 < abs(station - self.tip_station) <= reach}
        if line > 1:
            dropped.add(1)  # it bounds the small cell in the clamp's corner
        return [station for station in range(self.bottom_station + 1) if station not in dropped]


@lru_cache(maxsize=16)
def build_template(intervals: Intervals, level: int, supported: bool = False) -> Template:
    """A template with these `intervals`, halved `level` - 1 times.

    If it is `supported`, the root will rest on the stiffness of the bulk.
    """
    points = _ControlPoints(intervals)
    last = points.last_line
    # Stress is singular at the tip, at both corners of the clamp and at the edge of the strip.
    tip_fan = points.fan(points.notch_line, points.tip_station)
    fans = [tip_fan, points.fan(0, 0), points.fan(0, points.bottom_station), points.fan(last - 1, 0)]
    edges = [edge for line in range(last + 1) for edge in pairwise(points.down(line))]
    edges += [(centre, neighbour) for centre, *neighbours in fans for neighbour in neighbours]
    drawn = points.drawn()
    coarse = MeshTri(drawn.T.copy(), triangulate(drawn, points.outline(), edges))
    mesh, vertex_weights = refine(coarse, level - 1)
    root = vertices_between(vertex_weights, points.down(0))
    section = Section(mesh, singular=[fan[0] for fan in fans], supported=root if supported else ())

    def nodes_between(control_points: list[int]) -> np.ndarray:
        return section.nodes_on(vertices_between(vertex_weights, control_points))

    strip_start = points.down(last - 1)[0]
    free_end = points.down(last)
    places = np.array(points.places)
    return Template(
        section,
        line=places[:, 0],
        station=places[:, 1],
        vertex_weights=vertex_weights,
        advance=section.interpolate(vertex_weights[:, tip_fan].sum(axis=1)),
        root=section.nodes_down(root),
        strip=nodes_between([strip_start, free_end[0]]),
        load_point=nodes_between(free_end[:1]),
        free_end=nodes_between(free_end),
    )
