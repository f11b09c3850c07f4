"""Why a scan cannot be measured. Each check returns the reason, or None if the scan passes it.

Distances are in radii of the rim, and heights in depths of the imprint, unless a unit is named.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from simjury.problems.indentation.features import REACH, Imprint
from simjury.problems.indentation.scan.hollows import Hollow, slopes_like_an_imprint
from simjury.problems.indentation.scan.levelling import Background
from simjury.problems.indentation.scan.patch import DespikedScan, Patch
from simjury.problems.indentation.scan.pyramid import Pose
from simjury.problems.indentation.solver.indenter import SHAPES

WIDE_FIELD = 10  # the width of a field in which curvature and pile-up can be told apart

_SIDES = {3: "three", 4: "four"}
_INDENTERS = {faces: (name.title(), 90 - angle) for name, (faces, angle) in SHAPES.items()}
_ZONES = {"flanks": (0.25, 0.75), "rim": (0.9, 1.1), "pile-up": (1.1, 2.5), "far field": (2.5, REACH)}
_BRIGHTER = "clean the specimen, and scan it with a higher aperture or more light"

# Resolution
_FEWEST_TO_MEASURE = 7  # pixels in the rim's radius
_FEWEST_TO_COUNT_FACES = 4.5  # pixels in the rim's radius
_ADVISED_PIXELS = 20  # in the rim's radius
_SMALL_SCAN = 60  # pixels along a side, under which an imprint may be too small to find

# Shape
_ROUND_SLOPES = 0.05, 1.5  # between which a hollow without faces may be an imprint
_SPRING_BACK = 0.55, 1.12  # the least and greatest slope of a flank, over the indenter's
_USUAL_SPRING_BACK = 0.95
_MM_PER_INCH = 25.4
_NEAR_A_UNIT = 0.7, 1.3  # a ratio of units over the error of scale, within which it is named as the error
_MOST_ELONGATION = 1.12  # hardness standards allow a Vickers imprint's diagonals to differ by 5%

# The shares of pixels that are missing or measured
_MOST_MISSING = 0.5  # of a scan in which no imprint was found, before the gaps are blamed
_GAP_SHARE = 0.3  # a cell with less of it measured is part of a gap
_LEAST_OF_FAR_FIELD = 0.3  # that lies inside the scan
_LEAST_OF_ZONE = 0.15
_LEAST_OF_FACE = 0.03  # under which a face counts as wholly missing
_LEAST_OF_RIM = 0.75  # that is measured on at least one half face
_FEWEST_FACES = 3  # that fix the centre

# Surroundings
_NEAREST_NEIGHBOUR = 2.9  # between centres, over the sum of the radii
_THREE_DIAGONALS = 8.5
_MOST_ROUGHNESS = 0.08  # RMS height at a point
_MOST_NOISE = 0.012  # RMS of the mean height of a square radius
_MOST_CURVATURE = 0.06
_MOST_VOLUME_ERROR = 0.1  # in the feature `volume`, from an uncertain curvature
_MOST_VOLUME_ERROR_IF_CURVED = 0.012  # the same, where a bowl had to be fitted
_VOLUME_ERROR_PER_NOISE = 12  # what noise alone explains of that error


def two_digits(value: float) -> str:
    """A number rounded to two significant digits for a message, such as 150 where the format `.2g` gives 1.5e+02."""
    rounded = float(f"{value:.2g}")
    return f"{rounded:g}"


def no_imprint(overview: Patch, pixels: DespikedScan) -> str:
    """The likeliest reason why no imprint was found."""
    missing = 1 - overview.share.mean()
    if missing > _MOST_MISSING:
        return f"no imprint was found, and too many pixels are missing: {missing:.0%}; {_BRIGHTER}"
    width = _widest_gap(overview)
    if width > 2 * _FEWEST_TO_MEASURE * pixels.pixel:
        return (
            f"the scan has no imprint, unless a gap {width:.3g} um wide is one in which too many pixels are missing; "
            f"if so, {_BRIGHTER}"
        )
    is_small = min(pixels.width, pixels.height) < _SMALL_SCAN * pixels.pixel
    few = ", or too few pixels to show one" if is_small else ""
    return f"the scan has no imprint{few}: no pyramid stands out from its roughness; check the file and the channel"


def _widest_gap(overview: Patch) -> float:
    """The square root of the area of the largest gap that does not touch the border, in micrometres."""
    gaps, count = ndimage.label(ndimage.binary_opening(overview.share < _GAP_SHARE, iterations=3))
    areas = np.bincount(gaps.ravel(), minlength=count + 1) * overview.dx * overview.dy
    on_border = np.r_[gaps[[0, -1]].ravel(), gaps[:, [0, -1]].ravel()]
    areas[on_border] = 0
    areas[0] = 0  # the label of the measured cells
    return math.sqrt(areas.max())


def is_flaw(hollow: Hollow, pixels: DespikedScan) -> bool:
    """Whether a hollow is a flaw of the surface. One without faces is an imprint only if it slopes like one."""
    pose = hollow.pose
    if pose.radius < _FEWEST_TO_COUNT_FACES * pixels.pixel:
        return hollow.inverted or not slopes_like_an_imprint(pose)
    return not hollow.faceted and not _ROUND_SLOPES[0] < pose.slope < _ROUND_SLOPES[1]


def wrong_shape(hollow: Hollow, faces: int, pixels: DespikedScan) -> str | None:
    """The hollow must be a regular pyramid with this number of faces."""
    pose = hollow.pose
    if pose.radius < _FEWEST_TO_COUNT_FACES * pixels.pixel:
        across = 2 * pose.radius / pixels.pixel
        return f"the scan has no imprint, or one with too few pixels: its clearest hollow is only {across:.0f} across"
    if hollow.obscured:
        return f"no imprint can be made out: too many pixels are missing in the clearest hollow; {_BRIGHTER}"
    needed = f"a {_SIDES[faces]}-sided ({_INDENTERS[faces][0]}) one is needed"
    if hollow.elongated:
        return (
            f"the scan has no imprint of a regular pyramid: its clearest hollow is {hollow.elongation:.1f} times as "
            "long as it is wide; if that is no Knoop imprint, scratch or step, check the scan's width and height"
        )
    if not pose.faces:
        return f"the scan has no imprint of a pyramid: its clearest hollow is round, and {needed}"
    if pose.faces != faces:
        return f"the imprint is {_SIDES[pose.faces]}-sided, and {needed}"
    if hollow.inverted:
        return "the scan is inverted: its imprint stands up, as in a replica; reverse the sign of the heights"
    return None


def too_coarse(pose: Pose, pixels: DespikedScan) -> str | None:
    """The imprint must be enough pixels across."""
    if pose.radius >= _FEWEST_TO_MEASURE * pixels.pixel:
        return None
    across = 2 * pose.radius / pixels.pixel
    return (
        f"the imprint has too few pixels: {across:.0f} across, and {2 * _FEWEST_TO_MEASURE} are "
        f"needed; scan it with pixels of {pose.radius / _ADVISED_PIXELS:.2g} um or less"
    )


def wrong_slope(pose: Pose) -> str | None:
    """The faces must slope nearly as the indenter's do. If they do not, a unit is most likely wrong."""
    name, angle = _INDENTERS[pose.faces]
    ratio = pose.slope / math.tan(math.radians(angle))
    if _SPRING_BACK[0] < ratio < _SPRING_BACK[1]:
        return None
    size = _describe_factor(max(ratio / _USUAL_SPRING_BACK, _USUAL_SPRING_BACK / ratio))
    wrong = "large" if ratio > 1 else "small"
    opposite = "small" if ratio > 1 else "large"
    return (
        f"the faces slope at {math.degrees(math.atan(pose.slope)):.3g} degrees, and a {name} imprint's "
        f"at {angle:.3g} or a little less: the heights are {size} times too {wrong}, or the widths too {opposite}; "
        "check the units (`unit=`, `height_unit=`, `pixel=`), and that the scan was neither clipped nor filtered"
    )


def _describe_factor(factor: float) -> str:
    """An error of scale, as a power of ten or as an inch if it is near one of those."""
    power_of_ten = 10 ** max(1, round(math.log10(factor)))
    likely = min((power_of_ten, _MM_PER_INCH), key=lambda known: abs(math.log(known / factor)))
    if _NEAR_A_UNIT[0] < likely / factor < _NEAR_A_UNIT[1]:
        return f"{likely:,}"
    return f"about {factor:.2g}"


def _zone(pose: Pose, start: float, stop: float) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of points that are spread between two distances from the centre: (faces, distances, places)."""
    distances = np.linspace(start, stop, 21)[1::2]
    places = np.linspace(-1, 1, 49)[1::2]
    return pose.position(*np.meshgrid(np.arange(pose.faces), distances, places, indexing="ij"))


def cut_off(pose: Pose, patch: Patch) -> str | None:
    """The scan must hold the crest of the pile-up. The far field is round, so a part of that will do."""
    holds_crest = patch.holds(*_zone(pose, 1.1, 1.3)).all()
    far_share = patch.holds(*_zone(pose, *_ZONES["far field"])).mean()
    if holds_crest and far_share >= _LEAST_OF_FAR_FIELD:
        return None
    left, right, top, bottom = patch.bounds
    nearest = max(min(pose.x - left, right - pose.x, pose.y - top, bottom - pose.y), 0)
    least = two_digits(2 * REACH * pose.radius)
    better = two_digits(3 * REACH * pose.radius)
    return (
        f"the pile-up is cut off: the field ends {nearest:.3g} um from the imprint's centre; scan a field at least "
        f"{least} um wide, or better {better} um, with the imprint in its middle"
    )


def too_many_missing(pose: Pose, patch: Patch, usable: np.ndarray) -> str | None:
    """Each zone must have enough `usable` cells. What one face lacks, another may supply."""
    for name, (start, stop) in _ZONES.items():
        x, y = _zone(pose, start, stop)
        known = usable[patch.index(x, y)] & patch.holds(x, y)
        missing_faces = int((known.mean((1, 2)) < _LEAST_OF_FACE).sum()) if start < 1 else 0
        on_any_half_face = (known | known[:, :, ::-1]).any(0).mean() if name == "rim" else 1
        lacks_faces = pose.faces - missing_faces < _FEWEST_FACES
        if known.mean() < _LEAST_OF_ZONE or lacks_faces or on_any_half_face < _LEAST_OF_RIM:
            faces = f", and all of that of {missing_faces} faces" if 1 < missing_faces < pose.faces else ""
            return f"too many pixels are missing or spoilt: {1 - known.mean():.0%} of the {name}{faces}; {_BRIGHTER}"
    return None


def crowded(pose: Pose, background: Background) -> str | None:
    """No other imprint may be so near that the pile-ups merge."""
    three_diagonals = _THREE_DIAGONALS * pose.radius
    for neighbour in background.neighbours:
        if neighbour.seen and neighbour.distance < _NEAREST_NEIGHBOUR * (1 + neighbour.size):
            return (
                f"a neighbouring imprint lies {neighbour.distance * pose.radius:.3g} um away, so that their pile-ups "
                f"merge; use an imprint that is three diagonals ({three_diagonals:.3g} um) or more from any other"
            )
    return None


def lopsided(by_face: Sequence[Imprint], diagonals: Sequence[float]) -> str | None:
    """A Vickers imprint must be nearly square, across its faces and along its diagonals."""
    if len(by_face) != 4:
        return None
    widths = [by_face[0].radius + by_face[2].radius, by_face[1].radius + by_face[3].radius]
    ratio = max(max(pair) / min(pair) for pair in (widths, diagonals))
    if ratio < _MOST_ELONGATION:
        return None
    return (
        f"the imprint is {ratio - 1:.0%} longer than it is wide; check the scan's width and height, and that the "
        "specimen lay flat and is no single crystal"
    )


def bad_surroundings(pose: Pose, background: Background) -> str | None:
    """The surface around the imprint must be smooth and flat enough to be levelled."""
    if background.roughness > _MOST_ROUGHNESS:
        return f"the surface is too rough: {background.roughness:.0%} of the imprint's depth; polish it"
    if background.noise > _MOST_NOISE or background.curvature.volume_error > _MOST_VOLUME_ERROR:
        return (
            "the surface around the imprint is too uneven to level: it has waves, or steps that are not straight; "
            "polish it, or scan a wider field in one tile"
        )
    curvature = background.curvature
    greatest = abs(curvature.bowl) + curvature.saddle
    if greatest > _MOST_CURVATURE:
        return (
            f"the surface is too curved (its radius is {pose.radius_of_curvature(greatest):.3g} um) to "
            "deform like a flat one; grind a flat, or use a smaller load"
        )
    allowed_error = max(_MOST_VOLUME_ERROR_IF_CURVED, _VOLUME_ERROR_PER_NOISE * background.noise)
    if curvature.fitted and curvature.volume_error > allowed_error:
        return (
            "the surface is curved, and the field is too tight or wavy to tell that from pile-up; scan a field "
            f"{two_digits(WIDE_FIELD * pose.radius)} um wide, with no other imprint near"
        )
    return None
