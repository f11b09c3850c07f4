"""Hardness and the nine pile-up features, from the profile of a simulated or a measured imprint.

Chen names a peak height and the volumes and weighted centres of parts of the profile, and defines them in an appendix
that we do not have. The definitions here are ours. Each is an integral, so it is smooth and averages noise; each is
signed, so it holds for sink-in too; and each is scaled by what the profile itself shows, so neither the depth under
load, the unit of length nor the level of the far field need be known.

The rim is where the profile has half the slope of the flank, and the imprint's depth is the rim's radius times that
slope. Heights count from the mean level between 2.5 and 3 radii, so a scan need not show the undisturbed surface.
"""

from dataclasses import dataclass

import numpy as np

from simjury.problems.indentation.solver.indenter import section_area

REACH = 3.0  # the profile is used out to so many radii of the rim

# The profile is resampled at the distances `_X`. These lengths are in radii of the rim.
_STEP = 0.005
_X = np.arange(0, REACH + _STEP / 2, _STEP)
_REACH_SLACK = 10 * _STEP  # by which a profile may fall short
_LEVEL_FROM = 2.5
_PARTS = {"inner": (1.0, 1.25), "middle": (1.25, 1.75), "outer": (1.75, _LEVEL_FROM)}
# The flank's slope is fitted with these weights, which leave out the tip and the rim.
_FLANK_WEIGHTS = np.maximum((_X - 0.25) * (0.75 - _X), 0)
_FROM_MID_FLANK = _X - 0.5

_FEWEST_POINTS = 20
_LEAST_SLOPE = 1e-9  # of the flank; below this, it is round-off
_SOFTNESS = 0.015  # of the rim, in units of the imprint's depth
_MOST_ITERATIONS = 200  # in the search for the rim
_RADIUS_TOLERANCE = 1e-10  # relative
_NO_RISE = "the profile does not rise from its centre"


class NoImprint(ValueError):
    """The profile cannot be measured. The text says why."""


@dataclass(frozen=True)
class Profile:
    """Mean height against distance from the centre, both in one unit. The distances rise."""

    distance: np.ndarray
    height: np.ndarray


@dataclass(frozen=True)
class PileUp:
    """The nine features of an imprint's shape. All but `slope` change sign between pile-up and sink-in."""

    slope: float  # of the flank, which has sprung back from the indenter's
    peak: float  # the height of the rim, over the imprint's depth; the rim is softened, so this is below the top
    volume: float  # between 1 and 2.5 radii, over the imprint's volume
    # The parts of that volume, divided at 1.25 and 1.75 radii.
    volume_inner: float
    volume_middle: float
    volume_outer: float
    # How far the centroid of each part's section lies out from its middle, over its width.
    centre_inner: float
    centre_middle: float
    centre_outer: float


@dataclass(frozen=True)
class Imprint:
    """The size and shape of a measured imprint."""

    radius: float  # from the centre to the rim at mid-face, as a mean along the rim, in the profile's unit
    area: float  # inside the rim, in plan; hardness is the load over this
    level: float  # from which heights count
    pile_up: PileUp


@dataclass(frozen=True)
class _Rim:
    """Where the rim lies, and the profile resampled in units of its radius."""

    radius: float
    depth: float  # of the imprint, from the rim to the apex
    heights: np.ndarray  # at `_X`
    weights: np.ndarray  # at `_X`: they sum to 1, and their mean distance is 1


def measure(profile: Profile, faces: int) -> Imprint:
    """Measure an imprint, whether it was simulated or scanned.

    Args:
        profile: From `Surface.profile` or `average_strips`. It must reach three radii of the rim.
        faces: The indenter's: 4 for Vickers, 3 for Berkovich and 0 for a cone.

    Returns:
        The imprint's radius and area in the profile's unit, and its pile-up features.

    Raises:
        NoImprint: The profile is too short, or shows no imprint with a rim.

    Example:
        >>> imprint = measure(Surface.from_array(row["surface"], faces=4).profile(), faces=4)
        >>> hardness_GPa = row["C_GPa"] / imprint.area
    """
    if len(profile.distance) < _FEWEST_POINTS or not np.isfinite([profile.distance, profile.height]).all():
        raise NoImprint(f"the profile needs at least {_FEWEST_POINTS} points, all finite")
    rim = _find_rim(profile)
    end = profile.distance[-1]
    if end < (REACH - _REACH_SLACK) * rim.radius:
        raise NoImprint(f"the profile ends at {end / rim.radius:.1f} radii of the rim, and must reach {REACH:g}")
    level = _mean(rim.heights, _LEVEL_FROM, REACH)
    radius = float(rim.radius)
    return Imprint(radius, section_area(faces) * radius**2, level, _pile_up(rim, level))


def _find_rim(profile: Profile) -> _Rim:
    """Find the rim by iteration: a radius says where the flank is, and the flank's slope gives a better radius."""
    radius = _guess_radius(profile)
    for _ in range(_MOST_ITERATIONS):
        heights = np.interp(radius * _X, profile.distance, profile.height)
        depth = (_FLANK_WEIGHTS * _FROM_MID_FLANK) @ heights / (_FLANK_WEIGHTS @ _FROM_MID_FLANK**2)
        if not depth > _LEAST_SLOPE * radius:
            raise NoImprint(_NO_RISE)
        # A line of half the slope, lowered on to the profile, touches it at the rim. These weights soften that point.
        above_line = (heights / depth - _X / 2) / _SOFTNESS
        weights = np.exp(above_line - above_line.max())
        weights /= weights.sum()
        touches_at = weights @ _X
        if abs(touches_at - 1) < _RADIUS_TOLERANCE:
            return _Rim(radius, depth, heights, weights)
        radius *= touches_at
    raise NoImprint("the profile has no distinct rim")


def _guess_radius(profile: Profile) -> float:
    """The distance at which the profile has risen four fifths of the way from its centre to its outer half."""
    height = profile.height
    outside = np.median(height[len(height) // 2 :])
    if not outside > height[0]:
        raise NoImprint(_NO_RISE)
    has_risen = height >= 0.2 * height[0] + 0.8 * outside
    return float(profile.distance[np.argmax(has_risen)])


def _pile_up(rim: _Rim, level: float) -> PileUp:
    """The features of the profile about `rim`, with heights counted from `level`."""
    z = (rim.heights - level) / rim.depth
    # A part's section is taken down to one depth below the level, so it is positive whatever the sign of the pile-up.
    section = 1 + z
    volumes = {}
    centres = {}
    for name, (start, stop) in _PARTS.items():
        width = stop - start
        # A ring's volume is 2 pi x z dx, and the imprint's is pi / 3.
        volumes[f"volume_{name}"] = 6 * width * _mean(z * _X, start, stop)
        lever = (_X - (start + stop) / 2) / width
        centres[f"centre_{name}"] = _mean(lever * section, start, stop) / _mean(section, start, stop)
    return PileUp(
        slope=float(rim.depth / rim.radius),
        peak=float(rim.weights @ z),
        volume=sum(volumes.values()),
        **volumes,
        **centres,
    )


def _mean(values: np.ndarray, start: float, stop: float) -> float:
    """The mean between two distances of `values`, which are given at `_X`."""
    between = values[round(start / _STEP) : round(stop / _STEP) + 1]
    return float(np.trapezoid(between, dx=_STEP) / (stop - start))
