"""A table of points: x, y and height."""

import math
import re
from typing import NamedTuple

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.scan.block import Block, split_cells
from simjury.problems.indentation.scan.height_map import HeightMap, require_size
from simjury.problems.indentation.scan.lengths import UnitOverrides, micrometres

_AXES = {"x": "x", "y": "y", "z": "z", "height": "z", "value": "z", "values": "z", "lateral": "xy", "xy": "xy"}
_WORD = re.compile(r"[^\s_,;:=/|#()\[\]{}<>\"'.\d-]+")

_AMOUNT = re.compile(r"\d\s*[^\W\d]")  # such as "Height: 40 um"
_FEWEST_POINTS = 4
_MOST_PIXELS_PER_POINT = 4  # points that fill less of a grid than this are taken as scattered
_MOST_OFF_GRID = 0.3  # steps, by which rounding may have moved a coordinate
_POINTS_PER_PIXEL = 2  # when scattered points are resampled
_LEAST_DETERMINANT = 0.01  # of the covariance of nearby points, below which they lie on a line and show no slope


class _GridAxis(NamedTuple):
    indices: np.ndarray  # of each point
    step: float

    @property
    def length(self) -> int:
        return int(self.indices.max()) + 1


def from_points(block: Block, overrides: UnitOverrides) -> HeightMap:
    """The scan in a block that has one row for each point. Points that are on no grid are resampled."""
    x, y, z = _coordinates(block)
    units = _units(block)
    scale_x = overrides.unit or units.get("x")
    scale_y = overrides.unit or units.get("y")
    if not overrides.pixel and not (scale_x and scale_y):
        also = "" if "z" in units or overrides.height_unit else ", and `height_unit=` if that of z differs"
        raise SimjuryError(f"the unit of x and y is missing; give it, as in `unit=um`{also}")
    z = z * overrides.height_scale(units.get("z"))
    columns = _grid_axis(x)
    rows = _grid_axis(y) if columns else None
    if columns and rows and columns.length * rows.length < _MOST_PIXELS_PER_POINT * len(z):
        dx, dy = overrides.pixel or (columns.step * (scale_x or 0), rows.step * (scale_y or 0))
        return HeightMap(_gather(rows.indices, columns.indices, z), dx, dy)
    if overrides.pixel or not (scale_x and scale_y):
        raise SimjuryError("its points are on no grid, so they have no pixel size; give `unit=` in place of `pixel=`")
    return _resample(x * scale_x, y * scale_y, z)


def _coordinates(block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The x, y and z of the points that have a position, in the file's units."""
    chosen = _columns(block)
    for column in chosen:
        if column in block.text:
            raise SimjuryError(block.text[column])
    points = block.values[:, chosen]
    x, y, z = np.ascontiguousarray(points.T)
    placed = np.isfinite(x) & np.isfinite(y)
    if not placed.all():
        x = x[placed]
        y = y[placed]
        z = z[placed]
    if len(x) < _FEWEST_POINTS or not np.ptp(x) or not np.ptp(y):
        raise SimjuryError("its points lie along a line; a map of heights over x and y is needed")
    return x, y, z


def _columns(block: Block) -> list[int]:
    """The positions of the columns x, y and z: as a heading names them, or else in that order."""
    width = block.values.shape[1]
    for line in reversed(block.header):
        without_units = re.sub(r"\s*[(\[].*?[)\]]", "", line.lstrip("# "))
        axes = [_axis_named_in(cell) for cell in split_cells(without_units, block.separator)[:width]]
        if len(axes) == width and all(axes.count(axis) == 1 for axis in "xyz"):
            return [axes.index(axis) for axis in "xyz"]
    if width == 3:
        return [0, 1, 2]
    numeric = _numeric_columns(block)
    if len(numeric) != 3:
        raise SimjuryError(f"it has {width} columns; name three of them x, y and z in a heading, or keep only those")
    return numeric


def _axis_named_in(heading: str) -> str:
    for word in _WORD.findall(heading.casefold()):
        if word in _AXES:
            return _AXES[word]
    return ""


def _numeric_columns(block: Block) -> list[int]:
    return np.flatnonzero(np.isfinite(block.values).any(axis=0)).tolist()


def _units(block: Block) -> dict[str, float]:
    """The unit of each of "x", "y" and "z" that the header states, in micrometres.

    A unit belongs to the axes that are named before it on its line. If none is named, it belongs to all of them.
    """
    named: dict[str, float] = {}
    general = _translated_units(block.header)
    for line in block.header:
        words = [word for word in _WORD.findall(line) if word != "in"]  # as in "x in mm"
        scales = list(filter(None, map(micrometres, words)))
        if _is_row_of_units(block, words, scales):
            of_column = dict(zip(_numeric_columns(block), scales, strict=True))
            chosen = zip("xyz", _columns(block), strict=True)
            named |= {axis: of_column[column] for axis, column in chosen if column in of_column}
            continue
        if _AMOUNT.search(line) and "unit" not in line.casefold():
            continue
        axes = ""
        for word in words:
            if word.casefold() in _AXES:
                axes += _AXES[word.casefold()]
                continue
            scale = micrometres(word)
            if scale and axes:
                # In the heading "x y z (nm)", the unit may be that of z alone.
                is_heading = len(scales) == 1 and axes == "xyz" and not re.search(r"(?i)unit|\bin\b|:", line)
                named |= dict.fromkeys("z" if is_heading else axes, scale)
                axes = ""
            elif scale and len(scales) == 1 and re.search(r"(?i)unit|\ball\b|einheit", line):
                general = dict.fromkeys("xyz", scale) | general
    return general | named


def _translated_units(header: list[str]) -> dict[str, float]:
    """Gwyddion translates its keys, but keeps their order: the channel, the lateral unit and that of the values."""
    if len(header) != 3 or not all(line.startswith("#") for line in header[1:]):
        return {}
    lateral = micrometres(header[1].partition(":")[2])
    vertical = micrometres(header[2].partition(":")[2])
    return {"x": lateral, "y": lateral, "z": vertical} if lateral and vertical else {}


def _is_row_of_units(block: Block, words: list[str], scales: list[float]) -> bool:
    """Whether a line of the header names no axis, and has a unit for each column of numbers."""
    names_an_axis = any(word.casefold() in ("x", "y", "z") for word in words)
    return len(scales) >= 3 and not names_an_axis and len(scales) == len(_numeric_columns(block))


def _grid_axis(values: np.ndarray) -> _GridAxis | None:
    """The grid that these coordinates lie on, if they are evenly spaced but for rounding and gaps."""
    levels = np.unique(values)
    gaps = np.diff(levels)
    if len(levels) > len(values) / 2:
        return None
    steps = np.r_[0, np.cumsum(np.rint(gaps / np.median(gaps)))]
    step, start = np.polyfit(steps, levels - levels[0], 1)
    if np.abs(levels - levels[0] - start - step * steps).max() > _MOST_OFF_GRID * step:
        return None
    indices = np.rint((values - (levels[0] + start)) / step).astype(np.int64)
    return _GridAxis(indices, float(step))


def _gather(rows: np.ndarray, columns: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The mean of the heights in each pixel."""
    tall = int(rows.max()) + 1
    wide = int(columns.max()) + 1
    require_size(tall * wide)
    known = np.isfinite(z)
    pixel = (rows * wide + columns)[known]
    sums = np.bincount(pixel, z[known], tall * wide)
    counts = np.bincount(pixel, None, tall * wide)
    with np.errstate(invalid="ignore"):
        return (sums / counts).reshape(tall, wide)


def _resample(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> HeightMap:
    """Scattered points on a grid. Each pixel's mean height is moved along the local slope to the pixel's middle."""
    step = math.sqrt(_POINTS_PER_PIXEL * np.ptp(x) * np.ptp(y) / len(z))
    x = (x - x.min()) / step
    y = (y - y.min()) / step
    rows = y.astype(np.int64)
    columns = x.astype(np.int64)
    mean_x = _gather(rows, columns, np.where(np.isnan(z), np.nan, x))
    mean_y = _gather(rows, columns, np.where(np.isnan(z), np.nan, y))
    mean_z = _gather(rows, columns, z)
    return HeightMap(mean_z + _rise_to_middle(mean_x, mean_y, mean_z), step, step)


def _rise_to_middle(u: np.ndarray, v: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The rise from each pixel's point (u, v) to its middle, on a plane that is fitted to the 3 by 3 pixels there."""
    from scipy.ndimage import uniform_filter

    known = np.isfinite(z)
    count = np.maximum(uniform_filter(known * 1.0, 3, mode="constant"), 1e-9)

    def mean(values: np.ndarray) -> np.ndarray:
        return uniform_filter(np.where(known, values, 0), 3, mode="constant") / count

    def covariance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return mean(a * b) - mean(a) * mean(b)

    uu = covariance(u, u)
    uv = covariance(u, v)
    vv = covariance(v, v)
    uz = covariance(u, z)
    vz = covariance(v, z)
    determinant = uu * vv - uv**2
    determinant = np.where(determinant > _LEAST_DETERMINANT, determinant, np.nan)
    shift_u = np.arange(z.shape[1]) + 0.5 - u
    shift_v = np.arange(len(z))[:, None] + 0.5 - v
    return (shift_u * (uz * vv - vz * uv) + shift_v * (vz * uu - uz * uv)) / determinant
