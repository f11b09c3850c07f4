"""Tell what a hollow in a scan is: a pyramid with three faces or four, a cone, a groove, or only a dip.

A cone and each pyramid are fitted to its flanks. The misfit of a fit is its mean residual, over the depth. The misfit
ratio is that of the best fit over that of the cone, so it is small for a clear pyramid and 1 for a round hollow.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from simjury.problems.indentation.scan.patch import Patch
from simjury.problems.indentation.scan.pyramid import Pose, fit_pyramid

FLANK_CUT = 0.3  # the flanks are what lies this share of the depth below the surroundings

_IMPRINT_SLOPES = 0.15, 0.7  # with the right units, and room for a rough estimate
_MOST_ELONGATION = 1.35
_MOST_TRIANGLE_ELONGATION = 1.7  # a drifting probe skews a triangle, which is still a triangle
_MOST_MISFIT = 0.07
_MISFIT_FLOOR = 0.001  # added to both misfits of a ratio, so that two perfect fits count as equal

# A hollow is obscured if it has gaps, and its second best fit is about as good as the best.
_GAPS_WITHIN = 1.2  # radii
_LEAST_MEASURED = 0.8  # the share of the cells there, under which it has gaps
_LEAST_RELATIVE_LEAD = 0.4  # of the best misfit over the second best
_LEAST_LEAD = 0.007

# The greatest misfit ratio of a pyramid
_CLEAR_RATIO = 0.35  # that needs little other evidence
_CLEAR_RATIO_IF_CUT = 0.27  # the same, where the border cuts the hollow
_LIKELY_RATIO = 0.6
_ROUGH_SQUARE_RATIO = 0.9  # a rough square is not far from a circle; above this, a hollow is round

# The greatest share of the flanks that lies in their lower half. It is a quarter for a pyramid, and half for a bowl.
_CLEAR_FLOOR = 0.7
_LIKELY_FLOOR = 0.42
_LIKELY_FLOOR_IF_CUT = 0.4

# The furthest that the fit may move the centre, in radii
_LIKELY_MOVE = 0.25
_LIKELY_MOVE_IF_CUT = 0.15
_CONE_MOVE = 0.2


@dataclass(frozen=True)
class Hollow:
    """A hollow that may be an imprint. Its pose is rough: the rim is where the flanks meet the surroundings' level."""

    pose: Pose
    elongation: float  # its length over its width
    plane: np.ndarray  # the surroundings' height at the origin, and their slopes along x and y
    inverted: bool  # it stands up from the surface
    obscured: bool  # by gaps, so that the count of its faces is a guess

    @property
    def faceted(self) -> bool:
        """Whether it is a regular pyramid."""
        return bool(self.pose.faces) and not self.elongated

    @property
    def elongated(self) -> bool:
        return self.elongation > (_MOST_TRIANGLE_ELONGATION if self.pose.faces == 3 else _MOST_ELONGATION)


class _ShapeFit(NamedTuple):
    pose: Pose
    misfit: float


def slopes_like_an_imprint(pose: Pose) -> bool:
    return _IMPRINT_SLOPES[0] < pose.slope < _IMPRINT_SLOPES[1]


def identify(patch: Patch, z: np.ndarray, flanks: np.ndarray, rough: Hollow) -> Hollow | None:
    """The `rough` hollow with its faces and its elongation. None if it is a dip in a wavy surface, or has a flat floor.

    `z` is the patch's heights above the surroundings, and `flanks` marks the cells of the hollow.
    """
    start = rough.pose
    known = np.isfinite(z)
    offsets = patch.x[flanks] - start.x + 1j * (patch.y[flanks] - start.y)
    measured = flanks & known
    points = patch.x[measured], patch.y[measured], z[measured]
    cone = _fit_shape(start, 0, offsets, points)
    pyramids = [_fit_shape(start, faces, offsets, points) for faces in (3, 4)]
    best, second, _ = sorted([cone, *pyramids], key=lambda fit: fit.misfit)

    ratio = (best.misfit + _MISFIT_FLOOR) / (cone.misfit + _MISFIT_FLOOR)
    moved = math.hypot(best.pose.x - start.x, best.pose.y - start.y) / start.radius
    floor = (z[measured] < -(1 + FLANK_CUT) / 2 * start.depth).mean()
    elongation = _elongation(offsets)
    fits_well = best.misfit < _MOST_MISFIT
    has_right_slope = slopes_like_an_imprint(start)
    is_near = np.hypot(patch.x - start.x, patch.y - start.y) < _GAPS_WITHIN * start.radius
    has_gaps = known[is_near].mean() < _LEAST_MEASURED
    is_cut = flanks[[0, -1]].any() or flanks[:, [0, -1]].any()

    is_ambiguous = second.misfit - best.misfit < max(_LEAST_RELATIVE_LEAD * second.misfit, _LEAST_LEAD)
    if has_gaps and has_right_slope and is_ambiguous:
        return replace(rough, obscured=True)

    clear_ratio = _CLEAR_RATIO_IF_CUT if is_cut else _CLEAR_RATIO
    if fits_well and ratio < clear_ratio and floor < _CLEAR_FLOOR:
        # If it is partly hidden, it only seems long or off its centre.
        return replace(rough, pose=best.pose, elongation=1 if has_gaps or is_cut else elongation)

    if is_cut and not has_gaps:
        if has_right_slope and ratio < _LIKELY_RATIO and floor < _LIKELY_FLOOR_IF_CUT and moved < _LIKELY_MOVE_IF_CUT:
            return replace(rough, pose=best.pose)
        return None

    likely_ratio = _ROUGH_SQUARE_RATIO if has_right_slope and best.pose.faces == 4 else _LIKELY_RATIO
    if fits_well and ratio < likely_ratio and floor < _LIKELY_FLOOR and moved < _LIKELY_MOVE:
        return replace(rough, pose=best.pose, elongation=elongation)

    faceless = replace(rough, pose=cone.pose, elongation=elongation)
    is_cone = ratio > _ROUGH_SQUARE_RATIO and best.misfit < _MOST_MISFIT / 2 and moved < _CONE_MOVE
    return faceless if is_cone or faceless.elongated else None


def _fit_shape(start: Pose, faces: int, offsets: np.ndarray, points: tuple[np.ndarray, ...]) -> _ShapeFit:
    """Fit a pyramid, or a cone for 0 faces. The moment of the flanks' `offsets` (x + iy) gives the first rotation."""
    rotation = float(np.angle((offsets**faces).sum()) + math.pi) / faces if faces else 0.0
    pose, misfit = fit_pyramid(replace(start, faces=faces, rotation=rotation), *points, levelled=False)
    return _ShapeFit(pose, misfit)


def _elongation(offsets: np.ndarray) -> float:
    """The length over the width of a region, from the second moments of its cells' offsets (x + iy)."""
    stretch = abs((offsets**2).sum()) / (abs(offsets) ** 2).sum()
    return math.sqrt((1 + stretch) / max(1 - stretch, 1e-9))
