"""The features that an inverse model of indentation takes, from scans or from load-depth tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.loads import vickers_hardness
from simjury.problems.indentation.stress_strain import TARGETS

if TYPE_CHECKING:
    from simjury.engine.models.inverse.model import InverseModel
    from simjury.problems.indentation.scan.measuring import Reading

_LOAD_DEPTH = ("C_GPa", "S_GPa", "Wp_Wt")
DIAGONAL_PER_DEPTH = 7.0  # of a Vickers pyramid
OTHER_LOAD = 1.2  # loads that differ by a smaller factor count as one


@dataclass(frozen=True, eq=False)
class Indent:
    """One indent: a scanned imprint, or a row of a load-depth table. `label` is what messages call it."""

    label: str
    features: np.ndarray
    by_face: np.ndarray | None = None  # of a scan
    reading: Reading | None = None  # of a scan
    load_N: float | None = None
    measured_depth_um: float | None = None  # from a load-depth table
    excess_hardness: float = 0.0  # ln(hardness / the bulk's), if scans at other loads have shown a size effect

    @property
    def hardness_HV(self) -> float:
        """The Vickers hardness of a scan."""
        assert self.reading and self.load_N
        return vickers_hardness(self.load_N, float(np.mean(self.reading.diagonals)))

    @property
    def depth_um(self) -> float:
        """The depth under load. For a scan it follows from the diagonals."""
        if self.reading:
            return float(np.mean(self.reading.diagonals)) / DIAGONAL_PER_DEPTH
        assert self.measured_depth_um
        return self.measured_depth_um


def takes_scans(model: InverseModel, name: object) -> bool:
    """Whether `model` takes scans, and not load-depth tables. One that takes neither is refused by its `name`."""
    from simjury.problems.indentation.features import PileUp

    features = set(model.spec.features)
    problem = model.record["problem"]
    if problem["name"] == "indentation" and model.spec.targets.keys() >= set(TARGETS):
        if features <= set(_LOAD_DEPTH):
            return False
        if features <= {"hardness_GPa", *PileUp.__annotations__} and problem.get("indenter") == "vickers":
            return True
    raise SimjuryError(
        f"{name} does not go from a Vickers imprint or a load-depth curve to a stress-strain curve; "
        "use `simjury predict` with it"
    )


def read_indents(model: InverseModel, table: Any, label: str) -> list[Indent]:
    """An indent for each row of a load-depth table, which messages call `label`."""
    from simjury.problems.indentation.load_depth import read_load_depth

    found = read_load_depth(table)
    rows = found.features[:, [_LOAD_DEPTH.index(name) for name in model.spec.features]]
    loads_N = found.features[:, 0] * found.depth_um**2 / 1000
    return [
        Indent(f"{label}, indent {number}", row, load_N=load, measured_depth_um=depth)
        for number, (row, load, depth) in enumerate(zip(rows, loads_N, found.depth_um, strict=True), 1)
    ]


def matrix(indents: Sequence[Indent]) -> np.ndarray:
    """The features, as (indents, features)."""
    return np.array([indent.features for indent in indents])


def geometric_mean(values: Sequence[float]) -> float:
    return float(np.exp(np.mean(np.log(values))))


def mean_depth_um(indents: Sequence[Indent]) -> float:
    return geometric_mean([indent.depth_um for indent in indents])
