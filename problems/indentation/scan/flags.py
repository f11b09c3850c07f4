"""What a user should know about a scan that could be measured, in plain sentences."""

from collections.abc import Iterator, Sequence

import numpy as np

from simjury.problems.indentation.features import Imprint
from simjury.problems.indentation.scan.checks import WIDE_FIELD, two_digits
from simjury.problems.indentation.scan.levelling import Background
from simjury.problems.indentation.scan.pyramid import Pose

_LEAST_CURVATURE = 3e-4  # depths per square radius, that is worth a mention
_LEAST_VOLUME_ERROR = 0.03  # from an uncertain curvature, that is worth a mention
_FEWEST_SHARP_PIXELS = 10  # in the rim's radius


def unequal_faces(by_face: Sequence[Imprint], diagonals: Sequence[float], background: Background) -> Iterator[str]:
    """Say so if the faces differ by more than noise explains.

    Each limit is a difference too small to matter, plus the range that the far field's noise seldom reaches.
    """
    noise = background.noise
    signs = []
    piles = np.ptp([face.pile_up.volume_inner + face.pile_up.volume_middle for face in by_face])
    if piles > (0.03 + 30 * noise):
        signs.append(f"their pile-ups differ by {piles / len(by_face):.1%} of the imprint's volume")
    for name, values, limit in (
        ("slopes", [face.pile_up.slope for face in by_face], 0.02 + 60 * noise),
        ("distances from the centre", [face.radius for face in by_face], 0.025 + 3 * background.roughness),
        ("diagonals", diagonals, 0.03 + 6 * background.roughness),
    ):
        difference = np.ptp(values) / np.mean(values)
        if difference > limit:
            signs.append(f"their {name} differ by {difference:.0%}")
    if signs:
        yield (
            f"The faces are more unequal than the noise explains ({'; '.join(signs)}). That hints at anisotropy, "
            "residual stress or a specimen tilted under the indenter."
        )


def corrections(pose: Pose, background: Background) -> Iterator[str]:
    """Say what was taken away from the scan: curvature, stitching steps and the pile-up of neighbours."""
    curvature = background.curvature
    greatest = curvature.saddle
    if curvature.fitted or curvature.saddle:
        greatest += abs(curvature.bowl)
    if greatest > _LEAST_CURVATURE:
        radius_mm = pose.radius_of_curvature(greatest) / 1000
        yield f"The surface is curved, with a radius of about {two_digits(radius_mm)} mm. That was removed."
    seams = background.seams
    if seams:
        height = max(seam.height for seam in seams) * pose.depth
        steps = "A straight step" if len(seams) == 1 else f"{len(seams)} straight steps"
        verb = "was" if len(seams) == 1 else "were"
        yield f"{steps} of up to about {height:.2g} um, as from stitching, {verb} removed."
    seen = [neighbour.distance * pose.radius for neighbour in background.neighbours if neighbour.seen]
    if seen:
        yield (
            f"A neighbouring imprint lies {min(seen):.3g} um from the one at x = {pose.x:.4g}, y = {pose.y:.4g} um, "
            "which was measured. Its pile-up was removed."
        )
    elif background.neighbours:
        yield "The surface rises to one side, as if a neighbouring imprint lay there. That was removed."


def weaknesses(pose: Pose, background: Background, pixel: float) -> Iterator[str]:
    """Say how a wider field or smaller pixels would improve the result."""
    if background.curvature.volume_error > _LEAST_VOLUME_ERROR:
        yield (
            "The field is too tight or wavy to tell a slight curvature of the surface from pile-up. "
            f"A polished field {two_digits(WIDE_FIELD * pose.radius)} um wide would give a surer result."
        )
    if pose.radius < _FEWEST_SHARP_PIXELS * pixel:
        yield f"The imprint is only {2 * pose.radius / pixel:.0f} pixels across, which blurs its rim; 40 are better."
