"""The connectivity of the half-beam's mesh, which does not depend on its dimensions.

Vertices lie on vertical lines and triangles join neighbouring lines, so a morph that keeps the lines and the
vertices on each in order cannot turn an element inside out. From the clamp, the lines are: the clamp, the
`left` grading, the notch, the `right` grading, the start of the strip, and the free end.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from skfem import MeshTri

from simjury.problems.fem.prisms import Section
from simjury.problems.fem.template import refine, triangulate, vertices_between

END_LINES = 3  # the last lines are graded towards the load, the others towards the tip and the clamp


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
    section: Section
    line: np.ndarray  # of each control point
    station: np.ndarray  # its place in the list of depths that its line uses
    spread: np.ndarray  # (vertices, control points): each vertex as a mean of control points
    advance: np.ndarray  # nodal values of the virtual crack extension
    root: np.ndarray  # from the top face down; this and the rest are nodes
    strip: np.ndarray
    load_point: np.ndarray
    free_end: np.ndarray


@lru_cache(maxsize=16)
def build_template(intervals: Intervals, level: int, supported: bool = False) -> Template:
    """If it is `supported`, the root will rest on the stiffness of the bulk."""
    notch = intervals.left + 2
    tip = intervals.up + 2  # the line of the notch, and the tip's station
    base = tip + intervals.down + 2
    last = notch + intervals.right + 3

    def stations(line: int) -> list[int]:
        """Fine spacing is dropped with distance from the clamp's corner and from the tip."""
        if line > last - END_LINES:
            return list(range(intervals.end + 2))
        dropped = {k for k in range(1, base) if 0 < abs(k - tip) <= (line - notch) // 2}
        return [k for k in range(base + 1) if k not in dropped and (k != 1 or line <= 1)]

    # The second face of the notch has points of its own, drawn a little to the right.
    places = [(line, k, 0) for line in range(last + 1) for k in stations(line)]
    places += [(notch, k, 1) for k in stations(notch) if k < tip]
    point = {place: i for i, place in enumerate(places)}
    drawn = np.array([(line + 0.1 * face, k * base / stations(line)[-1]) for line, k, face in places])

    def down(line: int, face: int = 0) -> list[int]:
        return [point.get((line, k, face), point[line, k, 0]) for k in stations(line)]

    def fan(line: int, k: int) -> list[int]:
        around = [p for (i, j, _), p in point.items() if max(abs(i - line), abs(j - k)) == 1]
        return [point[line, k, 0], *around]

    cut = stations(notch).index(tip)
    outline = [
        *(down(line)[0] for line in range(notch)),
        *down(notch)[:cut],
        *down(notch, face=1)[cut::-1],
        *(down(line)[0] for line in range(notch + 1, last)),
        *down(last),
        *(down(line)[-1] for line in range(last - 1, 0, -1)),
        *down(0)[:0:-1],
    ]
    # Stress is singular at the tip, at both corners of the clamp and at the edge of the strip.
    fans = [fan(notch, tip), fan(0, 0), fan(0, base), fan(last - 1, 0)]
    edges = [edge for line in range(last + 1) for edge in pairwise(down(line))]
    edges += [(centre, p) for centre, *around in fans for p in around]
    mesh, spread = refine(MeshTri(drawn.T.copy(), triangulate(drawn, outline, edges)), level - 1)
    root = vertices_between(spread, down(0))
    section = Section(mesh, singular=[centre for centre, *_ in fans], supported=root if supported else ())

    def nodes_between(points: list[int]) -> np.ndarray:
        return section.nodes_on(vertices_between(spread, points))

    return Template(
        section,
        line=np.array(places)[:, 0],
        station=np.array(places)[:, 1],
        spread=spread,
        advance=section.interpolate(spread[:, fans[0]].sum(axis=1)),
        root=section.nodes_down(root),
        strip=nodes_between([down(last - 1)[0], down(last)[0]]),
        load_point=nodes_between(down(last)[:1]),
        free_end=nodes_between(down(last)),
    )
