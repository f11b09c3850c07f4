"""Find the imprint in a scan that is not yet levelled. Nothing here trusts the units."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from simjury.problems.indentation.scan.hollows import FLANK_CUT, Hollow, identify
from simjury.problems.indentation.scan.patch import DespikedScan, Patch, fill_gaps, robust_std
from simjury.problems.indentation.scan.pyramid import Pose, fit_robustly

_FEWEST_CELLS = 20  # measured ones, to which anything is fitted
_FITTED_CELLS = 3000  # about as many as a plane or a quadric is fitted to

# The search for peaks of curvature
_SMOOTHING_WIDTHS = np.array([1.3, 1.85])  # cells, at each halving of the resolution
_WIDTH_POWER = 1.7  # 2 would rank by depth alone; this prefers a steep hollow to a wide wave
_RADIUS_PER_WIDTH = 2.5
_PEAKS_PER_WIDTH = 4
_PEAK_REACH = 4  # cells around a peak, in which no other is sought
_LIKE_SIZES = 0.3, 3  # ratios of radii, between which two overlapping peaks are one hollow
_MOST_TRIED = 8
_WEAK_PEAK = 0.25  # of the strongest; weaker ones are not tried once a pyramid has been found
_SHALLOW = 0.3  # of the deepest hollow; shallower ones are ignored

# The examination of a peak. Distances are in radii.
_REFINEMENTS = 3
_CELLS_IN_RADIUS = 14
_APEX_WITHIN = 0.8
_SURROUNDINGS_BEYOND = 2
_SETTLED = 0.8, 1.25  # ratios of a new radius to the last one, between which the refinement ends
_CONTRAST = 6  # the least depth, over the roughness around it


class _Peak(NamedTuple):
    """A place where the surface curves upwards in all directions, as it does in a hollow and at no step."""

    strength: float
    x: float
    y: float
    radius: float

    def coincides_with(self, other: "_Peak") -> bool:
        overlaps = math.hypot(self.x - other.x, self.y - other.y) < max(self.radius, other.radius)
        return overlaps and _LIKE_SIZES[0] < self.radius / other.radius < _LIKE_SIZES[1]


def locate(pixels: DespikedScan, overview: Patch) -> Hollow | None:
    """The pyramidal hollow nearest the middle, of those of like size.

    If there is none, it is a pyramid that stands up or a hollow of another shape, so that a refusal can name it.
    """
    known = np.isfinite(overview.z)
    if known.sum() < _FEWEST_CELLS:
        return None
    z = fill_gaps(_flattened(overview, known))
    hollows = _find_hollows(pixels, overview, z, sign=1)
    imprint = _central_pyramid(hollows, pixels)
    if imprint:
        return imprint
    inverted = _central_pyramid(_find_hollows(pixels, overview, z, sign=-1), pixels)
    if not hollows:
        return inverted
    if inverted and inverted.pose.depth > hollows[0].pose.depth:
        return inverted
    return hollows[0]


def _find_hollows(pixels: DespikedScan, overview: Patch, z: np.ndarray, *, sign: int) -> list[Hollow]:
    """The deep hollows of the heights times `sign`, the most prominent first."""
    found: list[Hollow] = []
    for peak in _candidates(overview, sign * z):
        if peak.strength < _WEAK_PEAK and any(hollow.faceted for hollow in found):
            break
        hollow = _examine(pixels, peak.x, peak.y, peak.radius, sign=sign)
        if hollow:
            found.append(hollow)
    deepest = max((hollow.pose.depth for hollow in found), default=0)
    return [hollow for hollow in found if hollow.pose.depth > _SHALLOW * deepest]


def _central_pyramid(hollows: list[Hollow], pixels: DespikedScan) -> Hollow | None:
    middle = pixels.width / 2, pixels.height / 2
    faceted = [hollow for hollow in hollows if hollow.faceted]
    return min(faceted, key=lambda hollow: math.dist((hollow.pose.x, hollow.pose.y), middle), default=None)


def _candidates(overview: Patch, z: np.ndarray) -> Iterator[_Peak]:
    """The strongest distinct peaks, each with its strength relative to the first."""
    peaks = sorted((peak for peak in _peaks(overview, z) if peak.strength > 0), reverse=True)
    tried: list[_Peak] = []
    for peak in peaks:
        if not any(map(peak.coincides_with, tried)):
            tried.append(peak)
            yield peak._replace(strength=peak.strength / peaks[0].strength)
        if len(tried) == _MOST_TRIED:
            return


def _peaks(overview: Patch, z: np.ndarray) -> Iterator[_Peak]:
    """The peaks of the lesser principal curvature, after smoothing over ever greater widths."""
    dx = overview.dx
    dy = overview.dy
    left = overview.bounds[0] + dx / 2
    top = overview.bounds[2] + dy / 2
    while min(z.shape) >= 5:
        for width in max(dx, dy) * _SMOOTHING_WIDTHS:
            smooth = ndimage.gaussian_filter(z, (width / dy, width / dx), mode="nearest", truncate=3)
            strength = width**_WIDTH_POWER * _least_curvature(smooth, dx, dy)
            for _ in range(_PEAKS_PER_WIDTH):
                row, column = np.unravel_index(strength.argmax(), strength.shape)
                x = left + (column + 1) * dx
                y = top + (row + 1) * dy
                yield _Peak(strength[row, column], x, y, _RADIUS_PER_WIDTH * width)
                rows = slice(max(row - _PEAK_REACH, 0), row + _PEAK_REACH + 1)
                columns = slice(max(column - _PEAK_REACH, 0), column + _PEAK_REACH + 1)
                strength[rows, columns] = 0
        z = smooth[::2, ::2]
        dx = 2 * dx
        dy = 2 * dy


def _least_curvature(z: np.ndarray, dx: float, dy: float) -> np.ndarray:
    """Twice the lesser eigenvalue of the Hessian, at each cell that is not on the border."""
    xx = np.diff(z[1:-1], 2, 1) / dx**2
    yy = np.diff(z[:, 1:-1], 2, 0) / dy**2
    xy = (z[2:, 2:] + z[:-2, :-2] - z[2:, :-2] - z[:-2, 2:]) / (4 * dx * dy)
    return xx + yy - np.sqrt((xx - yy) ** 2 + 4 * xy**2)


def _flattened(patch: Patch, known: np.ndarray) -> np.ndarray:
    """The patch's heights, less the quadric that fits them best."""
    u = (patch.x - patch.x.mean()) / (np.ptp(patch.x) + patch.cell)
    v = (patch.y - patch.y.mean()) / (np.ptp(patch.y) + patch.cell)
    columns = np.array([np.ones_like(u), u, v, u * u, u * v, v * v])
    step = 1 + known.sum() // _FITTED_CELLS
    sample = np.flatnonzero(known)[::step]
    coefficients = fit_robustly(columns.reshape(len(columns), -1)[:, sample], patch.z.ravel()[sample])
    return patch.z - np.tensordot(coefficients, columns, 1)


def fit_plane(patch: Patch, where: np.ndarray) -> np.ndarray:
    """The plane through the cells that `where` marks: its height at the origin, and its slopes along x and y."""
    step = max(1, where.sum() // _FITTED_CELLS)
    x = patch.x[where][::step]
    y = patch.y[where][::step]
    z = patch.z[where][::step]
    size = np.ptp(x) + np.ptp(y) + patch.cell
    solution = fit_robustly(np.array([np.ones_like(x), (x - x.mean()) / size, (y - y.mean()) / size]), z)
    slopes = solution[1:] / size
    return np.r_[solution[0] - slopes @ (x.mean(), y.mean()), slopes]


def _examine(pixels: DespikedScan, x: float, y: float, radius: float, *, sign: int) -> Hollow | None:
    """Refine a peak's position and radius, and identify its shape. None if it is no clear hollow."""
    for _ in range(_REFINEMENTS):
        patch = pixels.patch(x, y, 3 * radius, max(radius / _CELLS_IN_RADIUS, pixels.pixel))
        known = np.isfinite(patch.z)
        if known.sum() < 2 * _FEWEST_CELLS:
            return None
        distance = np.hypot(patch.x - x, patch.y - y) / radius
        around = known & (distance >= min(_SURROUNDINGS_BEYOND, np.quantile(distance[known], 0.7)))
        plane = fit_plane(patch, around)
        z = sign * patch.above(plane)
        found = _depth_and_flanks(z, distance)
        if found is None:
            return None
        depth, flanks = found
        last_radius = radius
        radius = math.sqrt(flanks.sum() * patch.dx * patch.dy / 4) / (1 - FLANK_CUT)
        x = float(patch.x[flanks].mean())
        y = float(patch.y[flanks].mean())
        if _SETTLED[0] < radius / last_radius < _SETTLED[1]:
            break
    else:
        return None
    half_radius = max(1, round(radius / patch.cell / 2))  # in cells
    if depth < _CONTRAST * _roughness(np.where(around, z, np.nan), half_radius):
        return None
    if (flanks & known).sum() < _FEWEST_CELLS:
        return None
    pose = Pose(faces=0, x=x, y=y, rotation=0, radius=radius, depth=depth)
    return identify(patch, z, flanks, Hollow(pose, elongation=1, plane=plane, inverted=sign < 0, obscured=False))


def _depth_and_flanks(z: np.ndarray, distance: np.ndarray) -> tuple[float, np.ndarray] | None:
    """The depth of the lowest point near the centre, and the cells of the flanks around it. None for a mere spike."""
    whole = fill_gaps(z)
    smooth = ndimage.uniform_filter(whole, 3)
    apex = np.unravel_index(np.where(distance < _APEX_WITHIN, smooth, np.inf).argmin(), z.shape)
    depth = -min(smooth[apex], whole[apex])
    if not depth > 0 or smooth[apex] >= -FLANK_CUT * depth:
        return None
    regions, _ = ndimage.label(smooth < -FLANK_CUT * depth)
    return depth, regions == regions[apex]


def _roughness(z: np.ndarray, lag: int) -> float:
    """The RMS height, from second differences over `lag` cells, to which neither curvature nor a step adds."""
    bends = []
    for lines in (z, z.T):
        differences = (lines[2 * lag :] - 2 * lines[lag:-lag] + lines[: -2 * lag]).ravel()
        known = differences[np.isfinite(differences)]
        bends.append(known - np.median(known) if known.size else known)
    return robust_std(np.concatenate(bends)) / math.sqrt(6)
