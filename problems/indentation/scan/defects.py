"""What an instrument or its software may have done to a Vickers imprint. Lengths and heights are radii of the rim.

A change here needs the shipped table of `shapes` to be made again.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import ndimage

from simjury.problems.indentation.features import measure
from simjury.problems.indentation.surface import Surface

# A local defect acts on a fine map, since it changes little further out.
_FINE_PIXEL = 0.0125
_FINE_REACH = 2.2
_FADING_BEYOND = 0.8 * _FINE_REACH  # where the map's border is near, the change is continued as r^-4
# A defect of the whole field acts on a wide map.
_WIDE_PIXEL = 0.1
_WIDE_REACH = 4.5


class IdealImprint:
    """A simulated surface: its `heights` at points (distances, places), and maps on which filters can act."""

    def __init__(self, surface: Surface, distances: np.ndarray, places: np.ndarray) -> None:
        self._surface = surface
        self._radius = measure(surface.profile(), surface.faces).radius
        self.x = np.outer(distances, np.ones(len(places)))
        self.y = self.x * places
        self.heights = self._at(self.x, self.y)
        self._fine = self._map(np.arange(0, _FINE_REACH, _FINE_PIXEL))  # a quarter of it
        self.wide = self._map(np.arange(-_WIDE_REACH, _WIDE_REACH + _WIDE_PIXEL / 2, _WIDE_PIXEL))

    def change_by(self, operation: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """What a local operation changes at the points. It gets a map whose first row and column are mirror lines."""
        change = operation(self._fine) - self._fine
        x = np.minimum(self.x, _FADING_BEYOND)
        y = self.y * x / np.maximum(self.x, 1e-9)
        fading = (_FADING_BEYOND / np.maximum(self.x, _FADING_BEYOND)) ** 4
        return np.asarray(fading * ndimage.map_coordinates(change, [x / _FINE_PIXEL, y / _FINE_PIXEL], order=1))

    def without(self, trend: np.ndarray, rotation_deg: float = 0) -> np.ndarray:
        """The heights less a map like `wide`, as a mean over the eight half faces of an imprint turned on it."""
        turns = np.exp(1j * np.radians(rotation_deg + 90 * np.arange(4)))
        points = np.multiply.outer(turns, [self.x + 1j * self.y, self.x - 1j * self.y])
        pixels = (np.array([points.imag, points.real]) + _WIDE_REACH) / _WIDE_PIXEL
        return np.asarray(self.heights - ndimage.map_coordinates(trend, pixels, order=1, mode="nearest").mean((0, 1)))

    def shifted(self, offset: complex) -> np.ndarray:
        """The heights at the points, once those are moved by x + iy."""
        return self._at(self.x + offset.real, self.y + offset.imag)

    def _map(self, along: np.ndarray) -> np.ndarray:
        return self._at(*np.meshgrid(along, along))

    def _at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self._surface.heights_at(self._radius * x, self._radius * y) / self._radius


@dataclass(frozen=True)
class Defect:
    """One way to spoil a scan, at one strength."""

    cause: str  # what the scan then looks like, and the remedy; empty if it is sound
    spoil: Callable[[IdealImprint, float], np.ndarray]
    strength: float

    def apply(self, ideal: IdealImprint) -> np.ndarray:
        """The spoilt heights at the imprint's points."""
        return self.spoil(ideal, self.strength)


def _blurred(ideal: IdealImprint, width: float) -> np.ndarray:
    return ideal.heights + ideal.change_by(lambda z: ndimage.gaussian_filter(z, width / _FINE_PIXEL, mode="mirror"))


def _overshooting(ideal: IdealImprint, gain: float) -> np.ndarray:
    return np.asarray(ideal.heights + gain * (ideal.heights - _blurred(ideal, 0.05)))


def _probed(ideal: IdealImprint, tip_radius: float) -> np.ndarray:
    """Traced by a round tip. It is taken as a paraboloid, which can be slid along each axis in turn."""
    half = math.ceil(0.5 * tip_radius / _FINE_PIXEL)
    flank = (_FINE_PIXEL * np.arange(-half, half + 1)) ** 2 / (2 * tip_radius)

    def touched(z: np.ndarray) -> np.ndarray:
        for structure in (-flank[:, None], -flank[None, :]):
            z = ndimage.grey_dilation(z, structure=structure, mode="mirror")
        return z

    return ideal.heights + ideal.change_by(touched)


def _probed_by_flat(ideal: IdealImprint, tip_radius: float) -> np.ndarray:
    """Traced by a worn tip. Its flat end is taken as four rectangles that nearly fill its circle."""
    angles = np.radians([10, 35, 55, 80])
    sizes = 2 * np.rint(tip_radius / _FINE_PIXEL * np.c_[np.cos(angles), np.sin(angles)]).astype(int) + 1

    def touched(z: np.ndarray) -> np.ndarray:
        return np.asarray(np.max([ndimage.maximum_filter(z, size, mode="mirror") for size in sizes], axis=0))

    return ideal.heights + ideal.change_by(touched)


def _probed_twice(ideal: IdealImprint, gap: float) -> np.ndarray:
    """Traced by a double tip. Each half face sees its gap from another direction, so this is a mean over those."""
    offsets = gap / 2 * np.exp(1j * np.radians([22.5, 67.5, 112.5, 157.5]))
    return np.asarray(np.mean([np.maximum(ideal.shifted(half), ideal.shifted(-half)) for half in offsets], axis=0))


def _opened(ideal: IdealImprint, width: float) -> np.ndarray:
    size = 2 * round(width / 2 / _FINE_PIXEL) + 1
    return ideal.heights + ideal.change_by(lambda z: ndimage.grey_opening(z, size, mode="mirror"))


def _saturated(ideal: IdealImprint, share: float) -> np.ndarray:
    limit = share * max(ideal.heights.max(), 1e-6)
    return np.where(ideal.heights > 0, limit * np.tanh(ideal.heights / limit), ideal.heights)


def _worn(ideal: IdealImprint, share: float) -> np.ndarray:
    return np.asarray(ideal.heights - share * np.maximum(ideal.heights, 0))


def _clipped_at_top(ideal: IdealImprint, share: float) -> np.ndarray:
    return np.asarray(np.minimum(ideal.heights, share * max(ideal.heights.max(), 0)))


def _clipped_at_bottom(ideal: IdealImprint, share: float) -> np.ndarray:
    return np.asarray(np.maximum(ideal.heights, share * ideal.heights.min()))


def _high_passed(ideal: IdealImprint, width: float) -> np.ndarray:
    return ideal.without(ndimage.gaussian_filter(ideal.wide, width / _WIDE_PIXEL, mode="nearest"))


def _band_passed(ideal: IdealImprint, width: float, blur: float) -> np.ndarray:
    return np.asarray(_high_passed(ideal, width) + _blurred(ideal, blur) - ideal.heights)


def _lines_flattened(ideal: IdealImprint, gain: float) -> np.ndarray:
    """`gain` is 1 if each row's mean is taken away; a wider field or a partial mask makes it less."""
    return ideal.without(
        gain * np.broadcast_to(ideal.wide.mean(axis=1, keepdims=True), ideal.wide.shape), rotation_deg=20
    )


def _at_strengths(cause: str, spoil: Callable[[IdealImprint, float], np.ndarray], *strengths: float) -> list[Defect]:
    return [Defect(cause, spoil, strength) for strength in strengths]


DEFECTS = (
    Defect("", lambda ideal, _: ideal.heights, 0),
    *_at_strengths(
        "blurred or smoothed; export it with no smoothing filter, or use a stronger objective or a larger load",
        _blurred,
        *(0.015, 0.025, 0.04, 0.06, 0.085, 0.12, 0.16),
    ),
    *_at_strengths(
        "traced by a blunt stylus or tip, which rounds the rim; use a sharper one, or a larger load",
        _probed,
        *(0.08, 0.16, 0.25, 0.35, 0.5, 0.7),
    ),
    *_at_strengths(
        "traced by a stylus or tip that has worn flat; use a new one",
        _probed_by_flat,
        *(0.025, 0.05, 0.075, 0.11, 0.15, 0.2),
    ),
    *_at_strengths(
        "polished after the test, or traced by a blunt tip; scan an untouched imprint with a sharp one",
        _worn,
        *(0.3, 0.5, 0.7),
    ),
    *_at_strengths(
        "clipped or polished off at the top of its pile-up; scan the untouched imprint with a greater range of heights",
        _clipped_at_top,
        *(0.8, 0.65, 0.5, 0.35, 0.2, 0.08),
    ),
    *_at_strengths(
        "flattened at the top of its pile-up, as by a sensor near its limit; scan it with a greater range of heights",
        _saturated,
        *(0.9, 0.6, 0.4, 0.25),
    ),
    *_at_strengths(
        "cleared of its peaks, as by a filter against dust; export it with no morphological filter",
        _opened,
        *(0.25, 0.45, 0.7, 1.0),
    ),
    *_at_strengths(
        "traced by a double or chipped tip; use a new one",
        _probed_twice,
        *(0.08, 0.14, 0.22, 0.32, 0.45),
    ),
    *_at_strengths(
        "clipped at the bottom; scan it with a greater range of heights",
        _clipped_at_bottom,
        *(0.7, 0.62, 0.54, 0.46),
    ),
    *_at_strengths(
        "high-pass filtered; export it with no roughness filter and no form removal",
        _high_passed,
        *(3.2, 2.4, 1.9, 1.5, 1.2, 0.95, 0.75, 0.6),
    ),
    *(
        Defect("smoothed and high-pass filtered; export it with no filter", partial(_band_passed, blur=blur), width)
        for blur in (0.035, 0.065)
        for width in (2.2, 1.5, 1.0)
    ),
    *_at_strengths(
        "flattened line by line; export it with no line correction, or mask the imprint and its pile-up for that",
        _lines_flattened,
        *(0.3, 0.6, 1.0, 1.4),
    ),
    *_at_strengths(
        "sharpened, or overshooting at its edges (batwings); export it unfiltered, or use a stronger objective",
        _overshooting,
        *(0.4, 0.9, 1.8, 3.5),
    ),
)
