"""Hardness and the nine pile-up features, from the profile of a simulated or a measured imprint.

Chen names a peak height and the volumes and weighted centres of parts of the profile, and defines them in an appendix
that we do not have. The definitions here are ours. Each is an integral, so it is smooth and averages noise; each is
signed, so it holds for sink-in too; and each is scaled by what the profile itself shows, so neither the depth under
load, the unit of length nor the level of the far field need be known.
"""

from dataclasses import dataclass

import numpy as np

from simjury.problems.indentation.solver.indenter import section_area

REACH = 3.0  # the profile is used out to so many radii of the rim

_STEP = 0.005
_X = np.arange(0, REACH + _STEP / 2, _STEP)  # in radii of the rim
_FLANK = np.maximum((_X - 0.25) * (0.75 - _X), 0)
_SOFTNESS = 0.015  # of the rim, in units of the imprint's depth
_LEVEL_FROM = 2.5
_PARTS = {"inner": (1.0, 1.25), "middle": (1.25, 1.75), "outer": (1.75, _LEVEL_FROM)}


class NoImprint(ValueError):
    """The profile cannot be measured. The text says why."""


@dataclass(frozen=True)
class Profile:
    """Mean height against distance from the centre, both in one unit. The distances rise."""

    distance: np.ndarray
    height: np.ndarray


@dataclass(frozen=True)
class PileUp:
    """Heights count from the mean level between 2.5 and 3 radii. The imprint's depth is from the rim to the apex."""

    slope: float  # of the flank, which has sprung back from the indenter's
    peak: float  # the height of the rim, over the imprint's depth
    volume: float  # between 1 and 2.5 radii, over the imprint's volume
    volume_inner: float
    volume_middle: float
    volume_outer: float
    centre_inner: float  # how far the centroid of the part's section lies out from its middle, over its width
    centre_middle: float
    centre_outer: float


@dataclass(frozen=True)
class Imprint:
    radius: float  # from the centre to the rim at mid-face, as a mean along the rim, in the profile's unit
    area: float  # inside the rim, in plan; hardness is the load over this
    level: float  # from which heights count
    pile_up: PileUp


def measure(profile: Profile, faces: int) -> Imprint:
    """The rim is where the profile has half the slope of the flank. `faces` is 0 for a cone."""
    distance = profile.distance
    height = profile.height
    if len(distance) < 20 or not np.isfinite([distance, height]).all():
        raise NoImprint("the profile needs at least 20 points, all finite")
    outside = np.median(height[len(height) // 2 :])
    if not outside > height[0]:
        raise NoImprint("the profile does not rise from its centre")
    radius = float(distance[np.argmax(height >= 0.2 * height[0] + 0.8 * outside)])
    for _ in range(200):
        z = np.interp(radius * _X, distance, height)
        depth = (_FLANK * (_X - 0.5)) @ z / (_FLANK @ (_X - 0.5) ** 2)
        if not depth > 1e-9 * radius:
            raise NoImprint("the profile does not rise from its centre")
        # A line of half the slope, lowered on to the profile, touches it at the rim. These weights soften that point.
        clearance = (z / depth - _X / 2) / _SOFTNESS
        rim = np.exp(clearance - clearance.max())
        rim /= rim.sum()
        if abs(rim @ _X - 1) < 1e-10:
            break
        radius *= rim @ _X
    else:
        raise NoImprint("the profile has no distinct rim")
    if distance[-1] < (REACH - 10 * _STEP) * radius:
        raise NoImprint(f"the profile ends at {distance[-1] / radius:.1f} radii of the rim, and must reach {REACH:g}")

    level = _mean(z, _LEVEL_FROM, REACH)
    z = (z - level) / depth
    parts = {}
    for name, (start, stop) in _PARTS.items():
        parts[f"volume_{name}"] = 6 * (stop - start) * _mean(z * _X, start, stop)
        # The section is taken down to one depth below the level, so it is positive whatever the sign of the pile-up.
        lever = (_X - (start + stop) / 2) / (stop - start)
        parts[f"centre_{name}"] = _mean(lever * (1 + z), start, stop) / _mean(1 + z, start, stop)
    volume = sum(parts[f"volume_{name}"] for name in _PARTS)
    pile_up = PileUp(float(depth / radius), float(rim @ z), volume, **parts)
    return Imprint(float(radius), section_area(faces) * float(radius) ** 2, level, pile_up)


def _mean(values: np.ndarray, start: float, stop: float) -> float:
    return float(np.trapezoid(values[round(start / _STEP) : round(stop / _STEP) + 1], dx=_STEP) / (stop - start))
