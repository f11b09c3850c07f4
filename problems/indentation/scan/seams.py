"""Straight steps across a scan, where an instrument has stitched its tiles."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from simjury.problems.indentation.scan.patch import Patch, spread

_ANGLES = np.radians(np.arange(0, 180, 1.5))
_MOST_TRIED = 10
_SURE = 6.5  # standard deviations
_LEAST = 0.002  # of the imprint's depth


@dataclass(frozen=True)
class Seam:
    angle: float  # of its normal
    offset: float  # from the origin
    height: float  # roughly, over the imprint's depth

    def across(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return x * math.cos(self.angle) + y * math.sin(self.angle) - self.offset


def find_seams(patch: Patch, z: np.ndarray, centre: tuple[float, float]) -> list[Seam]:
    """Lines along which the slope across them adds up: a Radon transform of the gradient.

    `z` is levelled, over the imprint's depth, and NaN except in the far field. The two halves of a line, on either
    side of `centre`, count apart, since tiles that meet at a corner step in opposite senses.
    """
    cell = patch.cell
    slope_x = np.diff(z[1:] + z[:-1], axis=1) * (cell / (2 * patch.dx))
    slope_y = np.diff(z[:, 1:] + z[:, :-1], axis=0) * (cell / (2 * patch.dy))
    rows, columns = np.nonzero(np.isfinite(slope_x))
    if len(rows) < 100:
        return []
    x = patch.bounds[0] + (columns + 1) * patch.dx - centre[0]
    y = patch.bounds[2] + (rows + 1) * patch.dy - centre[1]
    places = (x + 1j * y) / cell
    slopes = slope_x[rows, columns] + 1j * slope_y[rows, columns]
    noise = max(spread(np.r_[slopes.real, slopes.imag]), _LEAST / 6)
    votes = slopes / np.maximum(noise, abs(slopes) / 3)  # bounded, so that a speck of dust is no line
    reach = int(abs(places).max()) + 2
    totals = _radon(places, votes, reach)
    trend = None
    usual = None
    seams = []
    for _ in range(_MOST_TRIED):
        sums, counts = totals
        if trend is None:  # the slope that a line shares with those beside it
            trend = ndimage.median_filter(sums / np.maximum(counts, 1), (1, 9, 1), mode="mirror")
        sums, counts = (values[:, 1:] + values[:, :-1] for values in (sums - trend * counts, counts))
        score = np.abs(sums).sum(-1) / np.sqrt(counts.sum(-1) + 10)
        if usual is None:  # by direction, since scan lines and polishing marks are steps too
            usual = np.maximum([spread(row[row > 0]) / 1.55 for row in score], 0.8)[:, None]
        angle, offset = np.unravel_index((score / usual).argmax(), score.shape)
        if score[angle, offset] < _SURE * usual[angle, 0]:
            break
        normal, offset = _refine(places, slopes, np.exp(1j * _ANGLES[angle]), offset + 1 - reach)
        line = Seam(np.angle(normal), offset * cell + centre[0] * normal.real + centre[1] * normal.imag, 0)
        height = _height(line, patch, z, centre)
        if height > _LEAST:
            seams.append(Seam(line.angle, line.offset, height))
        used = np.abs((places / normal).real - offset) < 2.5
        totals -= _radon(places[used], votes[used], reach)
        places = places[~used]
        slopes = slopes[~used]
        votes = votes[~used]
    return seams


def _radon(places: np.ndarray, votes: np.ndarray, reach: int) -> np.ndarray:
    """(sum or count, angle, offset, half)."""
    totals = np.empty((2, len(_ANGLES), 4 * reach))
    for index, turn in enumerate(np.exp(-1j * _ANGLES)):
        turned = places * turn
        bins = 2 * (turned.real + reach).astype(int) + (turned.imag > 0)
        totals[:, index] = np.bincount(bins, (votes * turn).real, 4 * reach), np.bincount(bins, None, 4 * reach)
    return totals.reshape(2, len(_ANGLES), 2 * reach, 2)


def _refine(places: np.ndarray, slopes: np.ndarray, normal: complex, offset: float) -> tuple[complex, float]:
    """The line through the middle of the steep cells."""
    for width in (2.5, 1.5, 1.5):
        turned = places / normal - offset
        near = np.abs(turned.real) < width
        if near.sum() < 3:
            break
        steep = np.abs((slopes[near] / normal).real)
        weights = np.minimum(steep, np.quantile(steep, 0.95)) ** 2
        design = np.c_[np.ones(near.sum()), turned.imag[near]]
        shift, turn = np.linalg.lstsq(design.T * weights @ design, design.T * weights @ turned.real[near])[0]
        normal = normal * np.exp(-1j * turn)
        offset = offset + shift
    return normal, offset


def _height(line: Seam, patch: Patch, z: np.ndarray, centre: tuple[float, float]) -> float:
    """Between its two banks, or 0 if the difference fades away from it (a scratch) or grows (a slope)."""
    across = line.across(patch.x, patch.y) / patch.cell
    half = (patch.y - centre[1]) * math.cos(line.angle) > (patch.x - centre[0]) * math.sin(line.angle)
    heights = [0.0]
    for side in (half, ~half):
        bands = [z[side & np.isfinite(z) & (np.abs(across - middle) < 1)] for middle in (-4, -1.7, 1.7, 4)]
        if min(map(len, bands)) >= 5:
            far_left, left, right, far_right = map(np.median, bands)
            near = right - left
            far = far_right - far_left
            if near and 0.4 < far / near < 1.8:
                heights.append(float(abs(near - (far - near) * 1.7 / (4 - 1.7))))
        elif min(map(len, bands[1:3])) >= 5:  # beside the border
            heights.append(float(abs(np.median(bands[2]) - np.median(bands[1]))))
    return max(heights)
