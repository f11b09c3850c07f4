"""Which of one specimen's indents may be pooled."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.listing import list_first_few
from simjury.problems.indentation.estimate.indents import OTHER_LOAD, Indent, matrix

if TYPE_CHECKING:
    from simjury.engine.models.inverse.model import InverseModel

_SIZE_EFFECT = 0.05  # the least change of hardness with load that is not put down to noise
_MOST_CHANGE = 2  # the greatest factor in hardness between two loads that a size effect can explain
_MOST_EXCESS = 1.5  # of the hardness at the highest load, over the bulk's
_MANY = 5  # indents, from which on a wide scatter can be told from a mistake
_WIDEST_SCATTER = 3.0  # of so many, in half-widths of the band; grains and phases give about one
_NAMED = 5  # indents in a message


def choose_repeats(model: InverseModel, indents: Sequence[Indent]) -> tuple[list[Indent], list[str]]:
    """Those of one specimen's indents that may be pooled, and why others may not. A majority must remain."""
    flags = [f"{indent.label}: {flag}" for indent in indents if indent.reading for flag in indent.reading.flags]
    indents = _like_simulations(model, indents, flags)
    if indents[0].reading:
        indents = _at_one_hardness(indents, flags)
    return _in_agreement(model, indents, flags), flags


def leave_out(indents: Sequence[Indent], keep: np.ndarray, reason: str, flags: list[str]) -> list[Indent]:
    """The indents to keep. A flag that names the others is added to `flags`."""
    left_out = [indent.label for indent, kept in zip(indents, keep, strict=True) if not kept]
    if left_out:
        named = list_first_few(left_out, _NAMED, "; ", " and {} more")
        flags.append(f"left out, as {reason}: {named}")
    return [indent for indent, kept in zip(indents, keep, strict=True) if kept]


def warn_of(flags: Sequence[str], stacklevel: int = 3) -> None:
    """Give each flag as a warning. By default it is blamed on the caller's caller."""
    for flag in flags:
        warnings.warn(flag, RuntimeWarning, stacklevel=stacklevel)


def _like_simulations(model: InverseModel, indents: Sequence[Indent], flags: list[str]) -> list[Indent]:
    """The indents whose features are near those that the model was trained on. They must be a majority."""
    is_near = model.remoteness(matrix(indents)) <= 1
    if 2 * is_near.sum() <= len(indents):
        remote = indents[int(is_near.argmin())]
        features = zip(model.spec.features, remote.features, strict=True)
        values = ", ".join(f"{name} = {value:.3g}" for name, value in features)
        raise SimjuryError(
            f"{remote.label}: its features are far from anything simulated ({values}); check the units and the "
            "indenter, and that the specimen is a bulk, ductile metal"
        )
    return leave_out(indents, is_near, "far from anything simulated", flags)


def _in_agreement(model: InverseModel, indents: Sequence[Indent], flags: list[str]) -> list[Indent]:
    """The indents without their outliers. If they scatter more than one material can, all are refused."""
    agreement = model.agreement(matrix(indents))
    widest = _WIDEST_SCATTER if len(indents) >= _MANY else 1
    if agreement.scatter > widest:
        hardness = [f"{each.label} has {each.hardness_HV:.0f} HV" for each in indents[:_NAMED] if each.reading]
        detail = f" ({', '.join(hardness)})" if hardness else ""
        raise SimjuryError(
            f"these {len(indents)} indents disagree by more than the band{detail}, "
            "so they are not repeats on one material; check their loads, or give them one at a time"
        )
    if agreement.scatter > 1:
        flags.append(
            "the indents scatter widely, as from coarse grains or phases; the curve is their mean, "
            "and the band covers their spread"
        )
    return leave_out(indents, agreement.ordinary, "at odds with the others", flags)


def _at_one_hardness(indents: list[Indent], flags: list[str]) -> list[Indent]:
    """All the scans, or only those at the highest load if the hardness changes with the load.

    Plasticity has no length of its own. If hardness has, the largest imprints are nearest to the bulk.
    """
    loads = np.array([indent.load_N for indent in indents], float)
    hardness = np.array([indent.hardness_HV for indent in indents])
    low = loads < OTHER_LOAD * loads.min()
    high = loads > loads.max() / OTHER_LOAD
    light = np.median(hardness[low])
    heavy = np.median(hardness[high])
    if (low & high).any() or abs(np.log(light / heavy)) <= _SIZE_EFFECT:
        return indents
    change = f"hardness changes with load, from {light:.0f} HV at {loads.min():.3g} N"
    change += f" to {heavy:.0f} HV at {loads.max():.3g} N"
    if abs(np.log(light / heavy)) > np.log(_MOST_CHANGE):
        raise SimjuryError(f"{change}; see that the loads are in the order of the scans, and the scans of one material")
    # By Nix and Gao's law, the square of the hardness is linear in 1 / depth. The bulk's is its limit.
    depths = np.array([indent.depth_um for indent in indents])
    deeper = np.median(depths[high]) / np.median(depths[low])
    bulk_squared = (deeper * heavy**2 - light**2) / (deeper - 1) if deeper > 1 else 0.0
    if not 1 / _MOST_EXCESS**2 < bulk_squared / heavy**2 < _MOST_EXCESS**2:
        raise SimjuryError(
            f"{change}, so steeply that even the largest imprint is far from the bulk's hardness; "
            "check the loads, or indent deeper"
        )
    flags.append(
        f"{change} (a size effect, or a surface layer), so only the scans at the highest load are used, "
        "and the band allows for the effect that remains"
    )
    excess = float(np.log(heavy**2 / bulk_squared) / 2)
    return [replace(indent, excess_hardness=excess) for indent, kept in zip(indents, high, strict=True) if kept]
