"""Straight steps across a scan, where an instrument has stitched its tiles."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from simjury.problems.indentation.scan.patch import Patch, robust_std

_ANGLES = np.radians(np.arange(0, 180, 1.5))
_MOST_TRIED = 10  # lines
_FEWEST_CELLS = 100  # with a slope, for any search
_LEAST_SCORE = 6.5  # times the usual score of the lines in that direction
_LEAST_USUAL_SCORE = 0.8
_LEAST_HEIGHT = 0.002  # of the imprint's depth
_GREATEST_VOTE = 3  # standard deviations of the slope, so that a speck of dust is no line
_SHORT_LINE = 10  # cells, added to the length of each line so that a very short one cannot score highly

# Distances from a line, in cells
_TREND_LINES = 9  # parallel lines, whose median slope is not part of a step
_REFINING_WIDTHS = (2.5, 1.5, 1.5)  # within which cells move the line, in each pass
_LINE_WIDTH = 2.5  # within which cells are left out of the search for further lines
_NEAR_BAND = 1.7  # the middle of the band on each side in which a step's height is measured
_FAR_BAND = 4  # the middle of the band on each side that shows whether the step lasts

_FEWEST_IN_BAND = 5  # cells
_LASTING = 0.4, 1.8  # the difference between the far bands over that between the near ones, for a true step


@dataclass(frozen=True)
class Seam:
    """A straight step, along the line x cos(angle) + y sin(angle) = offset."""

    angle: float  # of its normal
    offset: float  # from the origin
    height: float  # roughly, over the imprint's depth

    def across(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The signed distance of each point from the seam."""
        return x * math.cos(self.angle) + y * math.sin(self.angle) - self.offset


def find_seams(patch: Patch, z: np.ndarray, centre: tuple[float, float]) -> list[Seam]:
    """Lines along which the slope across them adds up: a Radon transform of the gradient.

    `z` is levelled, over the imprint's depth, and NaN except in the far field. The two halves of a line, on either
    side of `centre`, count apart, since tiles that meet at a corner step in opposite senses.
    """
    places, slopes = _gradient(patch, z, centre)
    if len(places) < _FEWEST_CELLS:
        return []
    noise = max(robust_std(np.r_[slopes.real, slopes.imag]), _LEAST_HEIGHT / 6)
    votes = slopes / np.maximum(noise, abs(slopes) / _GREATEST_VOTE)
    reach = int(abs(places).max()) + 2
    totals = _radon(places, votes, reach)
    sums, counts = totals
    trend = ndimage.median_filter(sums / np.maximum(counts, 1), (1, _TREND_LINES, 1), mode="mirror")
    score = _scores(totals, trend)
    usual = _usual_scores(score)
    seams = []
    for _ in range(_MOST_TRIED):
        angle, offset = np.unravel_index((score / usual).argmax(), score.shape)
        if score[angle, offset] < _LEAST_SCORE * usual[angle, 0]:
            break
        normal, offset = _refine(places, slopes, np.exp(1j * _ANGLES[angle]), offset + 1 - reach)
        from_origin = offset * patch.cell + centre[0] * normal.real + centre[1] * normal.imag
        line = Seam(np.angle(normal), from_origin, height=0)
        height = _height(line, patch, z, centre)
        if height > _LEAST_HEIGHT:
            seams.append(Seam(line.angle, line.offset, height))
        used = np.abs((places / normal).real - offset) < _LINE_WIDTH
        totals -= _radon(places[used], votes[used], reach)
        score = _scores(totals, trend)
        places = places[~used]
        slopes = slopes[~used]
        votes = votes[~used]
    return seams


def _gradient(patch: Patch, z: np.ndarray, centre: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """The corners between four measured cells, in cells from `centre`, and the slope at each. Both are x + iy."""
    slope_x = np.diff(z[1:] + z[:-1], axis=1) * (patch.cell / (2 * patch.dx))
    slope_y = np.diff(z[:, 1:] + z[:, :-1], axis=0) * (patch.cell / (2 * patch.dy))
    rows, columns = np.nonzero(np.isfinite(slope_x))
    x = patch.bounds[0] + (columns + 1) * patch.dx - centre[0]
    y = patch.bounds[2] + (rows + 1) * patch.dy - centre[1]
    return (x + 1j * y) / patch.cell, slope_x[rows, columns] + 1j * slope_y[rows, columns]


def _scores(totals: np.ndarray, trend: np.ndarray) -> np.ndarray:
    """How far each line (angle, offset) stands out from the `trend` of those beside it. A line is two cells wide."""
    sums, counts = totals
    excess = sums - trend * counts
    line_sums = excess[:, 1:] + excess[:, :-1]
    line_counts = counts[:, 1:] + counts[:, :-1]
    return np.abs(line_sums).sum(-1) / np.sqrt(line_counts.sum(-1) + _SHORT_LINE)


def _usual_scores(score: np.ndarray) -> np.ndarray:
    """The scatter of the scores (angle, 1). It goes by direction, as scan lines and polishing marks are steps too."""
    scatter = [robust_std(row[row > 0]) / 1.55 for row in score]
    return np.maximum(scatter, _LEAST_USUAL_SCORE)[:, None]


def _radon(places: np.ndarray, votes: np.ndarray, reach: int) -> np.ndarray:
    """The sum and the count of the votes across each half line: (sum or count, angle, offset, half)."""
    totals = np.empty((2, len(_ANGLES), 4 * reach))
    for index, turn in enumerate(np.exp(-1j * _ANGLES)):
        turned = places * turn
        bins = 2 * (turned.real + reach).astype(int) + (turned.imag > 0)
        totals[0, index] = np.bincount(bins, (votes * turn).real, 4 * reach)
        totals[1, index] = np.bincount(bins, None, 4 * reach)
    return totals.reshape(2, len(_ANGLES), 2 * reach, 2)


def _refine(places: np.ndarray, slopes: np.ndarray, normal: complex, offset: float) -> tuple[complex, float]:
    """Move a line, given by its normal and offset, to the middle of the steep cells near it."""
    for width in _REFINING_WIDTHS:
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
    """The height of the step at a line, or 0 if the difference fades away from it (a scratch) or grows (a slope)."""
    across = line.across(patch.x, patch.y) / patch.cell
    half = (patch.y - centre[1]) * math.cos(line.angle) > (patch.x - centre[0]) * math.sin(line.angle)
    heights = [0.0]
    for side in (half, ~half):
        known = side & np.isfinite(z)
        middles = -_FAR_BAND, -_NEAR_BAND, _NEAR_BAND, _FAR_BAND
        far_left, left, right, far_right = (z[known & (np.abs(across - middle) < 1)] for middle in middles)
        if min(len(left), len(right)) < _FEWEST_IN_BAND:
            continue
        near = np.median(right) - np.median(left)
        if min(len(far_left), len(far_right)) < _FEWEST_IN_BAND:  # beside the border
            heights.append(float(abs(near)))
            continue
        far = np.median(far_right) - np.median(far_left)
        if near and _LASTING[0] < far / near < _LASTING[1]:
            at_line = near - (far - near) * _NEAR_BAND / (_FAR_BAND - _NEAR_BAND)
            heights.append(float(abs(at_line)))
    return max(heights)
