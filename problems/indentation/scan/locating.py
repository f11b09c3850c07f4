"""Find the imprint in a scan that is not yet levelled, and count its faces. Nothing here trusts the units."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from simjury.problems.indentation.scan.patch import Patch, Pixels, filled, spread
from simjury.problems.indentation.scan.pyramid import Pose, fit_pyramid, fit_robustly

IMPRINT_SLOPES = 0.15, 0.7  # with the right units, and room for a rough estimate

_MOST_TRIED = 8
_CUT = 0.3  # the flanks are what lies this share of the depth below the surroundings
_CONTRAST = 6  # the least depth, over the roughness around it
_WORST_FIT = 0.07  # mean misfit, over the depth
_FEWEST_CELLS = 20


@dataclass(frozen=True)
class Hollow:
    """Its pose is rough: the rim is taken to be where the flanks meet the level of the surroundings."""

    pose: Pose
    elongation: float  # its length over its width
    plane: np.ndarray  # the surroundings' height at the origin, and their slopes along x and y
    inverted: bool
    obscured: bool  # by gaps, so that the count of its faces is a guess

    @property
    def faceted(self) -> bool:
        return bool(self.pose.faces) and not self.elongated

    @property
    def elongated(self) -> bool:
        """A drifting probe skews a triangle, which is still a triangle."""
        return self.elongation > (1.7 if self.pose.faces == 3 else 1.35)


def locate(pixels: Pixels, overview: Patch) -> Hollow | None:
    """Of several imprints of like size, the one nearest the middle. Failing any, one that stands up, or is round."""
    known = np.isfinite(overview.z)
    if known.sum() < _FEWEST_CELLS:
        return None
    z = filled(_flattened(overview, known))
    others: list[Hollow] = []
    for sign in (1, -1):
        found: list[Hollow] = []
        for strength, *place in _candidates(overview, sign * z):
            if strength < 0.25 and any(hollow.faceted for hollow in found):
                break
            found += filter(None, [_examine(pixels, *place, sign=sign)])
        deepest = max((hollow.pose.depth for hollow in found), default=0)
        found = [hollow for hollow in found if hollow.pose.depth > 0.3 * deepest]
        faceted = [hollow for hollow in found if hollow.faceted]
        if faceted:
            middle = pixels.width / 2, pixels.height / 2
            nearest = min(faceted, key=lambda hollow: math.dist((hollow.pose.x, hollow.pose.y), middle))
            if sign > 0 or not others or nearest.pose.depth > others[0].pose.depth:
                return nearest
        others += found * (sign > 0)
    return others[0] if others else None


def _candidates(overview: Patch, z: np.ndarray) -> Iterator[tuple[float, float, float, float]]:
    """Strength against the first, x, y and radius of the places that curve up in all directions, as no step does."""
    dx = overview.dx
    dy = overview.dy
    peaks = []
    left = overview.bounds[0] + dx / 2
    top = overview.bounds[2] + dy / 2
    while min(z.shape) >= 5:
        for width in max(dx, dy) * np.array([1.3, 1.85]):
            smooth = ndimage.gaussian_filter(z, (width / dy, width / dx), mode="nearest", truncate=3)
            xx = np.diff(smooth[1:-1], 2, 1) / dx**2
            yy = np.diff(smooth[:, 1:-1], 2, 0) / dy**2
            xy = (smooth[2:, 2:] + smooth[:-2, :-2] - smooth[2:, :-2] - smooth[:-2, 2:]) / (4 * dx * dy)
            # A power of 2 would rank by depth alone. This prefers a steep hollow to a wide wave.
            strength = width**1.7 * (xx + yy - np.sqrt((xx - yy) ** 2 + 4 * xy**2))
            for _ in range(4):
                row, column = np.unravel_index(strength.argmax(), strength.shape)
                peaks.append((strength[row, column], left + (column + 1) * dx, top + (row + 1) * dy, 2.5 * width))
                strength[max(row - 4, 0) : row + 5, max(column - 4, 0) : column + 5] = 0
        z = smooth[::2, ::2]
        dx = 2 * dx
        dy = 2 * dy
    peaks = sorted((peak for peak in peaks if peak[0] > 0), reverse=True)
    tried: list[tuple[float, float, float]] = []
    for strength, x, y, radius in peaks:
        if not any(math.hypot(x - a, y - b) < max(radius, r) and 0.3 < radius / r < 3 for a, b, r in tried):
            tried.append((x, y, radius))
            yield strength / peaks[0][0], x, y, radius
        if len(tried) == _MOST_TRIED:
            return


def _flattened(patch: Patch, known: np.ndarray) -> np.ndarray:
    """Less the quadric that fits it best."""
    u, v = ((values - values.mean()) / (np.ptp(values) + patch.cell) for values in (patch.x, patch.y))
    columns = np.array([u**0, u, v, u * u, u * v, v * v])
    step = 1 + known.sum() // 3000
    some = np.flatnonzero(known)[::step]
    return patch.z - np.tensordot(fit_robustly(columns.reshape(6, -1)[:, some], patch.z.ravel()[some]), columns, 1)


def fit_plane(patch: Patch, where: np.ndarray) -> np.ndarray:
    step = max(1, where.sum() // 3000)
    x, y, z = (values[where][::step] for values in (patch.x, patch.y, patch.z))
    size = np.ptp(x) + np.ptp(y) + patch.cell
    solution = fit_robustly(np.array([np.ones_like(x), (x - x.mean()) / size, (y - y.mean()) / size]), z)
    slopes = solution[1:] / size
    return np.r_[solution[0] - slopes @ (x.mean(), y.mean()), slopes]


def _examine(pixels: Pixels, x: float, y: float, radius: float, *, sign: int) -> Hollow | None:
    for _ in range(3):
        patch = pixels.patch(x, y, 3 * radius, max(radius / 14, pixels.pixel))
        known = np.isfinite(patch.z)
        away = np.hypot(patch.x - x, patch.y - y) / radius
        if known.sum() < 2 * _FEWEST_CELLS:
            return None
        around = known & (away >= min(2, np.quantile(away[known], 0.7)))
        plane = fit_plane(patch, around)
        z = sign * patch.above(plane)
        whole = filled(z)
        smooth = ndimage.uniform_filter(whole, 3)
        apex = np.unravel_index(np.where(away < 0.8, smooth, np.inf).argmin(), z.shape)
        depth = -min(smooth[apex], whole[apex])
        if not depth > 0 or smooth[apex] >= -_CUT * depth:
            return None
        regions = ndimage.label(smooth < -_CUT * depth)[0]
        flanks = regions == regions[apex]
        before = radius
        radius = math.sqrt(flanks.sum() * patch.dx * patch.dy / 4) / (1 - _CUT)
        x = float(patch.x[flanks].mean())
        y = float(patch.y[flanks].mean())
        if 0.8 < radius / before < 1.25:
            break
    else:
        return None
    if depth < _CONTRAST * _roughness(np.where(around, z, np.nan), max(1, round(radius / patch.cell / 2))):
        return None
    if (flanks & known).sum() < _FEWEST_CELLS:
        return None
    return _identify(patch, z, flanks, Hollow(Pose(0, x, y, 0, radius, depth), 1, plane, sign < 0, False))


def _roughness(z: np.ndarray, lag: int) -> float:
    """From the scatter of second differences, to which neither curvature nor a step adds."""
    bends = [(one[2 * lag :] - 2 * one[lag:-lag] + one[: -2 * lag]).ravel() for one in (z, z.T)]
    bends = [one[np.isfinite(one)] for one in bends]
    return spread(np.concatenate([one - np.median(one) if one.size else one for one in bends])) / math.sqrt(6)


def _identify(patch: Patch, z: np.ndarray, flanks: np.ndarray, rough: Hollow) -> Hollow | None:
    """Fit a cone and each pyramid. None if it is but a dip in a wavy surface, or has a flat floor."""
    start = rough.pose
    known = np.isfinite(z)
    offsets = patch.x[flanks] - start.x + 1j * (patch.y[flanks] - start.y)
    points = [values[flanks & known] for values in (patch.x, patch.y, z)]
    fits = []
    for faces in (0, 3, 4):
        rotation = float(np.angle((offsets**faces).sum()) + math.pi) / faces if faces else 0.0
        fits.append(fit_pyramid(replace(start, faces=faces, rotation=rotation), *points, levelled=False))
    (pose, misfit), (_, second), _ = sorted(fits, key=lambda fit: fit[1])
    gain = (misfit + 0.001) / (fits[0][1] + 0.001)  # against a cone
    moved = math.hypot(pose.x - start.x, pose.y - start.y) / start.radius
    floor = (points[2] < -(1 + _CUT) / 2 * start.depth).mean()  # a quarter of a pyramid, and half of a bowl
    stretch = abs((offsets**2).sum()) / (abs(offsets) ** 2).sum()
    elongation = math.sqrt((1 + stretch) / max(1 - stretch, 1e-9))
    slopes_so = IMPRINT_SLOPES[0] < start.depth / start.radius < IMPRINT_SLOPES[1]
    gaps = known[np.hypot(patch.x - start.x, patch.y - start.y) < 1.2 * start.radius].mean() < 0.8
    cut = flanks[[0, -1]].any() or flanks[:, [0, -1]].any()
    if gaps and slopes_so and second - misfit < max(0.4 * second, 0.007):
        return replace(rough, obscured=True)
    if gain < (0.27 if cut else 0.35) and floor < 0.7 and misfit < _WORST_FIT:
        # If it is partly hidden, it only seems long or off its centre.
        return replace(rough, pose=pose, elongation=1 if gaps or cut else elongation)
    if cut and not gaps:
        return replace(rough, pose=pose) if gain < 0.6 and slopes_so and floor < 0.4 and moved < 0.15 else None
    least_gain = 0.9 if slopes_so and pose.faces == 4 else 0.6  # a rough square is not far from a circle
    pyramid = misfit < _WORST_FIT and moved < 0.25 and floor < 0.42 and gain < least_gain
    hollow = replace(rough, pose=pose if pyramid else fits[0][0], elongation=elongation)
    return hollow if pyramid or hollow.elongated or (gain > 0.9 and misfit < _WORST_FIT / 2 and moved < 0.2) else None
