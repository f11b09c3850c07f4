"""A table of points: x, y and height."""

import math
import re

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.scan.block import Block, split_cells
from simjury.problems.indentation.scan.height_map import HeightMap, require_size
from simjury.problems.indentation.scan.lengths import Stated, micrometres

_AXES = {"x": "x", "y": "y", "z": "z", "height": "z", "value": "z", "values": "z", "lateral": "xy", "xy": "xy"}
_WORD = re.compile(r"[^\s_,;:=/|#()\[\]{}<>\"'.\d-]+")


def from_points(block: Block, stated: Stated) -> HeightMap:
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
    if len(x) < 4 or not np.ptp(x) or not np.ptp(y):
        raise SimjuryError("its points lie along a line; a map of heights over x and y is needed")
    units = _units(block)
    scale_x, scale_y = (stated.unit or units.get(axis) for axis in "xy")
    if not stated.pixel and not (scale_x and scale_y):
        also = "" if "z" in units or stated.height_unit else ", and --height-unit if that of z differs"
        raise SimjuryError(f"the unit of x and y is missing; give it, as in --unit um{also}")
    z = z * stated.height_scale(units.get("z"))
    columns = _grid(x)
    if columns and (rows := _grid(y)) and (columns[0].max() + 1) * (rows[0].max() + 1) < 4 * len(z):
        dx, dy = stated.pixel or (columns[1] * (scale_x or 0), rows[1] * (scale_y or 0))
        return HeightMap(_gather(rows[0], columns[0], z), dx, dy)
    if stated.pixel or not (scale_x and scale_y):
        raise SimjuryError("its points are on no grid, so they have no pixel size; give --unit in place of --pixel")
    return _resample(x * scale_x, y * scale_y, z)


def _columns(block: Block) -> list[int]:
    """In the order that a heading gives, if there is one."""
    width = block.values.shape[1]
    for line in reversed(block.header):
        cells = split_cells(re.sub(r"\s*[(\[].*?[)\]]", "", line.lstrip("# ")), block.separator)[:width]
        axes = [next((_AXES[word] for word in _WORD.findall(cell.casefold()) if word in _AXES), "") for cell in cells]
        if len(axes) == width and all(axes.count(axis) == 1 for axis in "xyz"):
            return [axes.index(axis) for axis in "xyz"]
    if width == 3:
        return [0, 1, 2]
    numeric = _numeric_columns(block)
    if len(numeric) != 3:
        raise SimjuryError(f"it has {width} columns; name three of them x, y and z in a heading, or keep only those")
    return numeric


def _numeric_columns(block: Block) -> list[int]:
    return np.flatnonzero(np.isfinite(block.values).any(axis=0)).tolist()


def _units(block: Block) -> dict[str, float]:
    """A unit belongs to the axes named before it on its line. With none named, it is everyone's."""
    named: dict[str, float] = {}
    general: dict[str, float] = {}
    # Gwyddion translates its keys, but keeps their order: the channel, the lateral unit and that of the values.
    values = [micrometres(line.partition(":")[2]) for line in block.header[-2:] if line.startswith("#")]
    if len(block.header) == 3 and len(values) == 2 and values[0] and values[1]:
        general = {"x": values[0], "y": values[0], "z": values[1]}
    for line in block.header:
        words = _WORD.findall(line)
        words = [word for word in words if word != "in"]  # as in "x in mm"
        scales = [scale for word in words if (scale := micrometres(word))]
        if len(scales) >= 3 and not any(word.casefold() in ("x", "y", "z") for word in words):
            numeric = _numeric_columns(block)
            if len(scales) == len(numeric):  # a row of units, in which a column of text has none
                of_column = dict(zip(numeric, scales, strict=True))
                chosen = zip("xyz", _columns(block), strict=True)
                named |= {axis: of_column[column] for axis, column in chosen if column in of_column}
                continue
        if re.search(r"\d\s*[^\W\d]", line) and "unit" not in line.casefold():  # an amount, such as "Height: 40 um"
            continue
        axes = ""
        for word in words:
            if word.casefold() in _AXES:
                axes += _AXES[word.casefold()]
            elif (scale := micrometres(word)) and axes:
                heading = len(scales) == 1 and axes == "xyz" and not re.search(r"(?i)unit|\bin\b|:", line)
                named |= dict.fromkeys("z" if heading else axes, scale)
                axes = ""
            elif scale and len(scales) == 1 and re.search(r"(?i)unit|\ball\b|einheit", line):
                general = dict.fromkeys("xyz", scale) | general
    return general | named


def _grid(values: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Each value's index and the step, if they are evenly spaced but for rounding and gaps."""
    levels = np.unique(values)
    gaps = np.diff(levels)
    if len(levels) > len(values) / 2:
        return None
    steps = np.r_[0, np.cumsum(np.rint(gaps / np.median(gaps)))]
    step, start = np.polyfit(steps, levels - levels[0], 1)
    if np.abs(levels - levels[0] - start - step * steps).max() > 0.3 * step:
        return None
    return np.rint((values - (levels[0] + start)) / step).astype(np.int64), float(step)


def _gather(rows: np.ndarray, columns: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The mean of the heights in each pixel."""
    tall = int(rows.max()) + 1
    wide = int(columns.max()) + 1
    require_size(tall * wide)
    known = np.isfinite(z)
    pixel = (rows * wide + columns)[known]
    with np.errstate(invalid="ignore"):
        return (np.bincount(pixel, z[known], tall * wide) / np.bincount(pixel, None, tall * wide)).reshape(tall, wide)


def _resample(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> HeightMap:
    """Scattered points, on a grid of about two to a pixel. A pixel's mean is moved along the slope to its middle."""
    from scipy.ndimage import uniform_filter

    step = math.sqrt(2 * np.ptp(x) * np.ptp(y) / len(z))
    x, y = ((values - values.min()) / step for values in (x, y))
    rows = y.astype(np.int64)
    columns = x.astype(np.int64)
    u, v, z = (_gather(rows, columns, np.where(np.isnan(z), np.nan, values)) for values in (x, y, z))
    known = np.isfinite(z)

    def mean(values: np.ndarray) -> np.ndarray:
        return uniform_filter(np.where(known, values, 0), 3, mode="constant") / count

    count = np.maximum(uniform_filter(known * 1.0, 3, mode="constant"), 1e-9)
    uu, uv, vv, uz, vz = (mean(a * b) - mean(a) * mean(b) for a, b in ((u, u), (u, v), (v, v), (u, z), (v, z)))
    determinant = np.where(uu * vv - uv**2 > 0.01, uu * vv - uv**2, np.nan)
    shift_u = np.arange(z.shape[1]) + 0.5 - u
    shift_v = np.arange(len(z))[:, None] + 0.5 - v
    return HeightMap(z + (shift_u * (uz * vv - vz * uv) + shift_v * (vz * uu - uz * uv)) / determinant, step, step)
