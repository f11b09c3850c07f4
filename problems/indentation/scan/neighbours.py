"""Other imprints in the field, or just beyond it. Lengths are in radii of the rim, and heights in depths."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from simjury.problems.indentation.scan.patch import Patch, fill_gaps
from simjury.problems.indentation.scan.pyramid import Pose

_SHALLOWEST = 0.25  # the least depth of a neighbour
_OWN = 2.3  # of its radii: nearer than this, a neighbour's pile-up is not round, and is left out
_OWN_PIT = 0.5  # a hollow that comes this near to the centre is the measured imprint itself
_AREA_RATIOS = 0.1, 3  # to an imprint of the same depth, outside which a hollow is a pore or a scratch
_FEWEST_CELLS = 6  # measured ones; a hollow with fewer is a spike, spread over the gaps around it
_BEYOND_BORDER = 0.6, 3.4  # the distances from the field at which an unseen neighbour is sought
_FURTHEST = 9  # from the centre, at which one is sought


@dataclass(frozen=True)
class Neighbour:
    """Another imprint, at the offset (u, v) from the measured one."""

    u: float
    v: float
    size: float  # over that of the measured imprint
    seen: bool  # or else inferred from its pile-up

    @property
    def distance(self) -> float:
        return math.hypot(self.u, self.v)

    def covers(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """Whether each point is too near to this neighbour to be used."""
        return (u - self.u) ** 2 + (v - self.v) ** 2 < (_OWN * self.size) ** 2

    def heights(self, u: np.ndarray, v: np.ndarray, radial: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Its heights at these points, as a scaled copy of the imprint, whose height against the radius is `radial`."""
        return self.size * radial(np.sqrt((u - self.u) ** 2 + (v - self.v) ** 2) / self.size)


def find_pits(patch: Patch, z: np.ndarray, pose: Pose) -> list[Neighbour]:
    """The neighbours that are seen in the field.

    They are the hollows that a morphological closing, three radii wide, fills. It leaves steps and slopes as they are.
    """
    tall = 2 * round(1.5 * pose.radius / patch.dy) + 1
    wide = 2 * round(1.5 * pose.radius / patch.dx) + 1
    z = np.pad(ndimage.median_filter(fill_gaps(z), 3), ((tall, tall), (wide, wide)), "edge")
    below = (ndimage.grey_closing(z, (tall, wide)) - z)[tall:-tall, wide:-wide]
    regions, count = ndimage.label(below > _SHALLOWEST)
    u, v = pose.offsets(patch.x, patch.y)
    pits = []
    for apex in ndimage.maximum_position(below, regions, range(1, count + 1)):
        region = regions == regions[apex]
        if np.hypot(u, v)[region].min() < _OWN_PIT or (patch.share[region] > 0).sum() < _FEWEST_CELLS:
            continue
        area = region.sum() * patch.dx * patch.dy / pose.radius**2
        depth = float(below[apex])
        expected_area = 4 * (depth - _SHALLOWEST / 2) ** 2
        if not _AREA_RATIOS[0] < area / expected_area < _AREA_RATIOS[1]:
            continue
        # If the apex is outside the field, the neighbour is taken to be as deep as the measured imprint.
        outward_v = _outward(apex[0], below.shape[0])
        outward_u = _outward(apex[1], below.shape[1])
        beyond = max(1 - depth, 0) if outward_u or outward_v else 0
        pits.append(Neighbour(u[apex] + beyond * outward_u, v[apex] + beyond * outward_v, depth + beyond, seen=True))
    return pits


def _outward(index: int, length: int) -> int:
    """1 for the last two cells of an axis, -1 for the first two, and 0 between them."""
    return int(index >= length - 2) - int(index <= 1)


def places_outside(patch: Patch, pose: Pose) -> list[Neighbour]:
    """Where an imprint may lie whose pile-up alone reaches into the field."""
    (left, right), (top, bottom) = pose.offsets(np.array(patch.bounds[:2]), np.array(patch.bounds[2:]))
    u, v = np.meshgrid(np.arange(left - 3.3, right + 3.4, 0.5), np.arange(top - 3.3, bottom + 3.4, 0.5))
    gap = np.hypot(u - np.clip(u, left, right), v - np.clip(v, top, bottom))
    possible = (gap > _BEYOND_BORDER[0]) & (gap < _BEYOND_BORDER[1]) & (np.hypot(u, v) < _FURTHEST)
    return [Neighbour(a, b, size=1, seen=False) for a, b in zip(u[possible], v[possible], strict=True)]
