"""The shapes of simulated Vickers imprints, sound and with each of `defects`, which a scan is compared with.

A shape is an eighth of the surface, as mean heights in bands of distance along lines from mid-face to an edge.
Distances are radii of its own rim. Heights count from the level of `features.measure`, in units of the indenter's rise
over one radius, so that a flank's slope is near 1.
"""

import math
from collections.abc import Iterable
from dataclasses import asdict, fields
from functools import cache
from importlib.resources import files

import numpy as np

from simjury.problems.indentation.features import Imprint, PileUp, Profile, measure
from simjury.problems.indentation.scan import strips
from simjury.problems.indentation.scan.defects import DEFECTS, IdealImprint
from simjury.problems.indentation.solver.indenter import SHAPES
from simjury.problems.indentation.surface import Surface

FILE = "inverse/imprint-shapes.npy"  # among the bundled configs; scripts/models.py makes it
FACES = SHAPES["vickers"][0]
FEATURES = ("area", *(field.name for field in fields(PileUp)))
PLACES = strips.PLACES[strips.PLACES >= 0]
ALONG_STRIP = np.trapezoid(np.eye(len(PLACES)), PLACES)  # the weights of a mean over `PLACES`

_INDENTER_SLOPE = math.tan(math.radians(90 - SHAPES["vickers"][1]))
# The apex is left out, since a blunt tip changes nothing else.
_BOUNDS = np.r_[25:76:10, 82:123:4, 128, 135:196:10, 210:311:20] / 100
DISTANCES = (_BOUNDS[1:] + _BOUNDS[:-1]) / 2
POINTS = len(DISTANCES) * len(PLACES)
_IN_BANDS = _BOUNDS[:-1, None] + np.outer(np.diff(_BOUNDS), np.arange(0.1, 1, 0.2))
_SIMULATED = np.r_[0:1.5:0.01, 1.5:4.2:0.05]  # distances at which a defect is applied


def features_of(imprint: Imprint) -> np.ndarray:
    """`FEATURES`, with the area and the slope as logarithms, so that their errors are relative."""
    values = asdict(imprint.pile_up) | {"area": math.log(imprint.area), "slope": math.log(imprint.pile_up.slope)}
    return np.array([values[name] for name in FEATURES])


def height_unit(imprint: Imprint) -> float:
    """The unit of the heights in an imprint's shape: the indenter's rise over one radius of its rim."""
    return imprint.radius * _INDENTER_SLOPE


def shape_of(imprint: Imprint, distances: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The shape (..., `POINTS`) of `heights` (..., `distances`, `PLACES`), from which `imprint` was measured."""
    position = np.interp(imprint.radius * _IN_BANDS, distances, np.arange(len(distances)))
    averaging = np.maximum(1 - np.abs(position[:, :, None] - np.arange(len(distances))), 0).mean(axis=1)
    shape = (averaging @ heights - imprint.level) / height_unit(imprint)
    return np.asarray(shape.reshape(*heights.shape[:-2], POINTS))


def tabulate(surfaces: Iterable[Surface]) -> np.ndarray:
    """Apply each defect to each surface. The table is (`DEFECTS`, surfaces, columns).

    A row holds the shape, and then the error that its defect makes in `FEATURES`.
    """
    table = []
    for surface in surfaces:
        ideal = IdealImprint(surface, _SIMULATED, PLACES)
        true = features_of(_measure(ideal.heights))
        rows = []
        for defect in DEFECTS:
            heights = defect.apply(ideal)
            imprint = _measure(heights)
            rows.append(np.r_[shape_of(imprint, _SIMULATED, heights), features_of(imprint) - true])
        table.append(rows)
    return np.ascontiguousarray(np.swapaxes(table, 0, 1), np.float16)


@cache
def shipped_table() -> np.ndarray:
    """What `tabulate` gives for metals from all over the range that the `imprint` model learnt from."""
    with (files("simjury.configs") / FILE).open("rb") as file:
        return np.asarray(np.load(file, allow_pickle=False), np.float32)


def _measure(heights: np.ndarray) -> Imprint:
    return measure(Profile(_SIMULATED, heights @ ALONG_STRIP), FACES)
