"""From a scan to the features of its imprint."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.features import REACH, Imprint, NoImprint, Profile, measure
from simjury.problems.indentation.scan import checks, flags
from simjury.problems.indentation.scan.height_map import HeightMap
from simjury.problems.indentation.scan.levelling import FAR, Background
from simjury.problems.indentation.scan.locating import Hollow, fit_plane, locate
from simjury.problems.indentation.scan.patch import Patch, Pixels
from simjury.problems.indentation.scan.pyramid import Pose, fit_pyramid
from simjury.problems.indentation.scan.strips import DISTANCES, PLACES, Sheets, fit_sheets
from simjury.problems.indentation.scan.view import ScanRefused, View
from simjury.problems.indentation.surface import average_strips

if TYPE_CHECKING:
    from simjury.problems.indentation.scan.misfit import Misfit

_FIELD = 6.5  # radii of the rim, out to which the surface is levelled
_COARSE = 11
_FINE = 48  # cells in a radius, to level and to measure
_OVERVIEW = 360
_PICTURE = 300  # cells across the map on which an imprint is sought, and the one that shows it
_FEWEST = 20  # pixels along a side


@dataclass(frozen=True)
class Reading:
    """Lengths are micrometres. The origin is the first pixel; x runs along the rows, and y down the columns."""

    imprint: Imprint
    by_face: tuple[Imprint, ...]
    profile: Profile
    face_profiles: tuple[Profile, ...]
    centre: tuple[float, float]
    rotation_deg: float  # from x towards y, to the middle of the first face; the others follow in that sense
    diagonals: tuple[float, ...]  # corner to corner: two of a square, or the three sides of a triangle
    roughness: float  # RMS, of the levelled far field
    missing: float  # the share of the pixels within three radii that are missing or were left out
    curvature_error: float  # the standard deviation of the feature `volume` from a bowl too slight for the scan to show
    flags: tuple[str, ...]
    view: View
    noise: float  # the standard deviation of the mean height of a square radius of the far field, over the depth
    pose: Pose
    simulations: Sheets  # the surface of each face, in the radii and depths of `pose`
    misfit: "Misfit | None" = None  # once it has been compared with simulated Vickers imprints


def measure_scan(scan: HeightMap, faces: int = 4) -> Reading:
    """Raises `ScanRefused`, a `SimjuryError` that has a `view`, if the result could not be trusted."""
    if faces not in (3, 4):
        raise SimjuryError(f"a scanned imprint must have 3 faces or 4, not {faces}")
    if min(scan.heights.shape) < _FEWEST:
        rows, columns = scan.heights.shape
        raise ScanRefused(f"the scan has too few pixels: {columns} by {rows}; a map of 100 by 100 or more is needed")
    pixels = Pixels(scan)
    overview = pixels.patch(0, 0, math.inf, math.sqrt(pixels.width * pixels.height) / _OVERVIEW)
    hollow = locate(pixels, overview)
    if not hollow or checks.is_flaw(hollow, pixels):
        known = np.isfinite(overview.z)
        view = View(overview.above(fit_plane(overview, known)), overview.bounds) if known.any() else None
        raise ScanRefused(checks.no_imprint(overview, pixels), view)
    survey = _Survey(pixels, hollow)
    survey.refuse(checks.wrong_shape(hollow, faces, pixels))
    try:
        return survey.read()
    except NoImprint as error:
        raise ScanRefused(f"the imprint cannot be measured: {error}", survey.view()) from error


class _Survey:
    """What is known of the imprint so far, which a refusal shows."""

    def __init__(self, pixels: Pixels, hollow: Hollow) -> None:
        self._pixels = pixels
        self._hollow = hollow
        self._pose = hollow.pose
        self._background: Background | None = None
        self._rim: np.ndarray | None = None  # (faces, PLACES), in radii

    def refuse(self, reason: str | None) -> None:
        if reason:
            raise ScanRefused(reason, self.view())

    def read(self) -> Reading:
        background = self._level()
        self.refuse(checks.too_coarse(self._pose, self._pixels) or checks.bad_surroundings(self._pose, background))
        self.refuse(checks.wrong_slope(self._pose) or checks.cut_off(self._pose, self._patch(_FIELD, _COARSE)))
        fine = self._patch(DISTANCES[-1] / math.cos(math.pi / self._pose.faces), _FINE)
        z = self._settle(fine, move=True)
        pose = self._pose
        simulations, used, missing = self._fit(fine, z, background)
        self.refuse(checks.too_many_missing(pose, fine, used))

        heights = pose.depth * simulations.profiles()
        profile, *profiles = (Profile(pose.radius * DISTANCES, row) for row in (heights.mean(0), *heights))
        imprint, *by_face = (measure_profile(one, pose.faces) for one in (profile, *profiles))
        self._rim = _rim(simulations.heights.swapaxes(1, 2))
        corners = np.transpose(pose.position(np.arange(pose.faces), _rim(simulations.edges()), np.ones(1)))
        lengths = np.hypot(*(corners - np.roll(corners, pose.faces // 2, axis=0)).T)
        diagonals = tuple(map(float, lengths[: 2 if pose.faces == 4 else 3]))
        self.refuse(checks.lopsided(by_face, diagonals))
        return Reading(
            imprint,
            tuple(by_face),
            profile,
            tuple(profiles),
            (float(pose.x), float(pose.y)),
            math.degrees(pose.rotation),
            diagonals,
            background.roughness * pose.depth,
            missing,
            background.curvature.volume_error,
            (
                *flags.unequal_faces(by_face, diagonals, background),
                *flags.corrections(pose, background),
                *flags.weaknesses(pose, background, self._pixels.pixel),
            ),
            self.view(),
            background.noise,
            pose,
            simulations,
        )

    def view(self) -> View:
        pose = self._pose
        pixels = self._pixels
        width = min(2 * _FIELD * pose.radius, max(pixels.width, pixels.height))
        patch = pixels.patch(pose.x, pose.y, _FIELD * pose.radius, width / _PICTURE)
        outline = None
        if self._hollow.faceted:
            rim = np.ones((pose.faces, len(PLACES))) if self._rim is None else self._rim
            points = np.reshape(pose.position(np.arange(pose.faces)[:, None], rim, PLACES), (2, -1)).T
            outline = np.vstack([points, points[:1]])
        left_out = self._background.spoilt(patch.x, patch.y, patch.cell) if self._background else None
        return View(self._levelled(patch, neighbours=False), patch.bounds, outline, (pose.x, pose.y), left_out)

    def _level(self) -> Background:
        """The far field is known once the imprint is, and the imprint once steps and curvature are gone."""
        self._settle(self._patch(2.5, 16), move=False)
        for _ in range(3):
            before = self._pose
            coarse = self._patch(_FIELD, _COARSE)
            if checks.cut_off(replace(before, radius=0.8 * before.radius), coarse):  # whatever the radius proves to be
                self.refuse(checks.cut_off(before, coarse))
            if (coarse.share > 0)[np.hypot(*before.offsets(coarse.x, coarse.y)) > 1.2 * FAR].mean() < 0.05:
                self.refuse(checks.too_many_missing(before, coarse, coarse.share > 0))
            self._background = background = Background(coarse, coarse.above(self._hollow.plane), before)
            self._settle(self._patch(2.5, 16), move=True)
            after = self._pose
            moved = math.dist((after.x, after.y, after.radius), (before.x, before.y, before.radius)) / before.radius
            if moved < 0.03 and abs(after.depth / before.depth - 1) < 0.06:
                break
        return background

    def _patch(self, reach: float, cells: int) -> Patch:
        pose = self._pose
        return self._pixels.patch(pose.x, pose.y, reach * pose.radius, pose.radius / cells)

    def _levelled(self, patch: Patch, *, neighbours: bool = True) -> np.ndarray:
        """`neighbours` says whether they are taken away too."""
        z = patch.above(self._hollow.plane)
        return z - self._background.heights(patch.x, patch.y, neighbours=neighbours) if self._background else z

    def _settle(self, patch: Patch, *, move: bool) -> np.ndarray:
        """Bring the pose's radius and depth to those of the rim. Returns the heights that are fit to use."""
        z = self._levelled(patch)
        pose = self._pose
        if self._background:
            self.refuse(checks.crowded(pose, self._background))
            z[self._background.spoilt(patch.x, patch.y, patch.cell)] = np.nan
        u, v = pose.offsets(patch.x, patch.y)
        near = np.isfinite(z) & (u * u + v * v < 9)
        x = patch.x[near]
        y = patch.y[near]
        heights = z[near]
        if move and (flanks := np.abs(pose.strips(x, y)[1] - 0.47) < 0.33).sum() > 20:
            pose = fit_pyramid(pose, x[flanks], y[flanks], heights[flanks], levelled=True)[0]
        turned = (x - pose.x + 1j * (y - pose.y)) * np.exp(-1j * pose.rotation)
        profile = average_strips(turned.real, turned.imag, heights, pose.faces, pose.radius / 30)
        rough = measure_profile(_completed(profile, pose), pose.faces)
        rotation = math.remainder(pose.rotation, 2 * math.pi / pose.faces)
        self._pose = replace(pose, rotation=rotation, radius=rough.radius, depth=rough.radius * rough.pile_up.slope)
        return z

    def _fit(self, patch: Patch, z: np.ndarray, background: Background) -> tuple[Sheets, np.ndarray, float]:
        """Also the cells that it used, and the share of the pixels that it did not."""
        pose = self._pose
        strips = pose.strips(patch.x, patch.y)
        used = np.isfinite(z) & (strips[1] < DISTANCES[-1])
        x, y = pose.position(np.zeros(1, int), DISTANCES[:, None], PLACES)
        tail = np.where(np.hypot(*pose.offsets(x, y)) > FAR, background.tail(x, y) / pose.depth, np.nan)
        points = tuple(values[used] for values in strips)
        simulations = fit_sheets(pose.faces, points, z[used] / pose.depth, patch.share[used], tail)
        used[used] = simulations.kept
        return simulations, used, float(1 - (patch.share * used)[strips[1] < REACH].mean())


def _completed(profile: Profile, pose: Pose) -> Profile:
    """A rough profile that can be measured even if its middle is missing, or its pixels are few."""
    if len(profile.distance) < 2:
        raise NoImprint("too many of its pixels are missing")
    apex = profile.height[0] - profile.distance[0] * pose.depth / pose.radius
    distance = pose.radius * np.linspace(0, 4, 400)
    return Profile(distance, np.interp(distance, np.r_[0, profile.distance], np.r_[apex, profile.height]))


def measure_profile(profile: Profile, faces: int) -> Imprint:
    """As `features.measure`. The profile is extended, since one face's rim may lie further out than the mean."""
    distance = profile.distance
    height = profile.height
    return measure(Profile(np.r_[distance, 3 * distance[-1]], np.r_[height, height[-3:].mean()]), faces)


def _rim(heights: np.ndarray) -> np.ndarray:
    """Where lines of `Sheets` (..., DISTANCES) leave the flank, to the eye: the slope falls below 10 degrees.

    A microscope shows steeper parts dark. This is sharper than the rim of `features.measure`, which has to be smooth.
    """
    near = (DISTANCES > 0.6) & (DISTANCES < 1.5)
    clearance = (heights[..., near] - 0.44 * DISTANCES[near]) / 0.003
    weights = np.exp(clearance - clearance.max(-1, keepdims=True)) * np.gradient(DISTANCES)[near]
    return weights @ DISTANCES[near] / weights.sum(-1)
