"""The features that an inverse model of indentation takes, from scans or from load-depth tables."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.loads import vickers_hardness
from simjury.problems.indentation.stress_strain import TARGETS

if TYPE_CHECKING:
    from simjury.engine.inverse.model import InverseModel
    from simjury.problems.indentation.scan.measuring import Reading

_LOAD_DEPTH = ("C_GPa", "S_GPa", "Wp_Wt")
_SIZE_EFFECT = 0.05  # the least change of hardness with load that is not put down to noise
_OTHER_LOAD = 1.2  # loads that differ by less count as one


@dataclass(frozen=True, eq=False)
class Indent:
    label: str
    features: np.ndarray
    # Of a scan:
    by_face: np.ndarray | None = None
    reading: Reading | None = None
    load_N: float | None = None

    @property
    def hardness_HV(self) -> float:
        assert self.reading and self.load_N
        return vickers_hardness(self.load_N, float(np.mean(self.reading.diagonals)))


def takes_scans(model: InverseModel, name: object) -> bool:
    """Otherwise it takes load-depth tables."""
    from simjury.problems.indentation.features import PileUp

    features, problem = set(model.method.features), model.record["problem"]
    if problem["name"] == "indentation" and model.method.targets.keys() >= set(TARGETS):
        if features <= set(_LOAD_DEPTH):
            return False
        if features <= {"hardness_GPa", *PileUp.__annotations__} and problem.get("indenter") == "vickers":
            return True
    raise SimjuryError(
        f"{name} does not go from a Vickers imprint or a load-depth curve to a stress-strain curve; "
        "use `simjury predict` with it"
    )


def read_indents(model: InverseModel, table: Any, label: str) -> list[Indent]:
    from simjury.problems.indentation.load_depth import read_load_depth

    rows = read_load_depth(table)[:, [_LOAD_DEPTH.index(name) for name in model.method.features]]
    return [Indent(f"{label}, indent {number}", row) for number, row in enumerate(rows, 1)]


def matrix(indents: Sequence[Indent]) -> np.ndarray:
    return np.array([indent.features for indent in indents])


def choose_repeats(model: InverseModel, indents: Sequence[Indent]) -> tuple[list[Indent], list[str]]:
    """Those of one specimen's indents that may be pooled, and why others may not. A majority must remain."""
    flags = [f"{indent.label}: {flag}" for indent in indents if indent.reading for flag in indent.reading.flags]
    familiar = model.remoteness(matrix(indents)) <= 1
    if 2 * familiar.sum() <= len(indents):
        strange = indents[int(familiar.argmin())]
        values = ", ".join(f"{n} = {v:.3g}" for n, v in zip(model.method.features, strange.features, strict=True))
        raise SimjuryError(
            f"{strange.label}: its features are far from anything simulated ({values}); check the units and the "
            "indenter, and that the specimen is a bulk, ductile metal"
        )
    indents = _without(indents, familiar, "far from anything simulated", flags)
    indents = _at_one_hardness(indents, flags) if indents[0].reading else indents
    agreeing = model.agreeing(matrix(indents))
    if 2 * agreeing.sum() <= len(indents):
        hardness = [f"{indent.label} has {indent.hardness_HV:.0f} HV" for indent in indents[:6] if indent.reading]
        detail = f" ({', '.join(hardness)})" * bool(hardness)
        raise SimjuryError(
            f"these {len(indents)} indents disagree by more than the band{detail}, "
            "so they are not repeats on one material; check their loads, or give them one at a time"
        )
    return _without(indents, agreeing, "at odds with the others", flags), flags


def warn_of(flags: Sequence[str]) -> None:
    for flag in flags:
        warnings.warn(flag, RuntimeWarning, stacklevel=3)


def _without(indents: Sequence[Indent], keep: np.ndarray, reason: str, flags: list[str]) -> list[Indent]:
    if left_out := [indent.label for indent, kept in zip(indents, keep, strict=True) if not kept]:
        more = f" and {len(left_out) - 5} more" * (len(left_out) > 5)
        flags.append(f"left out, as {reason}: {'; '.join(left_out[:5])}{more}")
    return [indent for indent, kept in zip(indents, keep, strict=True) if kept]


def _at_one_hardness(indents: list[Indent], flags: list[str]) -> list[Indent]:
    """Plasticity has no length of its own. If hardness has, the largest imprints are nearest to the bulk."""
    loads, hardness = np.array([[indent.load_N, indent.hardness_HV] for indent in indents]).T
    low, high = loads < _OTHER_LOAD * loads.min(), loads > loads.max() / _OTHER_LOAD
    light, heavy = np.median(hardness[low]), np.median(hardness[high])
    if (low & high).any() or abs(np.log(light / heavy)) <= _SIZE_EFFECT:
        return indents
    change = f"hardness changes with load, from {light:.0f} HV at {loads.min():.3g} N"
    change += f" to {heavy:.0f} HV at {loads.max():.3g} N"
    if abs(np.log(light / heavy)) > np.log(2):
        raise SimjuryError(f"{change}; see that the loads are in the order of the scans, and the scans of one material")
    flags.append(f"{change} (a size effect, or a surface layer), so only the scans at the highest load are used")
    return [indent for indent, kept in zip(indents, high, strict=True) if kept]
