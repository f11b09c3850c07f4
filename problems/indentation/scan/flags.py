"""What a user should know about a scan that could be measured, in plain sentences."""

from collections.abc import Iterator, Sequence

import numpy as np

from simjury.problems.indentation.features import Imprint
from simjury.problems.indentation.scan.levelling import Background
from simjury.problems.indentation.scan.pyramid import Pose


def unequal_faces(by_face: Sequence[Imprint], diagonals: Sequence[float], background: Background) -> Iterator[str]:
    """Each limit is a difference too small to matter, plus the range that the far field's noise seldom reaches."""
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
    curvature = background.curvature
    greatest = curvature.saddle + abs(curvature.bowl) * (curvature.fitted or bool(curvature.saddle))
    if greatest > 3e-4:
        radius = pose.radius**2 / (2 * greatest * pose.depth)
        yield f"The surface is curved, with a radius of about {float(f'{radius / 1000:.2g}'):g} mm. That was removed."
    seams = background.seams
    if seams:
        height = max(seam.height for seam in seams) * pose.depth
        steps = "A straight step" if len(seams) == 1 else f"{len(seams)} straight steps"
        yield f"{steps} of up to about {height:.2g} um, as from stitching, {'were' if seams[1:] else 'was'} removed."
    seen = [neighbour.distance * pose.radius for neighbour in background.neighbours if neighbour.seen]
    if seen:
        yield (
            f"A neighbouring imprint lies {min(seen):.3g} um from the one at x = {pose.x:.4g}, y = {pose.y:.4g} um, "
            "which was measured. Its pile-up was removed."
        )
    elif background.neighbours:
        yield "The surface rises to one side, as if a neighbouring imprint lay there. That was removed."


def weaknesses(pose: Pose, background: Background, pixel: float) -> Iterator[str]:
    if background.curvature.volume_error > 0.03:
        yield (
            "The field is too tight or wavy to tell a slight curvature of the surface from pile-up. "
            f"A polished field {float(f'{10 * pose.radius:.2g}'):g} um wide would give a surer result."
        )
    if pose.radius < 10 * pixel:
        yield f"The imprint is only {2 * pose.radius / pixel:.0f} pixels across, which blurs its rim; 40 are better."
