"""From a scan to the features of its imprint."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.features import REACH, Imprint, NoImprint, Profile, measure
from simjury.problems.indentation.scan import checks, flags
from simjury.problems.indentation.scan.height_map import HeightMap
from simjury.problems.indentation.scan.hollows import Hollow
from simjury.problems.indentation.scan.levelling import FAR, Background
from simjury.problems.indentation.scan.locating import fit_plane, locate
from simjury.problems.indentation.scan.patch import DespikedScan, Patch
from simjury.problems.indentation.scan.pyramid import Pose, fit_pyramid
from simjury.problems.indentation.scan.strips import DISTANCES, PLACES, FaceSurfaces, fit_surfaces
from simjury.problems.indentation.scan.view import ScanRefused, View
from simjury.problems.indentation.surface import average_strips

if TYPE_CHECKING:
    from simjury.problems.indentation.scan.misfit import Misfit

_FEWEST_PIXELS = 20  # along a side of the scan
_OVERVIEW_CELLS = 360  # across the map on which an imprint is sought
_PICTURE_CELLS = 300  # across the map that shows it

# Distances from the centre, in radii of the rim
_FIELD = 6.5  # out to which the surface is levelled
_POSE_FIELD = 2.5  # out to which a patch reaches while the pose is refined
_PROFILE_REACH = 3  # of the rough profile that gives the radius and the depth
_FLANK_MIDDLE = 0.47  # of the part of the flanks to which a pyramid is fitted
_FLANK_HALF_WIDTH = 0.33
_RIM_BETWEEN = 0.6, 1.5

# Cells in a radius of the rim
_LEVELLING_CELLS = 11
_POSE_CELLS = 16
_PROFILE_CELLS = 30
_MEASURING_CELLS = 48

_LEVELLINGS = 3  # at most
_SETTLED_MOVE = 0.03  # radii, by which the centre and the rim move in the last levelling
_SETTLED_DEPTH = 0.06  # the relative change of the depth in it
_LEAST_RADIUS = 0.8  # of its first estimate, that the radius may prove to be
_LEAST_FAR_SHARE = 0.05  # of the far field's cells, that must be measured for any levelling
_FEWEST_FLANK_CELLS = 20  # a pyramid is fitted only to more than these
_RIM_SLOPE = 0.44  # in depths per radius: 10 degrees, on a Vickers imprint
_RIM_SOFTNESS = 0.003  # depths, within which the points near the rim share in its position


@dataclass(frozen=True)
class Reading:
    """What `measure_scan` finds in a scan.

    Lengths are micrometres. The origin is the first pixel; x runs along the rows, and y down the columns.
    """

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
    surfaces: FaceSurfaces  # the surface of each face, in the radii and depths of `pose`
    misfit: "Misfit | None" = None  # once it has been compared with simulated Vickers imprints


def measure_scan(scan: HeightMap, faces: int = 4) -> Reading:
    """Find the imprint in a scan, level the surface around it, and measure its features.

    Spikes, tilt, curvature, stitching steps and the pile-up of neighbouring imprints are removed first.

    Args:
        scan: Raw heights, from `read_scan` or from an array.
        faces: 4 for a Vickers imprint, or 3 for a Berkovich one.

    Returns:
        The features and the profile of the imprint and of each face, its position and diagonals, and `flags`, which
        are sentences on what was corrected or is doubtful.

    Raises:
        ScanRefused: If the result could not be trusted. It is a `SimjuryError` whose `view` shows what was seen.

    Example:
        >>> reading = measure_scan(read_scan("steel.txt"))  # doctest: +SKIP
        >>> print(reading.diagonals, reading.imprint.area, *reading.flags)  # doctest: +SKIP
    """
    if faces not in (3, 4):
        raise SimjuryError(f"a scanned imprint must have 3 faces or 4, not {faces}")
    if min(scan.heights.shape) < _FEWEST_PIXELS:
        rows, columns = scan.heights.shape
        raise ScanRefused(f"the scan has too few pixels: {columns} by {rows}; a map of 100 by 100 or more is needed")
    pixels = DespikedScan(scan)
    overview = pixels.patch(0, 0, math.inf, math.sqrt(pixels.width * pixels.height) / _OVERVIEW_CELLS)
    hollow = locate(pixels, overview)
    if not hollow or checks.is_flaw(hollow, pixels):
        known = np.isfinite(overview.z)
        view = View(overview.above(fit_plane(overview, known)), overview.bounds) if known.any() else None
        raise ScanRefused(checks.no_imprint(overview, pixels), view)
    measurement = _Measurement(pixels, hollow)
    measurement.refuse_if(checks.wrong_shape(hollow, faces, pixels))
    try:
        return measurement.read()
    except NoImprint as error:
        raise ScanRefused(f"the imprint cannot be measured: {error}", measurement.view()) from error


class _Measurement:
    """The measurement of one imprint. It holds what is known so far, so that a refusal at any step can show it."""

    def __init__(self, pixels: DespikedScan, hollow: Hollow) -> None:
        self._pixels = pixels
        self._hollow = hollow
        self._pose = hollow.pose
        self._background: Background | None = None
        self._rim: np.ndarray | None = None  # (faces, PLACES), in radii

    def refuse_if(self, reason: str | None) -> None:
        """Raise `ScanRefused` if a check has given a reason."""
        if reason:
            raise ScanRefused(reason, self.view())

    def read(self) -> Reading:
        """Level the scan, check it, and measure the imprint."""
        background = self._level()
        self.refuse_if(checks.too_coarse(self._pose, self._pixels))
        self.refuse_if(checks.bad_surroundings(self._pose, background))
        self.refuse_if(checks.wrong_slope(self._pose))
        self.refuse_if(checks.cut_off(self._pose, self._patch(_FIELD, _LEVELLING_CELLS)))

        to_corners = DISTANCES[-1] / math.cos(math.pi / self._pose.faces)
        fine = self._patch(to_corners, _MEASURING_CELLS)
        z = self._refine_pose(fine, move=True)
        pose = self._pose
        surfaces, used, missing = self._fit_surfaces(fine, z, background)
        self.refuse_if(checks.too_many_missing(pose, fine, used))

        heights = pose.depth * surfaces.profiles()
        profile = Profile(pose.radius * DISTANCES, heights.mean(0))
        face_profiles = tuple(Profile(pose.radius * DISTANCES, row) for row in heights)
        imprint = measure_profile(profile, pose.faces)
        by_face = tuple(measure_profile(one, pose.faces) for one in face_profiles)
        self._rim = _rim(surfaces.heights.swapaxes(1, 2))
        diagonals = _diagonals(pose, surfaces)
        self.refuse_if(checks.lopsided(by_face, diagonals))
        return Reading(
            imprint=imprint,
            by_face=by_face,
            profile=profile,
            face_profiles=face_profiles,
            centre=(float(pose.x), float(pose.y)),
            rotation_deg=math.degrees(pose.rotation),
            diagonals=diagonals,
            roughness=background.roughness * pose.depth,
            missing=missing,
            curvature_error=background.curvature.volume_error,
            flags=(
                *flags.unequal_faces(by_face, diagonals, background),
                *flags.corrections(pose, background),
                *flags.weaknesses(pose, background, self._pixels.pixel),
            ),
            view=self.view(),
            noise=background.noise,
            pose=pose,
            surfaces=surfaces,
        )

    def view(self) -> View:
        """A picture of the imprint, levelled and outlined as far as that has been done."""
        pose = self._pose
        pixels = self._pixels
        width = min(2 * _FIELD * pose.radius, max(pixels.width, pixels.height))
        patch = pixels.patch(pose.x, pose.y, _FIELD * pose.radius, width / _PICTURE_CELLS)
        outline = None
        if self._hollow.faceted:
            rim = np.ones((pose.faces, len(PLACES))) if self._rim is None else self._rim
            points = np.reshape(pose.position(np.arange(pose.faces)[:, None], rim, PLACES), (2, -1)).T
            outline = np.vstack([points, points[:1]])
        left_out = self._background.spoilt(patch.x, patch.y, patch.cell) if self._background else None
        return View(self._levelled(patch, neighbours=False), patch.bounds, outline, (pose.x, pose.y), left_out)

    def _level(self) -> Background:
        """Fit the background and the pose in turn, until they settle.

        The far field is known once the imprint is, and the imprint once steps and curvature are gone.
        """
        self._refine_pose(self._patch(_POSE_FIELD, _POSE_CELLS), move=False)
        for _ in range(_LEVELLINGS):
            before = self._pose
            coarse = self._patch(_FIELD, _LEVELLING_CELLS)
            self._require_far_field(coarse)
            background = Background(coarse, coarse.above(self._hollow.plane), before)
            self._background = background
            self._refine_pose(self._patch(_POSE_FIELD, _POSE_CELLS), move=True)
            after = self._pose
            moved = math.dist((after.x, after.y, after.radius), (before.x, before.y, before.radius)) / before.radius
            if moved < _SETTLED_MOVE and abs(after.depth / before.depth - 1) < _SETTLED_DEPTH:
                break
        return background

    def _require_far_field(self, patch: Patch) -> None:
        """Refuse a scan with too little far field to be levelled, whatever the imprint's radius proves to be."""
        pose = self._pose
        if checks.cut_off(replace(pose, radius=_LEAST_RADIUS * pose.radius), patch):
            self.refuse_if(checks.cut_off(pose, patch))
        measured = patch.share > 0
        is_far = np.hypot(*pose.offsets(patch.x, patch.y)) > 1.2 * FAR
        if measured[is_far].mean() < _LEAST_FAR_SHARE:
            self.refuse_if(checks.too_many_missing(pose, patch, measured))

    def _patch(self, reach: float, cells: int) -> Patch:
        """The scan out to `reach` radii from the centre, with about this many `cells` in a radius."""
        pose = self._pose
        return self._pixels.patch(pose.x, pose.y, reach * pose.radius, pose.radius / cells)

    def _levelled(self, patch: Patch, *, neighbours: bool = True) -> np.ndarray:
        """The patch's heights above the background. `neighbours` says whether their pile-ups are taken away too."""
        z = patch.above(self._hollow.plane)
        return z - self._background.heights(patch.x, patch.y, neighbours=neighbours) if self._background else z

    def _refine_pose(self, patch: Patch, *, move: bool) -> np.ndarray:
        """Bring the pose's radius and depth to those of the rim, and with `move` its centre and rotation too.

        Returns the patch's levelled heights, with NaN where they are not fit to use.
        """
        z = self._levelled(patch)
        pose = self._pose
        if self._background:
            self.refuse_if(checks.crowded(pose, self._background))
            z[self._background.spoilt(patch.x, patch.y, patch.cell)] = np.nan
        u, v = pose.offsets(patch.x, patch.y)
        near = np.isfinite(z) & (u * u + v * v < _PROFILE_REACH**2)
        x = patch.x[near]
        y = patch.y[near]
        heights = z[near]
        if move:
            _, distance, _ = pose.strips(x, y)
            flanks = np.abs(distance - _FLANK_MIDDLE) < _FLANK_HALF_WIDTH
            if flanks.sum() > _FEWEST_FLANK_CELLS:
                pose, _ = fit_pyramid(pose, x[flanks], y[flanks], heights[flanks], levelled=True)
        turned = (x - pose.x + 1j * (y - pose.y)) * np.exp(-1j * pose.rotation)
        profile = average_strips(turned.real, turned.imag, heights, pose.faces, pose.radius / _PROFILE_CELLS)
        rough = measure_profile(_completed(profile, pose), pose.faces)
        rotation = math.remainder(pose.rotation, 2 * math.pi / pose.faces)
        self._pose = replace(pose, rotation=rotation, radius=rough.radius, depth=rough.radius * rough.pile_up.slope)
        return z

    def _fit_surfaces(
        self, patch: Patch, z: np.ndarray, background: Background
    ) -> tuple[FaceSurfaces, np.ndarray, float]:
        """The surface of each face, the cells that it was fitted to, and the share of the pixels that it was not."""
        pose = self._pose
        face, distance, place = pose.strips(patch.x, patch.y)
        used = np.isfinite(z) & (distance < DISTANCES[-1])
        knot_x, knot_y = pose.position(np.zeros(1, int), DISTANCES[:, None], PLACES)
        is_far = np.hypot(*pose.offsets(knot_x, knot_y)) > FAR
        tail = np.where(is_far, background.tail(knot_x, knot_y) / pose.depth, np.nan)
        points = face[used], distance[used], place[used]
        surfaces = fit_surfaces(pose.faces, points, z[used] / pose.depth, patch.share[used], tail)
        used[used] = surfaces.kept
        missing = 1 - (patch.share * used)[distance < REACH].mean()
        return surfaces, used, float(missing)


def _completed(profile: Profile, pose: Pose) -> Profile:
    """A rough profile that can be measured even if its middle is missing, or its pixels are few."""
    if len(profile.distance) < 2:
        raise NoImprint("too many of its pixels are missing")
    apex = profile.height[0] - profile.distance[0] * pose.depth / pose.radius
    distance = pose.radius * np.linspace(0, 4, 400)
    return Profile(distance, np.interp(distance, np.r_[0, profile.distance], np.r_[apex, profile.height]))


def measure_profile(profile: Profile, faces: int) -> Imprint:
    """The features of a profile. It is extended first, since one face's rim may lie further out than the mean."""
    distance = profile.distance
    height = profile.height
    return measure(Profile(np.r_[distance, 3 * distance[-1]], np.r_[height, height[-3:].mean()]), faces)


def _diagonals(pose: Pose, surfaces: FaceSurfaces) -> tuple[float, ...]:
    """The distances between corners: the two diagonals of a square, or the three sides of a triangle."""
    corners = np.transpose(pose.position(np.arange(pose.faces), _rim(surfaces.edges()), np.ones(1)))
    opposite = np.roll(corners, pose.faces // 2, axis=0)
    lengths = np.hypot(*(corners - opposite).T)
    count = 2 if pose.faces == 4 else 3
    return tuple(map(float, lengths[:count]))


def _rim(heights: np.ndarray) -> np.ndarray:
    """The distance at which each profile (..., DISTANCES) leaves the flank, to the eye: its slope falls to 10 degrees.

    A microscope shows steeper parts dark. This is sharper than the rim of `features.measure`, which has to be smooth.
    """
    near = (_RIM_BETWEEN[0] < DISTANCES) & (_RIM_BETWEEN[1] > DISTANCES)
    clearance = (heights[..., near] - _RIM_SLOPE * DISTANCES[near]) / _RIM_SOFTNESS
    weights = np.exp(clearance - clearance.max(-1, keepdims=True)) * np.gradient(DISTANCES)[near]
    return weights @ DISTANCES[near] / weights.sum(-1)
