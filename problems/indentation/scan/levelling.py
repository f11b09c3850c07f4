"""What the specimen's surface was before the imprint, fitted to the far field.

Beyond two radii the pile-up is round, and it ends in the r^-3 tail of a buried elastic source. That tail is fitted
with the background, or it would pass for curvature. Lengths are in radii of the rim, and heights in depths.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from simjury.problems.indentation.scan.neighbours import Neighbour, find_pits, places_outside
from simjury.problems.indentation.scan.patch import Patch, robust_std
from simjury.problems.indentation.scan.pyramid import Pose, robust_weights
from simjury.problems.indentation.scan.seams import Seam, find_seams

FAR = 2.0  # the distance from the centre at which the far field begins
VOLUME_PER_BOWL = 83  # what a bowl does to the feature `volume`, by its integral over a square's strips
_POWERS = np.array([3, 5, 7])  # of FAR / r, in the tail
# The mean of their coefficients over simulated metals, and a square root of their covariance, widened a little.
# `scripts/bench/scans.py --only tail` measures them on cones.
_TAIL_MEAN = np.array([0.037, -0.025, 0.007])
_TAIL_ROOT = np.array([[0.026, 0, 0], [-0.051, 0.024, 0], [0.021, -0.02, 0.006]])

# The positions of the regression's terms. The first three are a plane.
_SADDLE = slice(3, 5)
_BOWL = 5
_TAIL = slice(6, 9)
_UNEQUAL_TAIL = slice(9, 11)
_OTHERS = 11  # from here on: one term for each neighbour, and then one for each stitched tile but the first

# The standard deviations of their priors
_FREE_WIDTH = 10.0  # of a term that is left to the scan
_UNEQUAL_TAIL_WIDTH = 0.005  # how far an anisotropic metal's tail may be from round
_SEEN_NEIGHBOUR_WIDTH = 0.2  # of its pile-up, relative to that of the measured imprint
_UNSEEN_NEIGHBOUR_WIDTH = 0.5

# The regression
_REWEIGHTINGS = 5
_BLOCK = 0.6  # roughness is taken to be independent from one block of this size to the next
_NOISE_FACTOR = 1.25  # allows for what blocks share, and for what the fit takes up
_FIRST_NOISE = 1e-3
_LEAST_NOISE = 1e-4
_LEAST_ROUGHNESS = 1e-3
_OUTLIER = 5  # times the roughness
_RING = 0.125  # the width of the rings in which the imprint's own heights are averaged

# Seams
_SEAM_SEARCHES = 2  # a high step may hide a low one
_SEAMS_BEYOND = FAR - 0.3
_SEAM_NOISE_GAIN = 1.08  # a seam is kept if the noise is this many times greater without it
_SEAM_OUTLIER_GAIN = 0.01  # or if this further share of the cells are then outliers

# Neighbours outside the field
_MOST_OUTSIDE = 6
_LEAST_OUTSIDE_SIZE = 0.4  # of the fitted pile-up, relative to that of the measured imprint
_LEAST_OUTSIDE_HEIGHT = 0.003  # that its pile-up reaches in the field
_LEAST_OUTSIDE_ODDS = 20  # twice their logarithm

# Curvature
_TAIL_AS_BOWL = 2.5e-5  # the bowl that an error in the form of the tail may pass for
_USUAL_WAVINESS = 1.1  # the noise of large blocks over that of small ones, on a surface without waves
_LEAST_SADDLE = 16  # its chi-squared, for a saddle to count as seen
_LEAST_BOWL = 2  # standard deviations, at which a bowl starts to be kept; one more keeps all of it
_LARGE_BOWL_ERROR = 1e-4  # would outweigh a polished surface's noise, so such a bowl is kept whole or not at all


@dataclass(frozen=True)
class Curvature:
    """The height is bowl * r^2 + saddle * r^2 cos 2(angle). A cylinder has both, of one size."""

    bowl: float
    saddle: float
    bowl_error: float  # the standard deviation of `bowl`, as far as the scan alone can tell
    fitted: bool  # or else it is that of a plane, a cylinder or a saddle, from which the scan shows no departure

    @property
    def volume_error(self) -> float:
        """The standard deviation that the bowl's error causes in the feature `volume`."""
        return VOLUME_PER_BOWL * self.bowl_error


def _blocks(u: np.ndarray, v: np.ndarray, size: float) -> np.ndarray:
    """A number for the square of this size in which each point lies."""
    column = ((u - u.min(initial=0)) / size).astype(int)
    row = ((v - v.min(initial=0)) / size).astype(int)
    return row * (column.max(initial=0) + 1) + column


class Background:
    """A plane, curvature, an offset for each stitched tile and the tails of neighbours, by robust regression.

    Attributes:
        seams: The steps between stitched tiles.
        neighbours: Other imprints, in the field or beyond it.
        curvature: What was taken as the specimen's own curvature.
        roughness: The RMS height of the levelled far field.
        noise: The standard deviation of the mean height of a square radius of the far field.
    """

    def __init__(self, patch: Patch, z: np.ndarray, pose: Pose) -> None:
        """`z` is the patch's heights in micrometres, roughly levelled."""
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
        self._near_radii = np.array([0.0, FAR])
        self._near_heights = np.full(2, _TAIL_MEAN.sum())
        self._fit()
        self._add_seams()
        self._add_outside_neighbours()
        self.curvature = self._settle_curvature()
        outliers = self._usable(FAR) & (np.abs(self._residuals()) > self._outlier_limit())
        self._blemished = ndimage.binary_dilation(outliers)

    def heights(self, x: np.ndarray, y: np.ndarray, *, neighbours: bool = True) -> np.ndarray:
        """The background in micrometres, without the imprint's own tail. `neighbours` includes their pile-ups."""
        u, v = self._pose.offsets(x, y)
        level, along_u, along_v, stretch, twist, bowl = self._terms[: _TAIL.start]
        heights = level + u * (along_u + (bowl + stretch) * u + 2 * twist * v) + v * (along_v + (bowl - stretch) * v)
        others = [*zip(self._terms[_OTHERS:], self._other_columns(x, y), strict=True)]
        if not neighbours:
            others = others[len(self.neighbours) :]
        for term, column in others:
            heights += term * column
        return self._pose.depth * heights

    def tail(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The heights of the imprint's own tail, in micrometres."""
        return self._pose.depth * self._radial(np.hypot(*self._pose.offsets(x, y)))

    def spoilt(self, x: np.ndarray, y: np.ndarray, cell: float) -> np.ndarray:
        """Where cells of this size hold dust, a scratch, a seam or a neighbour."""
        return self._blemished[self._patch.index(x, y)] | self._covered(x, y, cell)

    def _covered(self, x: np.ndarray, y: np.ndarray, cell: float) -> np.ndarray:
        """Where cells of this size touch a seam or lie near a neighbour."""
        covered = np.zeros(x.shape, bool)
        seam_reach = 0.7 * cell + 0.3 * self._patch.cell  # half a cell's diagonal, and the error of the seam's position
        for seam in self.seams:
            covered |= np.abs(seam.across(x, y)) < seam_reach
        for neighbour in self.neighbours:
            covered |= neighbour.covers(*self._pose.offsets(x, y))
        return covered

    def _usable(self, beyond: float) -> np.ndarray:
        """The measured cells beyond this distance from the centre, away from seams and neighbours."""
        patch = self._patch
        return np.isfinite(self._z) & (self._clear > beyond) & ~self._covered(patch.x, patch.y, patch.cell)

    def _residuals(self) -> np.ndarray:
        return self._z - self.heights(self._patch.x, self._patch.y) / self._pose.depth - self._radial(self._r)

    def _outlier_limit(self) -> float:
        return _OUTLIER * max(self.roughness, _LEAST_ROUGHNESS)

    def _radial(self, r: np.ndarray) -> np.ndarray:
        """The imprint's height against the radius: the fitted tail in the far field, and measured means inside it."""
        inverse = FAR / np.maximum(r, FAR)
        square = inverse * inverse
        third, fifth, seventh = self._terms[_TAIL]
        tail = inverse * square * (third + square * (fifth + square * seventh))
        tail[r < FAR] = np.interp(r[r < FAR], self._near_radii, self._near_heights)
        return tail

    def _tile(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """A number for the tile in which each point lies. It has one bit for the side of each seam."""
        tile = np.zeros(x.shape, int)
        for bit, seam in enumerate(self.seams):
            tile += (seam.across(x, y) > 0) << bit
        return tile

    def _other_columns(self, x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
        """The regression's columns for the neighbours, and then for the tiles."""
        tile = self._tile(x, y)
        offsets = self._pose.offsets(x, y)
        return [
            *(neighbour.heights(*offsets, self._radial) for neighbour in self.neighbours),
            *(tile == one for one in self._tiles),
        ]

    def _add_seams(self) -> None:
        centre = self._pose.x, self._pose.y
        for _ in range(_SEAM_SEARCHES):
            residuals = np.where(self._usable(_SEAMS_BEYOND), self._residuals(), np.nan)
            found = find_seams(self._patch, residuals, centre)
            if found or self.neighbours:
                self._fit_with_seams(self.seams + found)
            self._drop_useless_seams(found)
            if set(found).isdisjoint(self.seams):
                return

    def _drop_useless_seams(self, candidates: list[Seam]) -> None:
        """A step is kept only if the far field is flatter for it. Scan lines and scratches offer many that fail."""
        for seam in sorted(candidates, key=lambda seam: seam.height):
            seams = self.seams
            noise = self.noise
            limit = self._outlier_limit()
            outliers = (np.abs(self._far_residuals) > limit).mean()
            self._fit_with_seams([other for other in seams if other != seam])
            outliers_without = (np.abs(self._far_residuals) > limit).mean()
            if self.noise > _SEAM_NOISE_GAIN * noise or outliers_without > outliers + _SEAM_OUTLIER_GAIN:
                self._fit_with_seams(seams)

    def _add_outside_neighbours(self) -> None:
        for _ in range(_MOST_OUTSIDE):
            found = self._find_outside()
            if not found:
                return
            self.neighbours.append(found)
            self._fit()

    def _fit_with_seams(self, seams: list[Seam]) -> None:
        self.seams = seams
        self._tiles = np.unique(self._tile(self._patch.x, self._patch.y))[1:]
        self._fit()

    def _fit(self) -> None:
        """Fit the terms to the far field, by iteratively reweighted least squares with a Gaussian prior."""
        patch = self._patch
        self._far = self._usable(FAR)
        z = self._z[self._far]
        columns = self._far_columns()
        prior_mean, prior_precision = self._prior(len(columns))
        area = patch.share[self._far] * (patch.dx * patch.dy / self._pose.radius**2)
        self._columns = columns
        self._blocks = _blocks(self._u[self._far], self._v[self._far], _BLOCK)
        self._weights = area
        self.noise = _FIRST_NOISE
        for _ in range(_REWEIGHTINGS):
            weighted = columns * (self._weights / self.noise**2)
            self._covariance = np.linalg.inv(weighted @ columns.T + prior_precision)
            self._terms = self._covariance @ (weighted @ z + prior_precision @ prior_mean)
            self._far_residuals = z - self._terms @ columns
            self.roughness = robust_std(self._far_residuals)
            self._weights = area * robust_weights(self._far_residuals, max(self.roughness, _LEAST_ROUGHNESS))
            self.noise = self._noise(self._blocks)
        self._average_near_field()

    def _far_columns(self) -> np.ndarray:
        """The regression's columns: (terms, cells of the far field)."""
        u = self._u[self._far]
        v = self._v[self._far]
        r = self._r[self._far]
        plane = [np.ones_like(r), u, v]
        saddle = np.array([u * u - v * v, 2 * u * v])
        bowl = r * r
        tail = (FAR / r) ** _POWERS[:, None]
        unequal_tail = saddle * tail[0] / r**2
        others = self._other_columns(self._patch.x[self._far], self._patch.y[self._far])
        return np.array([*plane, *saddle, bowl, *tail, *unequal_tail, *others])

    def _prior(self, terms: int) -> tuple[np.ndarray, np.ndarray]:
        """The terms' mean and precision. The tail's matters only in a tight field, to tell the tail from a bowl."""
        mean = np.zeros(terms)
        widths = np.full(terms, _FREE_WIDTH)
        mean[_TAIL] = _TAIL_MEAN
        widths[_UNEQUAL_TAIL] = _UNEQUAL_TAIL_WIDTH
        for index, neighbour in enumerate(self.neighbours, _OTHERS):
            mean[index] = 1
            widths[index] = _SEEN_NEIGHBOUR_WIDTH if neighbour.seen else _UNSEEN_NEIGHBOUR_WIDTH
        precision = np.diag(widths**-2.0)
        precision[_TAIL, _TAIL] = np.linalg.inv(_TAIL_ROOT @ _TAIL_ROOT.T)
        return mean, precision

    def _average_near_field(self) -> None:
        """Average the imprint's levelled heights in rings. They serve as the shape of its neighbours."""
        near = np.isfinite(self._z) & (self._r < FAR)
        levelled = self._z[near] - self.heights(self._patch.x[near], self._patch.y[near]) / self._pose.depth
        ring = (self._r[near] / _RING).astype(int)
        count = np.bincount(ring)
        occupied = count > 0
        radii = np.bincount(ring, self._r[near])[occupied] / count[occupied]
        heights = np.bincount(ring, levelled)[occupied] / count[occupied]
        self._near_radii = np.r_[radii, FAR]
        self._near_heights = np.r_[heights, self._terms[_TAIL].sum()]

    def _noise(self, blocks: np.ndarray) -> float:
        """The standard deviation of a unit area's mean height, from the residuals of these blocks."""
        sums = np.bincount(blocks, self._weights * self._far_residuals)
        area = max(self._weights.sum(), 1e-9)
        return max(_NOISE_FACTOR * math.sqrt(sums @ sums / area), _LEAST_NOISE)

    def _find_outside(self) -> Neighbour | None:
        """The place at which one more neighbour would explain most of the residuals, if that is beyond doubt."""
        area = np.bincount(self._blocks, self._weights)
        places = places_outside(self._patch, self._pose)
        if not places or not area.any():
            return None

        def by_block(values: np.ndarray) -> np.ndarray:
            return np.bincount(self._blocks, self._weights * values)[area > 0] / area[area > 0]

        columns = np.array([by_block(column) for column in self._columns])
        weights = area[area > 0] / self.noise**2
        u, v = np.transpose([(place.u, place.v) for place in places])[:, :, None]
        trials = self._radial(np.hypot(columns[1] - u, columns[2] - v))  # (places, blocks)
        overlap = trials * weights @ columns.T
        information = trials**2 @ weights - (overlap @ self._covariance * overlap).sum(1)
        evidence = trials * weights @ by_block(self._far_residuals)
        # Twice the log of the odds for a neighbour whose size has the prior mean 1, against no neighbour.
        prior_precision = _UNSEEN_NEIGHBOUR_WIDTH**-2
        weighted_size = evidence + prior_precision
        odds = weighted_size**2 / (np.maximum(information, 0) + prior_precision) - prior_precision
        too_small = weighted_size < _LEAST_OUTSIDE_SIZE * (information + prior_precision)
        too_far = np.abs(trials).max(1) < _LEAST_OUTSIDE_HEIGHT
        odds[too_small | too_far] = 0
        return places[odds.argmax()] if odds.max() > _LEAST_OUTSIDE_ODDS else None

    def _settle_curvature(self) -> Curvature:
        """A bowl biases the features, and fitting one adds noise, so it is kept only as far as the scan shows it."""
        # Long waves add up over large blocks, as roughness does not. They say little of the part under the imprint.
        large_blocks = _blocks(self._u[self._far], self._v[self._far], 3 * _BLOCK)
        waviness = max(self._noise(large_blocks) / self.noise / _USUAL_WAVINESS, 1)
        covariance = self._covariance * waviness**6
        bowl = self._terms[_BOWL]
        bowl_error = math.sqrt(covariance[_BOWL, _BOWL] + _TAIL_AS_BOWL**2)
        saddle_terms = self._terms[_SADDLE]
        chi_squared = saddle_terms @ np.linalg.solve(covariance[_SADDLE, _SADDLE], saddle_terms)
        saddle = math.hypot(*saddle_terms) if chi_squared > _LEAST_SADDLE else 0.0

        # The bowl of a cylinder or of a pure saddle, whichever is nearer, and the share of the rest that is kept.
        simple_bowl = math.copysign(saddle, bowl) if abs(bowl) > saddle / 2 else 0.0
        kept = float(np.clip(abs(bowl - simple_bowl) / bowl_error - _LEAST_BOWL, 0, 1))
        if bowl_error > _LARGE_BOWL_ERROR:
            kept = math.floor(kept)
        terms_per_bowl = covariance[_BOWL] / covariance[_BOWL, _BOWL]
        self._terms = self._terms + terms_per_bowl * (1 - kept) * (simple_bowl - bowl)
        return Curvature(float(self._terms[_BOWL]), saddle, bowl_error, fitted=kept == 1)
