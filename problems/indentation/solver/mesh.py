"""The specimen: rings about the point of first contact, cut into layers, and for a pyramid swept in sectors.

The unit of length is the contact radius that a cone would have with neither pile-up nor sink-in. Wherever the contact
may end, the rings are in geometric progression. Since the deformation is self-similar, the error of the mesh then
repeats each time that the depth grows by the rings' ratio, and a mean over one such period removes its ripple.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from skfem import MeshHex, MeshQuad

from simjury.problems.fem.newton import Supports
from simjury.problems.fem.solid import Solid
from simjury.problems.fem.template import quadrangulate
from simjury.problems.indentation.solver.indenter import section_area

_FIRST_RING = 0.1
_LAST_RING = 1000.0  # finer rings at the tip change no result, and turn inside out in soft metals
_MAY_TOUCH = 2.5
_ROUNDNESS = 0.2  # of a pyramid's rings, from 0 for its own section to 1 for circles
_CROWDING = 0.5  # of the sectors, towards the pyramid's edge


@dataclass(frozen=True)
class Grading:
    """At level 1. Sizes are steps in the logarithm of the radius."""

    fine: float  # where the contact may end
    between: tuple[float, float]  # the radii at which it may
    growth: float  # of the size, with the logarithm of the radius beyond those
    far: float  # the size in the elastic field, as extrapolated to radius 1
    step: float  # of loading, in the logarithm of the depth, as extrapolated to the end
    anticipation: tuple[float, float]  # in the long steps and the last: at 0 the plastic flow lags, and at 1 it rings
    layers: int
    top_layer: float  # in radians, where the contact may end
    sectors: int = 0


_CONE = Grading(0.014, (0.78, 1.16), 0.06, far=0.04, step=0.03, anticipation=(0.4, 0.4), layers=16, top_layer=0.015)
_PYRAMID = Grading(0.04, (0.76, 1.16), 0.1, far=0.06, step=0.04, anticipation=(0.7, 0.2), layers=7, top_layer=0.03)
GRADINGS = {0: _CONE, 3: replace(_PYRAMID, sectors=5), 4: replace(_PYRAMID, sectors=4)}  # by the number of faces


@dataclass(frozen=True)
class Specimen:
    solid: Solid
    supports: Supports
    grid: np.ndarray  # the node at (ring, layer, ray); the surface is layer 0, and the middle of a face is ray 0
    radii: np.ndarray  # of the rings
    period: float  # the logarithm of the rings' ratio where the contact may end
    copies: int  # of this part in the whole
    touching: np.ndarray  # the nodes that may touch the indenter
    area: np.ndarray  # about each of those


def graded(size: Callable[[np.ndarray], np.ndarray], start: float, stop: float) -> np.ndarray:
    """Points from `start` towards `stop`, `size(x)` apart."""
    x = np.linspace(start, stop, 4000)
    count = np.r_[0, np.cumsum(np.abs(np.diff(x)) / size((x[1:] + x[:-1]) / 2))]
    return np.interp(np.arange(count[-1]), count, x)


@lru_cache(maxsize=2)
def mesh_specimen(faces: int, level: float = 1.0) -> Specimen:
    """`level` divides the size of the elements in every direction."""
    grading = GRADINGS[faces]
    radii, elevation = _section(grading, level)
    z = -radii[:, None] * np.sin(elevation)
    r = radii[:, None] * np.cos(elevation)
    sectors = round(grading.sectors * level)
    if faces:
        turn = np.linspace(0, 1, sectors + 1)
        azimuth = math.pi / faces * (turn + _CROWDING * turn * (1 - turn))
        x = np.cos(azimuth) ** _ROUNDNESS
        x *= math.sqrt(math.pi / section_area(faces)) / x.mean()
        points = np.stack(np.broadcast_arrays(z[..., None], r[..., None] * x, r[..., None] * x * np.tan(azimuth)), -1)
    else:
        points = np.stack([z, r], axis=-1)[:, :, None]

    # The first ring is one point, and the last layer is the axis. Numbering by rings gives the narrowest band, and
    # from the outside in it lets Newton's method keep the factors of the elastic rings.
    grid = np.arange(points[..., 0].size).reshape(points.shape[:3])
    grid[0], grid[1:, -1] = 0, grid[1:, -1, :1]
    kept, grid = np.unique(-grid, return_inverse=True)
    nodes = points.reshape(-1, points.shape[-1])[-kept]
    template = quadrangulate(len(radii) - 1, elevation.shape[1] - 1)
    first = template.p[:, template.t].min(axis=1).astype(int)
    ring, layer = first[:, np.lexsort(first[::-1]), None]
    kind, sector = (MeshHex, np.arange(sectors)) if faces else (MeshQuad, np.zeros(1, int))
    corners = [grid[ring + i, layer + j, sector + sum(k)].ravel() for i, j, *k in kind.elem.doflocs.astype(int)]
    solid = Solid(kind(nodes.T.copy(), np.array(corners)))

    copies = 2 * faces or 1
    near = radii < _MAY_TOUCH
    area = np.zeros(len(nodes))
    area[grid[:, 0]] = (2 * math.pi * np.maximum(radii, radii[1] / 3) * np.gradient(radii))[:, None]
    touching = np.unique(grid[near, 0])
    area = area[touching] / (copies * (sectors or 1))
    return Specimen(solid, _supports(grid, faces), grid, radii, grading.fine / level, copies, touching, area)


def _section(grading: Grading, level: float) -> tuple[np.ndarray, np.ndarray]:
    """The rings' radii, and the angle below the surface of each layer on each ring."""
    low, high = np.log(grading.between)

    def size(x: np.ndarray) -> np.ndarray:
        near = grading.fine + 0.2 * np.maximum(low - x, 0) + grading.growth * np.maximum(x - high, 0)
        # The share of the elastic energy falls as 1 / r, and this spreads the error evenly.
        return np.where(x > high, np.minimum(near, np.minimum(grading.far * np.exp(x / 3), 0.6)), near)

    inner, outer = (graded(lambda x: size(x) / level, low, math.log(end)) for end in (_FIRST_RING, _LAST_RING))
    logarithms = np.r_[inner[:0:-1], outer[:-1], math.log(_LAST_RING)]
    # Layers thicken geometrically from the surface, and less so where the rings are further apart.
    rates = np.linspace(0.01, 10, 1000)
    tops = math.pi / 2 * np.expm1(rates / grading.layers) / np.expm1(rates)
    rate = np.interp(-grading.top_layer * size(logarithms) / grading.fine, -tops, rates)
    rate = np.r_[rate[0], rate][:, None]
    depth = np.linspace(0, 1, round(grading.layers * level) + 1)
    return np.r_[0, np.exp(logarithms)], math.pi / 2 * np.expm1(rate * depth) / np.expm1(rate)


def _supports(grid: np.ndarray, faces: int) -> Supports:
    """Mirrors through the middle of a face and through an edge. The last ring is fixed."""
    unit = np.eye(3 if faces else 2)
    freedom = np.tile(unit, (grid.max() + 1, 1, 1))
    for ray, azimuth in ((0, 0.0), (-1, math.pi / faces)) if faces else ():
        normal = np.array([0, -math.sin(azimuth), math.cos(azimuth)])
        freedom[grid[..., ray]] = unit - np.outer(normal, normal)
    freedom[grid[:, -1]] = np.outer(unit[0], unit[0])
    freedom[grid[-1]] = 0.0
    return Supports(freedom)
