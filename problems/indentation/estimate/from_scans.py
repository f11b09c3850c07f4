"""The features that an inverse model takes from a scan, and what the scan leaves uncertain about them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.estimate.indents import Indent
from simjury.problems.indentation.indenter import SHAPES

if TYPE_CHECKING:
    from simjury.engine.inverse.model import InverseModel
    from simjury.problems.indentation.features import Imprint

# How a bowl moves the features, for each unit of volume; and how much of that a wide scan cannot see.
_BOWL = {"peak": 0.1, "volume": 1, "volume_inner": 0.17, "volume_middle": 0.38, "volume_outer": 0.45}
_USUAL_BOWL = 0.004


def measure_indent(model: InverseModel, source: Any, load_N: float, label: str, units: Mapping[str, Any]) -> Indent:
    """`source` is a file or a `HeightMap`."""
    from simjury.problems.indentation.scan.measuring import measure_scan
    from simjury.problems.indentation.scan.reading import read_scan

    def features(imprint: Imprint) -> list[float]:
        values = {"hardness_GPa": 1000 * load_N / imprint.area, **asdict(imprint.pile_up)}
        return [values[name] for name in model.method.features]

    scan = read_scan(os.fspath(source), **units) if isinstance(source, str | os.PathLike) else source
    try:
        reading = measure_scan(scan, SHAPES["vickers"][0])
    except SimjuryError as error:
        error.args = (f"{label}: {error}",)
        raise
    by_face = np.array([features(face) for face in reading.by_face])
    return Indent(label, np.array(features(reading.imprint)), by_face, reading, load_N)


def doubts(model: InverseModel, indents: Sequence[Indent]) -> np.ndarray:
    """(modes, features): a curvature that the scans cannot rule out, beyond that which training allows for."""
    doubt = np.mean([indent.reading.curvature_error if indent.reading else 0 for indent in indents])
    excess = np.sqrt(max(doubt**2 - _USUAL_BOWL**2, 0))
    return np.array([[excess * _BOWL.get(name, 0) for name in model.method.features]])
