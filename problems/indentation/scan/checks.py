"""Why a scan cannot be measured. Each function returns the reason, or nothing."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from simjury.problems.indentation.features import REACH, Imprint
from simjury.problems.indentation.scan.levelling import Background
from simjury.problems.indentation.scan.locating import IMPRINT_SLOPES, Hollow
from simjury.problems.indentation.scan.patch import Patch, Pixels
from simjury.problems.indentation.scan.pyramid import Pose
from simjury.problems.indentation.solver.indenter import SHAPES

_SIDES = {3: "three", 4: "four"}
_INDENTERS = {faces: (name.title(), 90 - angle) for name, (faces, angle) in SHAPES.items()}
_FEWEST_PIXELS = 7
_FEWEST_TO_COUNT = 4.5  # in the rim's radius, to measure it and to count its faces
_SPRING_BACK = 0.55, 1.12  # the flank's slope, over the indenter's
_ZONES = {"flanks": (0.25, 0.75), "rim": (0.9, 1.1), "pile-up": (1.1, 2.5), "far field": (2.5, REACH)}
_BRIGHTER = "clean the specimen, and scan it with a higher aperture or more light"
_MOST_DOUBT = 0.1  # about the feature `volume`
_NEAREST = 2.9  # between centres, over the sum of the radii
_ROUGHEST = 0.08
_MOST_UNEVEN = 0.012  # over the depth: at a point, and as the mean of a square radius


def no_imprint(overview: Patch, pixels: Pixels) -> str:
    missing = 1 - overview.share.mean()
    if missing > 0.5:
        return f"no imprint was found, and too many pixels are missing: {missing:.0%}; {_BRIGHTER}"
    gaps, count = ndimage.label(ndimage.binary_opening(overview.share < 0.3, iterations=3))
    sizes = np.bincount(gaps.ravel(), minlength=count + 1) * overview.dx * overview.dy
    sizes[np.r_[0, gaps[[0, -1]].ravel(), gaps[:, [0, -1]].ravel()]] = 0
    width = math.sqrt(sizes.max())
    if width > 2 * _FEWEST_PIXELS * pixels.pixel:
        return (
            f"the scan has no imprint, unless a gap {width:.3g} um wide is one in which too many pixels are missing; "
            f"if so, {_BRIGHTER}"
        )
    few = ", or too few pixels to show one" * (min(pixels.width, pixels.height) < 60 * pixels.pixel)
    return f"the scan has no imprint{few}: no pyramid stands out from its roughness; check the file and the channel"


def is_flaw(hollow: Hollow, pixels: Pixels) -> bool:
    """A hollow that shows no faces is taken for an imprint only if it slopes like one."""
    pose = hollow.pose
    if pose.radius < _FEWEST_TO_COUNT * pixels.pixel:
        return hollow.inverted or not IMPRINT_SLOPES[0] < pose.depth / pose.radius < IMPRINT_SLOPES[1]
    return not hollow.faceted and not 0.05 < pose.depth / pose.radius < 1.5


def wrong_shape(hollow: Hollow, faces: int, pixels: Pixels) -> str | None:
    pose = hollow.pose
    if pose.radius < _FEWEST_TO_COUNT * pixels.pixel:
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


def too_coarse(pose: Pose, pixels: Pixels) -> str | None:
    if pose.radius >= _FEWEST_PIXELS * pixels.pixel:
        return None
    return (
        f"the imprint has too few pixels: {2 * pose.radius / pixels.pixel:.0f} across, and {2 * _FEWEST_PIXELS} are "
        f"needed; scan it with pixels of {pose.radius / 20:.2g} um or less"
    )


def wrong_slope(pose: Pose) -> str | None:
    name, angle = _INDENTERS[pose.faces]
    ratio = pose.depth / pose.radius / math.tan(math.radians(angle))
    if _SPRING_BACK[0] < ratio < _SPRING_BACK[1]:
        return None
    factor = max(ratio / 0.95, 0.95 / ratio)
    likely = min((10 ** max(1, round(math.log10(factor))), 25.4), key=lambda known: abs(math.log(known / factor)))
    size = f"{likely:,}" if 0.7 < likely / factor < 1.3 else f"about {factor:.2g}"
    wrong, opposite = ("large", "small") if ratio > 1 else ("small", "large")
    return (
        f"the faces slope at {math.degrees(math.atan(pose.depth / pose.radius)):.3g} degrees, and a {name} imprint's "
        f"at {angle:.3g} or a little less: the heights are {size} times too {wrong}, or the widths too {opposite}; "
        "check the units (--unit, --height-unit, --pixel), and that the scan was neither clipped nor filtered"
    )


def _zone(pose: Pose, start: float, stop: float) -> tuple[np.ndarray, np.ndarray]:
    """Points spread over it: (faces, distances, places)."""
    distances = np.linspace(start, stop, 21)[1::2]
    places = np.linspace(-1, 1, 49)[1::2]
    return pose.position(*np.meshgrid(np.arange(pose.faces), distances, places, indexing="ij"))


def cut_off(pose: Pose, patch: Patch) -> str | None:
    """The far field is round, so a part of the outer strips will do."""
    if patch.holds(*_zone(pose, 1.1, 1.3)).all() and patch.holds(*_zone(pose, *_ZONES["far field"])).mean() >= 0.3:
        return None
    left, right, top, bottom = patch.bounds
    nearest = max(min(pose.x - left, right - pose.x, pose.y - top, bottom - pose.y), 0)
    least, better = (float(f"{2 * reach * pose.radius:.2g}") for reach in (REACH, 1.5 * REACH))
    return (
        f"the pile-up is cut off: the field ends {nearest:.3g} um from the imprint's centre; scan a field at least "
        f"{least:g} um wide, or better {better:g} um, with the imprint in its middle"
    )


def too_many_missing(pose: Pose, patch: Patch, usable: np.ndarray) -> str | None:
    """What one face lacks another may supply. The centre needs three faces, and the rim most of its length."""
    for name, zone in _ZONES.items():
        x, y = _zone(pose, *zone)
        known = usable[patch.index(x, y)] & patch.holds(x, y)
        blind = int((known.mean((1, 2)) < 0.03).sum()) if zone[0] < 1 else 0
        anywhere = (known | known[:, :, ::-1]).any(0).mean() if name == "rim" else 1
        if known.mean() < 0.15 or blind > pose.faces - 3 or anywhere < 0.75:
            return (
                f"too many pixels are missing or spoilt: {1 - known.mean():.0%} of the {name}"
                f"{f', and all of that of {blind} faces' * (1 < blind < pose.faces)};"
                f" {_BRIGHTER}"
            )
    return None


def crowded(pose: Pose, background: Background) -> str | None:
    for neighbour in background.neighbours:
        if neighbour.seen and neighbour.distance < _NEAREST * (1 + neighbour.size):
            return (
                f"a neighbouring imprint lies {neighbour.distance * pose.radius:.3g} um away, so that their pile-ups "
                f"merge; use an imprint that is three diagonals ({8.5 * pose.radius:.3g} um) or more from any other"
            )
    return None


def lopsided(by_face: Sequence[Imprint], diagonals: Sequence[float]) -> str | None:
    """Hardness standards allow a Vickers imprint's diagonals to differ by 5%."""
    if len(by_face) != 4:
        return None
    widths = [by_face[0].radius + by_face[2].radius, by_face[1].radius + by_face[3].radius]
    ratio = max(max(pair) / min(pair) for pair in (widths, diagonals))
    if ratio < 1.12:
        return None
    return (
        f"the imprint is {ratio - 1:.0%} longer than it is wide; check the scan's width and height, and that the "
        "specimen lay flat and is no single crystal"
    )


def bad_surroundings(pose: Pose, background: Background) -> str | None:
    if background.roughness > _ROUGHEST:
        return f"the surface is too rough: {background.roughness:.0%} of the imprint's depth; polish it"
    if background.noise > _MOST_UNEVEN or background.curvature.volume_error > _MOST_DOUBT:
        return (
            "the surface around the imprint is too uneven to level: it has waves, or steps that are not straight; "
            "polish it, or scan a wider field in one tile"
        )
    curvature = background.curvature
    greatest = abs(curvature.bowl) + curvature.saddle
    if greatest > 0.06:
        return (
            f"the surface is too curved (its radius is {pose.radius**2 / (2 * greatest * pose.depth):.3g} um) to "
            "deform like a flat one; grind a flat, or use a smaller load"
        )
    if curvature.fitted and curvature.volume_error > max(0.012, 12 * background.noise):
        return (
            "the surface is curved, and the field is too tight or wavy to tell that from pile-up; scan a field "
            f"{float(f'{10 * pose.radius:.2g}'):g} um wide, with no other imprint near"
        )
    return None
