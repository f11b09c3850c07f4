"""The depths and hardnesses of a calibration's references, and how far beyond them it holds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.estimate.indents import DIAGONAL_PER_DEPTH, Indent, geometric_mean, mean_depth_um
from simjury.problems.indentation.loads import vickers_hardness

if TYPE_CHECKING:
    from simjury.engine.models.inverse.model import InverseModel

SHALLOWEST_UM = 1.0  # below it, a size effect and a blunt tip can make a metal read half as hard again
LIKE = 1.5  # within this factor of the references' range, an indent is like them
FAR = 3.0  # from this factor on, the references say nothing about an indent's errors

Span = tuple[float, float]


@dataclass(frozen=True)
class CalibrationRange:
    """The least and the greatest among the references. Hardness is in HV for scans, and is C in GPa for tables."""

    hardness: Span
    depth_um: Span

    @classmethod
    def of(cls, model: InverseModel) -> CalibrationRange | None:
        """The range that `model` records, or None if it is not calibrated or does not say at what depths."""
        recorded = model.record.get("spans", {})
        if "depth" in recorded:
            return cls(tuple(recorded["hardness"]), tuple(recorded["depth"]))
        if "load" not in recorded:
            return None
        softest, hardest = recorded["hardness"]
        lightest, heaviest = recorded["load"]
        return cls((softest, hardest), (_depth_um(lightest, hardest), _depth_um(heaviest, softest)))

    @property
    def is_shallow(self) -> bool:
        """Whether the calibration has taken in a large size effect, which only like indents share."""
        return self.depth_um[0] < SHALLOWEST_UM

    @property
    def allowed_depths_um(self) -> Span:
        """The least and the greatest depth of an indent that this calibration may be used on."""
        least, most = self.depth_um
        if self.is_shallow:
            return least / LIKE, most * LIKE
        return min(least / LIKE, max(least / FAR, SHALLOWEST_UM)), most * FAR

    def require_one_size_effect(self) -> None:
        """A calibration finds one bias for all its references, so they must not differ in their size effect."""
        least, most = self.depth_um
        if self.is_shallow and most > FAR * least:
            raise SimjuryError(
                f"the references are from {least:.3g} to {most:.3g} um deep, and the shallow ones have a size effect "
                "that the deep ones lack; calibrate on indents of about one depth"
            )

    def lost_share(self, indents: Sequence[Indent], flags: list[str]) -> float:
        """How much of the laboratory's bias is unknown again for these indents: from 0 if like, to 1 if far.

        A flag is added to `flags` if any is. Unlike indents are refused if the references were shallow.
        """
        hardness = geometric_mean([_hardness(indent) for indent in indents])
        compared = {
            "hardness": (hardness, "HV" if indents[0].reading else "GPa in C", self.hardness),
            "depth": (mean_depth_um(indents), "um", self.depth_um),
        }
        furthest = LIKE
        for name, (value, unit, (least, most)) in compared.items():
            factor = max(least / value, value / most)
            if factor <= LIKE:
                continue
            fault = f"the {name}, {value:.3g} {unit}, is outside the calibration's range, {least:.3g} to {most:.3g}"
            if self.is_shallow:
                raise SimjuryError(
                    f"{fault}, and so shallow a calibration holds only for like metals; add a reference like this one"
                )
            flags.append(f"{fault}, so the band is wider; a reference more like this would narrow it")
            furthest = max(furthest, factor)
        return min(math.log(furthest / LIKE) / math.log(FAR / LIKE), 1.0)


def lacks_depths(model: InverseModel) -> bool:
    """Whether `model` is calibrated but does not record at what depths, so that its size effect is unknown."""
    return model.is_calibrated and CalibrationRange.of(model) is None


def spans(indents: Sequence[Indent]) -> dict[str, list[float]]:
    """What a calibration records of its references' indents. Depths that cannot share a calibration are refused."""
    hardnesses = [_hardness(indent) for indent in indents]
    depths = [float(indent.depth_um) for indent in indents]
    found = CalibrationRange((min(hardnesses), max(hardnesses)), (min(depths), max(depths)))
    found.require_one_size_effect()
    return {"hardness": list(found.hardness), "depth": list(found.depth_um)}


def _hardness(indent: Indent) -> float:
    """The hardness in HV of a scan, or the curvature C in GPa of a load-depth curve."""
    return indent.hardness_HV if indent.reading else float(indent.features[0])


def _depth_um(load_N: float, hardness_HV: float) -> float:
    """The depth of a Vickers indent at this load, in a metal of this hardness."""
    return math.sqrt(vickers_hardness(load_N, 1.0) / hardness_HV) / DIAGONAL_PER_DEPTH
