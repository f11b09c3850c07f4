"""Strip averages that gaps, borders and coarse pixels do not bias.

A plain mean over the pixels of a strip weights the parts of it that happen to be measured, and rounds off the rim.
So a surface is fitted to the pixels, piecewise linear in the strip's distance and the place along it, and that is
averaged. It is a symmetric surface plus a departure for each face, so what one face lacks the others supply.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solveh_banded

from simjury.problems.indentation.scan.patch import spread

DISTANCES = np.r_[np.arange(0, 0.79, 0.05), np.arange(0.8, 1.249, 0.015), np.arange(1.25, 3.3, 0.05)]
PLACES = np.array([-1, -0.9, -0.75, -0.55, -0.3, 0, 0.3, 0.55, 0.75, 0.9, 1])

_WIDE = len(PLACES)
_SHAPE = len(DISTANCES), _WIDE
_KNOTS = len(DISTANCES) * _WIDE
_CORNERS = (0, 1, _WIDE, _WIDE + 1)  # of a cell, from its first knot
_AT_RIM = np.exp(-(((DISTANCES - 1.02) / 0.17) ** 2))
_AREAS = np.outer(np.gradient(DISTANCES) * np.maximum(DISTANCES, 0.01), np.convolve(np.diff(PLACES), [1, 1])).ravel()
_OUTSIDE = np.repeat(DISTANCES > 1.3, _WIDE)
_MODEL_ERROR = 0.002  # of the depth


@dataclass(frozen=True)
class Sheets:
    heights: np.ndarray  # (faces, DISTANCES, PLACES), over the depth
    kept: np.ndarray  # which points were no outliers

    def profiles(self) -> np.ndarray:
        """(faces, DISTANCES)."""
        return np.trapezoid(self.heights, PLACES) / 2

    def edges(self) -> np.ndarray:
        """(faces, DISTANCES): the profile along the edge that ends each face."""
        return (self.heights[:, :, -1] + np.roll(self.heights[:, :, 0], -1, axis=0)) / 2


def fit_sheets(
    faces: int, strips: tuple[np.ndarray, ...], z: np.ndarray, share: np.ndarray, tail: np.ndarray
) -> Sheets:
    """`strips` is from `Pose.strips`. `tail` (DISTANCES, PLACES) stands in where no face is measured, if finite."""
    face, distance, place = strips
    row, down = _cell(distance, DISTANCES)
    column, right = _cell(place, PLACES)
    first = face * _KNOTS + row * _WIDE + column
    hats = (1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right

    def at(heights: np.ndarray) -> np.ndarray:
        return np.sum([heights.take(first + corner) * hat for corner, hat in zip(_CORNERS, hats, strict=True)], 0)

    def equations(which: np.ndarray | slice, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The normal equations of each face: the lower bands of their matrix, and their right side."""
        bands = np.zeros((2 * _WIDE + 1, faces * _KNOTS))
        load = np.zeros(faces * _KNOTS)
        for index, (corner, hat) in enumerate(zip(_CORNERS, hats, strict=True)):
            knot = first[which] + corner
            weighted = hat[which] * weights
            load += np.bincount(knot, weighted * z[which], len(load))
            for other, its_hat in zip(_CORNERS[index:], hats[index:], strict=True):
                bands[other - corner] += np.bincount(knot, weighted * its_hat[which], len(load))
        return bands.reshape(-1, faces, _KNOTS).swapaxes(0, 1), load.reshape(faces, _KNOTS)

    bands, load = whole = equations(slice(None), share)
    noise = 0.01
    kept = np.ones(len(z), bool)
    for attempt in range(4):
        symmetric, heights = _solve(bands / noise**2, load / noise**2, tail)
        if attempt == 3:
            break
        # One face alone would bend towards a speck of dust, so the first cut is against all of them.
        residuals = z - at(heights if attempt else np.tile(symmetric, (faces, 1, 1)))
        zones = [spread(residuals[(distance < 0.9) == inner][::3]) for inner in (False, True)]
        noise = max(*zones, _MODEL_ERROR)
        allowed = 5 * np.where(distance < 1.1, max(zones), zones[0]) + (
            0.012 + 0.04 * _AT_RIM[row] if attempt else 0.12
        )
        kept = np.abs(residuals) < allowed
        bands, load = (all_ - out for all_, out in zip(whole, equations(~kept, share[~kept]), strict=True))
    return Sheets(heights, kept)


def _cell(values: np.ndarray, knots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    position = np.interp(values, knots, np.arange(len(knots)))
    index = np.minimum(position.astype(int), len(knots) - 2)
    return index, position - index


def _solve(bands: np.ndarray, load: np.ndarray, tail: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The symmetric surface, and each face's."""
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
    """The weight that each knot lacks of a fifth of what a well measured one has, so that noise is not extrapolated."""
    return np.maximum(0.2 * np.quantile((weights / _AREAS)[_OUTSIDE], 0.8) * _AREAS - weights, 0)


def _times(bands: np.ndarray, vector: np.ndarray) -> np.ndarray:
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
    bands = np.zeros((2 * _WIDE + 1, _KNOTS))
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
_SMOOTH = _penalty(2 * _FADE + 30 * _AT_RIM + 10 * (DISTANCES < 0.2), 0.5 * _FADE + 2 * _AT_RIM, np.inf * _FADE)
_ALIKE = _penalty(0.5 + 10 * _AT_RIM, 0.2 + 0.5 * _AT_RIM, 0.1 * _FADE**0.5)
