"""What the specimen's surface was before the imprint, fitted to the far field.

Beyond two radii the pile-up is round, and it ends in the r^-3 tail of a buried elastic source. That tail is fitted
with the background, or it would pass for curvature. Lengths are in radii of the rim, and heights in depths.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from simjury.problems.indentation.scan.neighbours import Neighbour, find_pits, places_outside
from simjury.problems.indentation.scan.patch import Patch, spread
from simjury.problems.indentation.scan.pyramid import Pose, robust_weights
from simjury.problems.indentation.scan.seams import Seam, find_seams

FAR = 2.0
VOLUME_PER_BOWL = 83  # what a bowl does to the feature `volume`, by its integral over a square's strips
_POWERS = np.array([3, 5, 7])  # of FAR / r, in the tail
# The mean of their coefficients over simulated metals, and a square root of their covariance, widened a little.
# `scripts/bench/scans.py --only tail` measures them on cones.
_TAIL_MEAN = np.array([0.037, -0.025, 0.007])
_TAIL_ROOT = np.array([[0.026, 0, 0], [-0.051, 0.024, 0], [0.021, -0.02, 0.006]])
_UNEQUAL_TAIL = 0.005  # how far an anisotropic metal's may be from round
_PLANE = slice(0, 3)
_SADDLE = slice(3, 5)
_BOWL = 5
_TAIL = slice(6, 9)
_OTHERS = 11
_BLOCK = 0.6  # roughness is taken to be independent from one block of this size to the next
_LEAST_NOISE = 1e-4
_LEAST_ROUGHNESS = 1e-3
_TAIL_AS_BOWL = 2.5e-5  # what the error in the form of the tail may pass for
_COSTLY = 1e-4  # a doubt about the bowl that would outweigh the noise of a polished surface
_MOST_OUTSIDE = 6


@dataclass(frozen=True)
class Curvature:
    """The height is bowl * r^2 + saddle * r^2 cos 2(angle). A cylinder has both, of one size."""

    bowl: float
    saddle: float
    doubt: float  # the standard deviation of `bowl`, as far as the scan alone can tell
    fitted: bool  # or else it is that of a plane, a cylinder or a saddle, from which the scan shows no departure

    @property
    def volume_error(self) -> float:
        """What the doubt does to the feature `volume`."""
        return VOLUME_PER_BOWL * self.doubt


def _blocks(u: np.ndarray, v: np.ndarray, size: float) -> np.ndarray:
    """A number for the square in which each point lies."""
    column, row = (((values - values.min(initial=0)) / size).astype(int) for values in (u, v))
    return row * (column.max(initial=0) + 1) + column


class Background:
    """A plane, curvature, an offset for each stitched tile and the tails of neighbours, by robust regression."""

    def __init__(self, patch: Patch, z: np.ndarray, pose: Pose) -> None:
        """`z` is the patch's heights, roughly levelled."""
        self._patch = patch
        self._pose = pose
        self._z = z / pose.depth
        self._u, self._v = pose.offsets(patch.x, patch.y)
        self._r = np.hypot(self._u, self._v)
        # A triangle's corners reach further than a square's.
        self._clear = np.minimum(self._r, math.sqrt(2) * pose.strips(patch.x, patch.y)[1])
        self.seams: list[Seam] = []
        self.neighbours = find_pits(patch, self._z, pose)
        self._tiles = np.zeros(0, int)
        self._terms = np.r_[np.zeros(_TAIL.start), _TAIL_MEAN]
        self._near = np.array([0.0, FAR]), np.full(2, _TAIL_MEAN.sum())
        self._fit()
        for _ in range(2):  # a high step may hide a low one
            seams = find_seams(patch, np.where(self._usable(FAR - 0.3), self._residuals(), np.nan), (pose.x, pose.y))
            if seams or self.neighbours:
                self._fit(self.seams + seams)
            self._drop_idle(seams)
            if not set(seams) & set(self.seams):
                break
        for _ in range(_MOST_OUTSIDE):
            found = self._find_outside()
            if not found:
                break
            self.neighbours.append(found)
            self._fit()
        self.curvature = self._settle_curvature()
        odd = self._usable(FAR) & (np.abs(self._residuals()) > 5 * max(self.roughness, _LEAST_ROUGHNESS))
        self._blemished = ndimage.binary_dilation(odd)

    def heights(self, x: np.ndarray, y: np.ndarray, *, neighbours: bool = True) -> np.ndarray:
        """In micrometres, without the imprint's own tail."""
        u, v = self._pose.offsets(x, y)
        level, along_u, along_v, stretch, twist, bowl = self._terms[: _TAIL.start]
        heights = level + u * (along_u + (bowl + stretch) * u + 2 * twist * v) + v * (along_v + (bowl - stretch) * v)
        others = [*zip(self._terms[_OTHERS:], self._other_columns(x, y), strict=True)]
        for term, column in others[0 if neighbours else len(self.neighbours) :]:
            heights += term * column
        return self._pose.depth * heights

    def tail(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The imprint's own, in micrometres."""
        return self._pose.depth * self._radial(np.hypot(*self._pose.offsets(x, y)))

    def spoilt(self, x: np.ndarray, y: np.ndarray, cell: float) -> np.ndarray:
        """Where cells of this size hold dust, a scratch, a seam or a neighbour."""
        return self._blemished[self._patch.index(x, y)] | self._covered(x, y, cell)

    def _covered(self, x: np.ndarray, y: np.ndarray, cell: float) -> np.ndarray:
        covered = np.zeros(x.shape, bool)
        for seam in self.seams:
            covered |= np.abs(seam.across(x, y)) < 0.7 * cell + 0.3 * self._patch.cell
        for neighbour in self.neighbours:
            covered |= neighbour.covers(*self._pose.offsets(x, y))
        return covered

    def _usable(self, beyond: float) -> np.ndarray:
        patch = self._patch
        return np.isfinite(self._z) & (self._clear > beyond) & ~self._covered(patch.x, patch.y, patch.cell)

    def _residuals(self) -> np.ndarray:
        return self._z - self.heights(self._patch.x, self._patch.y) / self._pose.depth - self._radial(self._r)

    def _radial(self, r: np.ndarray) -> np.ndarray:
        inverse = FAR / np.maximum(r, FAR)
        square = inverse * inverse
        (third, fifth, seventh) = self._terms[_TAIL]
        tail = inverse * square * (third + square * (fifth + square * seventh))
        tail[r < FAR] = np.interp(r[r < FAR], *self._near)
        return tail

    def _tile(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return sum(((seam.across(x, y) > 0) << bit for bit, seam in enumerate(self.seams)), np.zeros(x.shape, int))

    def _other_columns(self, x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
        tile = self._tile(x, y)
        offsets = self._pose.offsets(x, y)
        return [
            *(neighbour.heights(*offsets, self._radial) for neighbour in self.neighbours),
            *(tile == one for one in self._tiles),
        ]

    def _drop_idle(self, seams: list[Seam]) -> None:
        """A step is kept only if the far field is flatter for it. Scan lines and scratches offer many that fail."""
        for seam in sorted(seams, key=lambda seam: seam.height):
            before = self.seams
            noise = self.noise
            limit = 5 * max(self.roughness, _LEAST_ROUGHNESS)
            outliers = (np.abs(self._left) > limit).mean()
            self._fit([other for other in before if other != seam])
            if self.noise > 1.08 * noise or (np.abs(self._left) > limit).mean() > outliers + 0.01:
                self._fit(before)

    def _fit(self, seams: list[Seam] | None = None) -> None:
        """The prior on the tail matters only in a tight field, where it alone tells the tail from a bowl."""
        if seams is not None:
            self.seams = seams
            self._tiles = np.unique(self._tile(self._patch.x, self._patch.y))[1:]
        patch = self._patch
        self._far = self._usable(FAR)
        u, v, r, z = (values[self._far] for values in (self._u, self._v, self._r, self._z))
        saddle = np.array([u * u - v * v, 2 * u * v])
        tail = (FAR / r) ** _POWERS[:, None]
        others = self._other_columns(patch.x[self._far], patch.y[self._far])
        self._columns = columns = np.array([r**0, u, v, *saddle, r * r, *tail, *(saddle * tail[0] / r**2), *others])
        mean = np.zeros(len(columns))
        widths = np.full(len(columns), 10.0)
        mean[_TAIL] = _TAIL_MEAN
        widths[_TAIL.stop : _OTHERS] = _UNEQUAL_TAIL
        for index, neighbour in enumerate(self.neighbours, _OTHERS):
            mean[index] = 1
            widths[index] = 0.2 if neighbour.seen else 0.5
        prior = np.diag(widths**-2.0)
        prior[_TAIL, _TAIL] = np.linalg.inv(_TAIL_ROOT @ _TAIL_ROOT.T)
        area = patch.share[self._far] * (patch.dx * patch.dy / self._pose.radius**2)
        self._blocks = _blocks(u, v, _BLOCK)
        self._weights = area
        self.noise = 1e-3
        for _ in range(5):
            weighted = columns * (self._weights / self.noise**2)
            self._covariance = np.linalg.inv(weighted @ columns.T + prior)
            self._terms = self._covariance @ (weighted @ z + prior @ mean)
            self._left = z - self._terms @ columns
            self.roughness = spread(self._left)
            self._weights = area * robust_weights(self._left, max(self.roughness, _LEAST_ROUGHNESS))
            self.noise = self._noise(self._blocks)
        near = np.isfinite(self._z) & (self._r < FAR)
        own = self._z[near] - self.heights(patch.x[near], patch.y[near]) / self._pose.depth
        ring = (self._r[near] / 0.125).astype(int)
        count = np.bincount(ring)
        radii, heights = (np.bincount(ring, values)[count > 0] / count[count > 0] for values in (self._r[near], own))
        self._near = np.r_[radii, FAR], np.r_[heights, self._terms[_TAIL].sum()]

    def _noise(self, blocks: np.ndarray) -> float:
        """The standard deviation of a unit area's mean height. The factor is for what blocks share, and for the fit."""
        sums = np.bincount(blocks, self._weights * self._left)
        return max(1.25 * math.sqrt(sums @ sums / max(self._weights.sum(), 1e-9)), _LEAST_NOISE)

    def _find_outside(self) -> Neighbour | None:
        """The place at which one more neighbour would explain most of what is left, if that is beyond doubt."""
        area = np.bincount(self._blocks, self._weights)
        places = places_outside(self._patch, self._pose)
        if not places or not area.any():
            return None

        def by_block(values: np.ndarray) -> np.ndarray:
            return np.bincount(self._blocks, self._weights * values)[area > 0] / area[area > 0]

        columns = np.array([by_block(column) for column in self._columns])
        weights = area[area > 0] / self.noise**2
        u, v = np.transpose([(place.u, place.v) for place in places])[:, :, None]
        trials = self._radial(np.hypot(columns[1] - u, columns[2] - v))
        overlap = trials * weights @ columns.T
        information = trials**2 @ weights - (overlap @ self._covariance * overlap).sum(1)
        evidence = trials * weights @ by_block(self._left)
        # Twice the log of the odds for a size of 1 +- 0.5 against none.
        odds = (evidence + 4) ** 2 / (np.maximum(information, 0) + 4) - 4
        odds[(evidence + 4 < 0.4 * (information + 4)) | (np.abs(trials).max(1) < 0.003)] = 0
        return places[odds.argmax()] if odds.max() > 20 else None

    def _settle_curvature(self) -> Curvature:
        """A bowl biases the features, and fitting one adds noise, so it is kept only as far as the scan shows it."""
        covariance = self._covariance
        bowl = self._terms[_BOWL]
        # Long waves add up over large blocks, as roughness does not. They say little of the part under the imprint.
        waviness = max(self._noise(_blocks(self._u[self._far], self._v[self._far], 3 * _BLOCK)) / self.noise / 1.1, 1)
        covariance = covariance * waviness**6
        doubt = math.sqrt(covariance[_BOWL, _BOWL] + _TAIL_AS_BOWL**2)
        saddle = self._terms[_SADDLE]
        size = math.hypot(*saddle) if saddle @ np.linalg.solve(covariance[_SADDLE, _SADDLE], saddle) > 16 else 0.0
        simple = math.copysign(size, bowl) if abs(bowl) > size / 2 else 0.0
        kept = float(np.clip(abs(bowl - simple) / doubt - 2, 0, 1))
        kept = math.floor(kept) if doubt > _COSTLY else kept
        self._terms = self._terms + covariance[_BOWL] / covariance[_BOWL, _BOWL] * (1 - kept) * (simple - bowl)
        return Curvature(float(self._terms[_BOWL]), size, doubt, kept == 1)
