"""Part of a scan, cleared of spikes and binned to the resolution that a step of the measurement needs."""

import math
from dataclasses import dataclass

import numpy as np

from simjury.problems.indentation.scan.height_map import HeightMap

_SAMPLE = 200  # rows, from which a statistic of the whole scan is taken
_STD_PER_MEDIAN = 1.4826  # a normal distribution's standard deviation, over its median absolute deviation
_HUGE = 1e15  # micrometres; some instruments mark a gap with such a number
_SPIKE = 6  # standard deviations of the noise, by which a spike stands out from the pixels around it
_FEWEST_MARKED = 5  # pixels that share a value which marks gaps


def robust_std(values: np.ndarray) -> float:
    """The standard deviation about zero, from the median, so that outliers do not count."""
    known = values[np.isfinite(values)]
    return _STD_PER_MEDIAN * float(np.median(np.abs(known))) if known.size else 0.0


@dataclass(frozen=True)
class Patch:
    """A rectangle of a scan, in cells of one or more pixels. Its arrays are (rows, columns) of cells.

    Each cell has the mean position and height of its measured pixels, so that gaps on a slope bias nothing.
    """

    x: np.ndarray
    y: np.ndarray
    z: np.ndarray  # NaN in an empty cell
    share: np.ndarray  # of the cell's pixels that were measured
    dx: float
    dy: float
    bounds: tuple[float, float, float, float]  # the least and greatest x, then y

    @property
    def cell(self) -> float:
        """The longer side of a cell."""
        return max(self.dx, self.dy)

    def above(self, plane: np.ndarray) -> np.ndarray:
        """The heights over a plane, given by its height at the origin and its slopes along x and y."""
        return self.z - plane[0] - plane[1] * self.x - plane[2] * self.y

    def index(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row and column of the nearest cell."""
        rows, columns = self.z.shape
        return (
            np.clip((y - self.bounds[2]) / self.dy, 0, rows - 1).astype(int),
            np.clip((x - self.bounds[0]) / self.dx, 0, columns - 1).astype(int),
        )

    def holds(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Whether each point lies inside the patch."""
        left, right, top, bottom = self.bounds
        return (left <= x) & (x <= right) & (top <= y) & (y <= bottom)


class DespikedScan:
    """A scan whose spikes and markers of gaps are NaN, and from which patches are cut."""

    def __init__(self, scan: HeightMap) -> None:
        self.dx = scan.dx
        self.dy = scan.dy
        self.pixel = max(scan.dx, scan.dy)
        self.width, self.height = scan.size
        step = max(1, len(scan.heights) // _SAMPLE)
        sample = scan.heights[::step]
        known = sample[np.isfinite(sample)]
        datum = np.median(known) if known.size else 0.0
        with np.errstate(over="ignore", invalid="ignore"):
            z = (scan.heights - datum).astype(np.float32)
            z[np.abs(z) > _HUGE] = np.nan
        for marker in _gap_markers(z[::step]):
            z[z == marker] = np.nan
        noise = robust_std(np.diff(z[::step], 2)) / math.sqrt(6)  # a second difference has 6 times the variance
        z[_is_spike(z, noise)] = np.nan
        self._z = z

    def patch(self, x: float, y: float, reach: float, cell: float) -> Patch:
        """The square out to `reach` from (x, y), in cells of about the size `cell`, or in pixels if larger."""
        rows, tall = _span(y, reach, cell, self.dy, self._z.shape[0])
        columns, wide = _span(x, reach, cell, self.dx, self._z.shape[1])
        z = self._z[rows, columns]
        known = np.isfinite(z)
        shape = len(z) // tall, z.shape[1] // wide

        def sum_down(values: np.ndarray) -> np.ndarray:
            return values.reshape(shape[0], tall, -1).sum(1, dtype=np.float32)

        def sum_across(values: np.ndarray) -> np.ndarray:
            return values.reshape(*shape, wide) @ np.ones(wide)

        per_column = sum_down(known)
        count = sum_across(per_column)
        divisor = np.maximum(count, 1)
        mean_z = sum_across(sum_down(np.where(known, z, 0))) / divisor

        # The offset of each pixel from the middle of its cell, and then the mean offset of those that are measured.
        in_x = np.arange(wide) - (wide - 1) / 2
        in_y = np.arange(tall, dtype=np.float32) - (tall - 1) / 2
        shift_x = per_column.reshape(*shape, wide) @ in_x / divisor
        shift_y = sum_across(sum_down(known * np.tile(in_y, shape[0])[:, None])) / divisor
        left = (columns.start - 0.5) * self.dx
        top = (rows.start - 0.5) * self.dy
        return Patch(
            x=left + ((np.arange(shape[1]) + 0.5) * wide + shift_x) * self.dx,
            y=top + ((np.arange(shape[0])[:, None] + 0.5) * tall + shift_y) * self.dy,
            z=np.where(count > 0, mean_z, np.nan),
            share=count / (tall * wide),
            dx=wide * self.dx,
            dy=tall * self.dy,
            bounds=(left, left + z.shape[1] * self.dx, top, top + len(z) * self.dy),
        )


def fill_gaps(z: np.ndarray) -> np.ndarray:
    """A map with its gaps bridged smoothly, from ever coarser copies. It serves to find things, never to measure."""
    known = np.isfinite(z)
    if known.all() or not known.any():
        return np.nan_to_num(z)
    even = np.pad(z, [(0, size % 2) for size in z.shape], constant_values=np.nan)
    quarters = np.array([even[row::2, column::2] for row in (0, 1) for column in (0, 1)])
    with np.errstate(invalid="ignore"):
        coarse = fill_gaps(np.nansum(quarters, 0) / np.isfinite(quarters).sum(0))
    z = np.where(known, z, coarse.repeat(2, 0).repeat(2, 1)[: len(z), : z.shape[1]])
    for _ in range(2):
        z = np.where(known, z, _of_nine(np.add, z) / 9)
    return z


def _is_spike(z: np.ndarray, noise: float) -> np.ndarray:
    """Which pixels are spikes. A crest or an edge stands out by no more than its neighbours differ among themselves."""
    smooth = _median_of_three(_median_of_three(z).T).T
    local_range = _of_nine(np.fmax, smooth) - _of_nine(np.fmin, smooth)
    return np.abs(z - smooth) > _SPIKE * noise + local_range


def _gap_markers(z: np.ndarray) -> list[float]:
    """The values that mark gaps, such as -9999 or 0: many pixels share them, and they lie far outside all others."""
    z = z[np.isfinite(z)]
    if not z.size:
        return []
    markers = []
    for extreme in (z.min(), z.max()):
        others = z[z != extreme]
        if 1 < len(others) <= len(z) - _FEWEST_MARKED:
            low, high = np.quantile(others, [0.001, 0.999])
            distance = max(low - extreme, extreme - high)
            if 0 < high - low < 2 * distance:
                markers.append(extreme)
    return markers


def _span(middle: float, reach: float, cell: float, pixel: float, count: int) -> tuple[slice, int]:
    """Along one axis of `count` pixels: those that a patch takes, in whole cells, and the number in each cell."""
    start = int(np.clip((middle - reach) / pixel, 0, count - 1))
    length = int(np.clip((middle + reach) / pixel + 2, start + 1, count)) - start
    size = int(np.clip(round(cell / pixel), 1, length))
    start += length % size // 2
    return slice(start, start + length // size * size), size


def _neighbours(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pixel above each pixel, and the one below it."""
    padded = np.pad(z, ((1, 1), (0, 0)), "reflect")
    return padded[:-2], padded[2:]


def _of_three(combine: np.ufunc, z: np.ndarray) -> np.ndarray:
    """Combine each pixel with those above and below it."""
    above, below = _neighbours(z)
    return combine(combine(above, below), z)


def _of_nine(combine: np.ufunc, z: np.ndarray) -> np.ndarray:
    """Combine each pixel with the eight around it."""
    return _of_three(combine, _of_three(combine, z).T).T


def _median_of_three(z: np.ndarray) -> np.ndarray:
    above, below = _neighbours(z)
    return np.fmax(np.fmin(above, below), np.fmin(np.fmax(above, below), z))
