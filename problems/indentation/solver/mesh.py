"""The indented half-space: rings about the point of first contact, cut into layers, and for a pyramid into sectors.

The unit of length is the contact radius that a cone would have with neither pile-up nor sink-in.

Results ripple as nodes come into contact. So wherever the contact may end, the rings are in geometric progression.
Since the deformation is self-similar, the error of the mesh then repeats each time that the depth grows by the rings'
ratio, and a mean over one such period removes the ripple.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from skfem import Mesh, MeshHex, MeshQuad

from simjury.problems.fem.newton import Supports
from simjury.problems.fem.solid import Solid
from simjury.problems.fem.template import quadrangulate
from simjury.problems.indentation.solver.indenter import section_area

_FIRST_RING = 0.1  # finer rings at the tip change no result, and turn inside out in soft metals
_LAST_RING = 1000.0
_MAY_TOUCH = 2.5  # the radius within which the surface may touch the indenter
_ROUNDNESS = 0.2  # of a pyramid's rings, from 0 for its own section to 1 for circles
_CROWDING = 0.5  # of the sectors, towards the pyramid's edge
_INWARD_GROWTH = 0.2  # of the rings' spacing, with the logarithm of the radius, from the contact's edge to the tip
_COARSEST_SPACING = 0.6  # of the rings, in the logarithm of the radius
_GRADING_SAMPLES = 4000  # on which `graded` integrates
_THICKENING_RATES = np.linspace(0.01, 10, 1000)  # of the layers; each ring's is interpolated among these


@dataclass(frozen=True)
class Grading:
    """How fine the mesh and the load steps are at level 1. Sizes are steps in the logarithm of the radius."""

    fine: float  # the size where the contact may end
    contact_radii: tuple[float, float]  # between which the contact may end
    growth: float  # of the size, with the logarithm of the radius beyond those
    far: float  # the size in the elastic field, as extrapolated to radius 1
    step: float  # of loading, in the logarithm of the depth, as extrapolated to the end
    # The shares for `Plasticity.anticipate`: at 0 the plastic flow lags, and at 1 it oscillates.
    early_anticipation: float  # in the long steps
    final_anticipation: float  # in the short steps at the end
    layers: int
    top_layer: float  # in radians, where the contact may end
    sectors: int = 0


_CONE = Grading(
    fine=0.014,
    contact_radii=(0.78, 1.16),
    growth=0.06,
    far=0.04,
    step=0.03,
    early_anticipation=0.4,
    final_anticipation=0.4,
    layers=16,
    top_layer=0.015,
)
_PYRAMID = Grading(
    fine=0.04,
    contact_radii=(0.76, 1.16),
    growth=0.1,
    far=0.06,
    step=0.04,
    early_anticipation=0.7,
    final_anticipation=0.2,
    layers=7,
    top_layer=0.03,
)
GRADINGS = {0: _CONE, 3: replace(_PYRAMID, sectors=5), 4: replace(_PYRAMID, sectors=4)}  # by the number of faces


@dataclass(frozen=True)
class HalfSpaceMesh:
    """The part that symmetry leaves: a cone's meridian, or the wedge from the middle of a face to an edge."""

    solid: Solid
    supports: Supports
    grid: np.ndarray  # the node at (ring, layer, ray); the surface is layer 0, and the middle of a face is ray 0
    radii: np.ndarray  # of the rings
    period: float  # the logarithm of the rings' ratio where the contact may end
    copies: int  # of this part in the whole
    touching: np.ndarray  # the nodes that may touch the indenter
    area: np.ndarray  # of the surface about each of those


def graded(size: Callable[[np.ndarray], np.ndarray], start: float, stop: float) -> np.ndarray:
    """Points from `start` towards `stop`, `size(x)` apart."""
    x = np.linspace(start, stop, _GRADING_SAMPLES)
    midpoints = (x[1:] + x[:-1]) / 2
    count = np.r_[0, np.cumsum(np.abs(np.diff(x)) / size(midpoints))]  # of the intervals from `start` to x
    return np.interp(np.arange(count[-1]), count, x)


@lru_cache(maxsize=2)
def mesh_half_space(faces: int, level: float = 1.0) -> HalfSpaceMesh:
    """The mesh for an indenter with so many `faces`. `level` divides the size of the elements in every direction."""
    grading = GRADINGS[faces]
    sectors = round(grading.sectors * level)
    radii, elevation = _meridian(grading, level)
    nodes, grid = _number_nodes(_sweep_meridian(radii, elevation, faces, sectors))
    copies = 2 * faces if faces else 1
    touching = np.unique(grid[radii < _MAY_TOUCH, 0])
    ring_area = 2 * math.pi * np.maximum(radii, radii[1] / 3) * np.gradient(radii)
    area = np.zeros(len(nodes))
    area[grid[:, 0]] = ring_area[:, None]
    return HalfSpaceMesh(
        solid=Solid(_connect(nodes, grid, sectors)),
        supports=_supports(grid, faces),
        grid=grid,
        radii=radii,
        period=grading.fine / level,
        copies=copies,
        touching=touching,
        area=area[touching] / (copies * max(sectors, 1)),
    )


def _meridian(grading: Grading, level: float) -> tuple[np.ndarray, np.ndarray]:
    """The rings' radii, and the angle below the surface of each layer on each ring."""
    low, high = np.log(grading.contact_radii)

    def size(log_radius: np.ndarray) -> np.ndarray:
        inside = np.maximum(low - log_radius, 0)
        outside = np.maximum(log_radius - high, 0)
        near = grading.fine + _INWARD_GROWTH * inside + grading.growth * outside
        # The share of the elastic energy falls as 1 / r, and this spreads the error evenly.
        far = np.minimum(grading.far * np.exp(log_radius / 3), _COARSEST_SPACING)
        return np.where(log_radius > high, np.minimum(near, far), near)

    def refined_size(log_radius: np.ndarray) -> np.ndarray:
        return size(log_radius) / level

    inwards = graded(refined_size, low, math.log(_FIRST_RING))
    outwards = graded(refined_size, low, math.log(_LAST_RING))
    log_radii = np.r_[inwards[:0:-1], outwards[:-1], math.log(_LAST_RING)]

    # Layers thicken geometrically from the surface, and less so where the rings are further apart.
    wanted_tops = grading.top_layer * size(log_radii) / grading.fine
    tops = math.pi / 2 * np.expm1(_THICKENING_RATES / grading.layers) / np.expm1(_THICKENING_RATES)
    rate = np.interp(-wanted_tops, -tops, _THICKENING_RATES)  # negated, since `tops` falls
    rate = np.r_[rate[0], rate][:, None]
    depth = np.linspace(0, 1, round(grading.layers * level) + 1)
    elevation = math.pi / 2 * np.expm1(rate * depth) / np.expm1(rate)
    return np.r_[0, np.exp(log_radii)], elevation


def _sweep_meridian(radii: np.ndarray, elevation: np.ndarray, faces: int, sectors: int) -> np.ndarray:
    """The coordinates at each (ring, layer, ray). They are (z, r) on a cone's one ray, and (z, x, y) for a pyramid."""
    z = (-radii[:, None] * np.sin(elevation))[..., None]
    r = (radii[:, None] * np.cos(elevation))[..., None]
    if not faces:
        return np.stack([z, r], axis=-1)
    turn = np.linspace(0, 1, sectors + 1)
    azimuth = math.pi / faces * (turn + _CROWDING * turn * (1 - turn))
    unit_ring = np.cos(azimuth) ** _ROUNDNESS  # the x of a ring on each ray
    unit_ring *= math.sqrt(math.pi / section_area(faces)) / unit_ring.mean()  # about a unit circle's area
    x = r * unit_ring
    y = x * np.tan(azimuth)
    return np.stack(np.broadcast_arrays(z, x, y), axis=-1)


def _number_nodes(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct nodes among `points`, and the node at each (ring, layer, ray).

    Numbering by rings gives the narrowest band. From the outside in, it lets Newton's method keep the factors of the
    elastic rings.
    """
    point_index = np.arange(points[..., 0].size).reshape(points.shape[:3])
    point_index[0] = 0  # the first ring is one point
    point_index[1:, -1] = point_index[1:, -1, :1]  # the last layer is the axis, which all rays share
    negated_index, grid = np.unique(-point_index, return_inverse=True)
    return points.reshape(-1, points.shape[-1])[-negated_index], grid


def _connect(nodes: np.ndarray, grid: np.ndarray, sectors: int) -> Mesh:
    """Hexahedra between the nodes of `grid`, or quadrilaterals if there are no sectors. They are ordered by ring."""
    template = quadrangulate(grid.shape[0] - 1, grid.shape[1] - 1)
    first_corners = template.p[:, template.t].min(axis=1).astype(int)
    by_ring = np.lexsort(first_corners[::-1])
    ring, layer = first_corners[:, by_ring, None]
    if not sectors:
        corners = [grid[ring + i, layer + j, 0].ravel() for i, j in MeshQuad.elem.doflocs.astype(int)]
        return MeshQuad(nodes.T.copy(), np.array(corners))
    sector = np.arange(sectors)
    corners = [grid[ring + i, layer + j, sector + k].ravel() for i, j, k in MeshHex.elem.doflocs.astype(int)]
    return MeshHex(nodes.T.copy(), np.array(corners))


def _supports(grid: np.ndarray, faces: int) -> Supports:
    """Mirrors through the middle of a face and through an edge. The axis moves along z, and the last ring is fixed."""
    identity = np.eye(3 if faces else 2)
    freedom = np.tile(identity, (grid.max() + 1, 1, 1))
    if faces:
        for ray, azimuth in ((0, 0.0), (-1, math.pi / faces)):
            normal = np.array([0, -math.sin(azimuth), math.cos(azimuth)])
            freedom[grid[..., ray]] = identity - np.outer(normal, normal)
    freedom[grid[:, -1]] = np.outer(identity[0], identity[0])
    freedom[grid[-1]] = 0.0
    return Supports(freedom)
