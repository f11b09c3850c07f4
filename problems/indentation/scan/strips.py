"""Strip averages that gaps, borders and coarse pixels do not bias.

A plain mean over the pixels of a strip weights the parts of it that happen to be measured, and rounds off the rim.
So a surface is fitted to the pixels, piecewise linear in the strip's distance and the place along it, and that is
averaged. It is a symmetric surface plus a departure for each face, so what one face lacks the others supply.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from simjury.problems.indentation.scan.patch import robust_std

# The knots of a face's surface: distances from the centre in radii, closest at the rim, and places from edge to edge.
DISTANCES = np.r_[np.arange(0, 0.79, 0.05), np.arange(0.8, 1.249, 0.015), np.arange(1.25, 3.3, 0.05)]
PLACES = np.array([-1, -0.9, -0.75, -0.55, -0.3, 0, 0.3, 0.55, 0.75, 0.9, 1])

_WIDE = len(PLACES)
_SHAPE = len(DISTANCES), _WIDE
_KNOTS = len(DISTANCES) * _WIDE
_CORNERS = (0, 1, _WIDE, _WIDE + 1)  # of a cell, from its first knot
_AT_RIM = np.exp(-(((DISTANCES - 1.02) / 0.17) ** 2))
_AREAS = np.outer(np.gradient(DISTANCES) * np.maximum(DISTANCES, 0.01), np.convolve(np.diff(PLACES), [1, 1])).ravel()
_OUTSIDE = np.repeat(DISTANCES > 1.3, _WIDE)
_BANDS = 2 * _WIDE + 1  # of the lower half of a face's matrix

# Outliers. Heights are in depths, and distances in radii.
_REJECTIONS = 3  # passes that reject outliers and fit again
_FIRST_NOISE = 0.01
_MODEL_ERROR = 0.002  # the least noise that is assumed
_FLANKS_WITHIN = 0.9  # the flanks' noise is measured apart from that of the rest
_RIM_WITHIN = 1.1  # out to here, the greater of the two noises applies
_OUTLIER = 5  # standard deviations of the noise, beyond one of these allowances
_ASYMMETRY_ALLOWANCE = 0.12  # against the symmetric surface
_FACE_ALLOWANCE = 0.012  # against a face's own surface
_RIM_ALLOWANCE = 0.04  # in addition to that, at the rim

_WELL_MEASURED = 0.8  # the quantile of the outer knots' weights that counts as well measured
_LEAST_WEIGHT = 0.2  # of a well measured knot's; a prior makes up what a knot lacks of this


@dataclass(frozen=True)
class FaceSurfaces:
    """The heights of each face of an imprint, at the knots."""

    heights: np.ndarray  # (faces, DISTANCES, PLACES), over the depth
    kept: np.ndarray  # which points were no outliers

    def profiles(self) -> np.ndarray:
        """(faces, DISTANCES): the mean height of each strip."""
        return np.trapezoid(self.heights, PLACES) / 2

    def edges(self) -> np.ndarray:
        """(faces, DISTANCES): the profile along the edge that ends each face."""
        return (self.heights[:, :, -1] + np.roll(self.heights[:, :, 0], -1, axis=0)) / 2


def fit_surfaces(
    faces: int, strips: tuple[np.ndarray, ...], z: np.ndarray, share: np.ndarray, tail: np.ndarray
) -> FaceSurfaces:
    """Fit each face's surface to measured points, and leave out those that are outliers.

    Args:
        faces: How many the imprint has.
        strips: Each point's face, distance and place, from `Pose.strips`.
        z: Each point's height, over the depth.
        share: Each point's weight, which is the share of its cell that was measured.
        tail: Heights (DISTANCES, PLACES) that stand in where no face is measured, or NaN.
    """
    points = _Points(faces, strips, z, share)
    all_bands, all_load = points.equations(slice(None))
    symmetric, heights = _solve(all_bands / _FIRST_NOISE**2, all_load / _FIRST_NOISE**2, tail)
    # One face alone would bend towards a speck of dust, so the first rejection is against all of them.
    heights = np.tile(symmetric, (faces, 1, 1))
    allowance: np.ndarray | float = _ASYMMETRY_ALLOWANCE
    for _ in range(_REJECTIONS):
        kept, noise = points.inliers(heights, allowance)
        outlier_bands, outlier_load = points.equations(~kept)
        _, heights = _solve((all_bands - outlier_bands) / noise**2, (all_load - outlier_load) / noise**2, tail)
        allowance = _FACE_ALLOWANCE + _RIM_ALLOWANCE * _AT_RIM[points.row]
    return FaceSurfaces(heights, kept)


class _Points:
    """Measured points, each of which is interpolated bilinearly between the four knots around it."""

    def __init__(self, faces: int, strips: tuple[np.ndarray, ...], z: np.ndarray, share: np.ndarray) -> None:
        face, self._distance, place = strips
        self.row, down = _cell(self._distance, DISTANCES)
        column, right = _cell(place, PLACES)
        self._faces = faces
        self._z = z
        self._share = share
        self._first_knot = face * _KNOTS + self.row * _WIDE + column
        self._hats = (1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right

    def equations(self, which: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """The normal equations of each face from some points: the lower bands of their matrix, and their right side."""
        bands = np.zeros((_BANDS, self._faces * _KNOTS))
        load = np.zeros(self._faces * _KNOTS)
        share = self._share[which]
        for index, (corner, hat) in enumerate(zip(_CORNERS, self._hats, strict=True)):
            knot = self._first_knot[which] + corner
            weighted = hat[which] * share
            load += np.bincount(knot, weighted * self._z[which], len(load))
            for other, its_hat in zip(_CORNERS[index:], self._hats[index:], strict=True):
                bands[other - corner] += np.bincount(knot, weighted * its_hat[which], len(load))
        return bands.reshape(-1, self._faces, _KNOTS).swapaxes(0, 1), load.reshape(self._faces, _KNOTS)

    def inliers(self, heights: np.ndarray, allowance: np.ndarray | float) -> tuple[np.ndarray, float]:
        """Which points lie near the surfaces with these heights at the knots, and the noise about them."""
        corners = zip(_CORNERS, self._hats, strict=True)
        fitted = np.sum([heights.take(self._first_knot + corner) * hat for corner, hat in corners], 0)
        residuals = self._z - fitted
        on_flanks = self._distance < _FLANKS_WITHIN
        outer_noise = robust_std(residuals[~on_flanks][::3])
        flank_noise = robust_std(residuals[on_flanks][::3])
        noise = max(outer_noise, flank_noise)
        allowed = _OUTLIER * np.where(self._distance < _RIM_WITHIN, noise, outer_noise) + allowance
        return np.abs(residuals) < allowed, max(noise, _MODEL_ERROR)


def _cell(values: np.ndarray, knots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The interval between knots that each value lies in, and how far along it, from 0 to 1."""
    position = np.interp(values, knots, np.arange(len(knots)))
    index = np.minimum(position.astype(int), len(knots) - 2)
    return index, position - index


def _solve(bands: np.ndarray, load: np.ndarray, tail: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Solve the normal equations with their priors. Returns the symmetric surface, and each face's."""
    pooled = bands.sum(0)
    total = load.sum(0).reshape(_SHAPE)
    pooled = (pooled + _mirrored(pooled)) / 2
    total = ((total + total[:, ::-1]) / 2).ravel()
    lacking = _lacking(pooled[0]) * np.isfinite(tail.ravel())
    pooled[0] += lacking + 1e-6
    total += lacking * np.nan_to_num(tail.ravel())
    symmetric = solveh_banded(pooled + _SMOOTH, total, lower=True)
    departures = []
    for own, right in zip(bands, load, strict=True):
        matrix = own + _ALIKE
        matrix[0] += _lacking(own[0]) * _OUTSIDE
        departures.append(solveh_banded(matrix, right - _times(own, symmetric), lower=True))
    return symmetric.reshape(_SHAPE), (symmetric + np.array(departures)).reshape(-1, *_SHAPE)


def _lacking(weights: np.ndarray) -> np.ndarray:
    """The weight that each knot lacks of the least that it should have, so that noise is not extrapolated."""
    well_measured = np.quantile((weights / _AREAS)[_OUTSIDE], _WELL_MEASURED)
    return np.maximum(_LEAST_WEIGHT * well_measured * _AREAS - weights, 0)


def _times(bands: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The product of a vector with the symmetric matrix that has these lower bands."""
    product = bands[0] * vector
    for offset in (1, _WIDE - 1, _WIDE, _WIDE + 1):
        product[offset:] += bands[offset, :-offset] * vector[:-offset]
        product[:-offset] += bands[offset, :-offset] * vector[offset:]
    return product


def _mirrored(bands: np.ndarray) -> np.ndarray:
    """The matrix of the same points, reflected in the middle of their face."""
    mirror = np.arange(_KNOTS).reshape(_SHAPE)[:, ::-1].ravel()
    result = np.zeros_like(bands)
    for offset in (0, 1, _WIDE - 1, _WIDE, _WIDE + 1):
        knots = np.flatnonzero(bands[offset, : _KNOTS - offset])
        one = mirror[knots]
        other = mirror[knots + offset]
        result[np.abs(one - other), np.minimum(one, other)] = bands[offset, knots]
    return result


def _penalty(along: np.ndarray, across: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Bands of a prior, from the likely sizes at each distance of the two second derivatives and of the height."""
    bands = np.zeros((_BANDS, _KNOTS))
    bands[0] = np.repeat(size**-2.0, _WIDE)
    knots = np.arange(_KNOTS).reshape(_SHAPE)
    for grid, step, first, likely in (
        (DISTANCES[:, None], _WIDE, knots[:-2], along[1:-1, None]),
        (PLACES[:, None], 1, knots.T[:-2], across),
    ):
        before = np.diff(grid, axis=0)[:-1]
        after = np.diff(grid, axis=0)[1:]
        stencil = np.array([1 / before, -1 / before - 1 / after, 1 / after]) * 2 / (before + after)
        for one in range(3):
            for other in range(one, 3):
                bands[(other - one) * step, first + one * step] += stencil[one] * stencil[other] / likely**2
    return bands


_FADE = 1 / np.maximum(DISTANCES, 1) ** 3
# The prior of the symmetric surface, which may bend sharply only at the rim and the apex.
_SMOOTH = _penalty(
    along=2 * _FADE + 30 * _AT_RIM + 10 * (DISTANCES < 0.2), across=0.5 * _FADE + 2 * _AT_RIM, size=np.inf * _FADE
)
# The prior of a face's departure from it, which is small and smooth.
_ALIKE = _penalty(along=0.5 + 10 * _AT_RIM, across=0.2 + 0.5 * _AT_RIM, size=0.1 * _FADE**0.5)
