"""Other imprints in the field, or just beyond it. Lengths are in radii of the rim, and heights in depths."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from simjury.problems.indentation.scan.patch import Patch, filled
from simjury.problems.indentation.scan.pyramid import Pose

_SHALLOWEST = 0.25
_OWN = 2.3  # of its radii: nearer than this, a neighbour's pile-up is not round, and is left out


@dataclass(frozen=True)
class Neighbour:
    u: float
    v: float
    size: float
    seen: bool  # or else inferred from its pile-up

    @property
    def distance(self) -> float:
        return math.hypot(self.u, self.v)

    def covers(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        return (u - self.u) ** 2 + (v - self.v) ** 2 < (_OWN * self.size) ** 2

    def heights(self, u: np.ndarray, v: np.ndarray, radial: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """It is a scaled copy of the imprint, whose height against the radius is `radial`."""
        return self.size * radial(np.sqrt((u - self.u) ** 2 + (v - self.v) ** 2) / self.size)


def find_pits(patch: Patch, z: np.ndarray, pose: Pose) -> list[Neighbour]:
    """The hollows that a lid three radii wide would cover. It lies flat on a step or a slope."""
    tall, wide = (2 * round(1.5 * pose.radius / step) + 1 for step in (patch.dy, patch.dx))
    z = np.pad(ndimage.median_filter(filled(z), 3), ((tall, tall), (wide, wide)), "edge")
    below = (ndimage.grey_closing(z, (tall, wide)) - z)[tall:-tall, wide:-wide]
    regions, count = ndimage.label(below > _SHALLOWEST)
    u, v = pose.offsets(patch.x, patch.y)
    pits = []
    for apex in ndimage.maximum_position(below, regions, range(1, count + 1)):
        region = regions == regions[apex]
        area = region.sum() * patch.dx * patch.dy / pose.radius**2
        depth = float(below[apex])
        # A pore or a scratch has not the area of an imprint of its depth.
        if np.hypot(u, v)[region].min() < 0.5 or not 0.1 < area / (4 * (depth - _SHALLOWEST / 2) ** 2) < 3:
            continue
        if (patch.share[region] > 0).sum() < 6:  # a spike, spread over the gaps around it
            continue
        out = [(index >= size - 2) * 1 - (index <= 1) for index, size in zip(apex, below.shape, strict=True)]
        beyond = max(1 - depth, 0) * any(out)  # if the apex is outside, it is taken to be as deep as ours
        pits.append(Neighbour(u[apex] + beyond * out[1], v[apex] + beyond * out[0], depth + beyond, True))
    return pits


def places_outside(patch: Patch, pose: Pose) -> list[Neighbour]:
    """Where an imprint may lie whose pile-up alone reaches into the field."""
    (left, right), (top, bottom) = pose.offsets(np.array(patch.bounds[:2]), np.array(patch.bounds[2:]))
    u, v = np.meshgrid(np.arange(left - 3.3, right + 3.4, 0.5), np.arange(top - 3.3, bottom + 3.4, 0.5))
    gap = np.hypot(u - np.clip(u, left, right), v - np.clip(v, top, bottom))
    possible = (gap > 0.6) & (gap < 3.4) & (np.hypot(u, v) < 9)
    return [Neighbour(a, b, 1, False) for a, b in zip(u[possible], v[possible], strict=True)]
