"""Part of a scan, cleared of spikes and binned to the resolution that a step of the measurement needs."""

import math
from dataclasses import dataclass

import numpy as np

from simjury.problems.indentation.scan.height_map import HeightMap

_SAMPLE = 200  # rows, from which a statistic of the whole scan is taken


def spread(values: np.ndarray) -> float:
    """The standard deviation about zero, from the median, so that outliers do not count."""
    known = values[np.isfinite(values)]
    return 1.4826 * float(np.median(np.abs(known))) if known.size else 0.0


@dataclass(frozen=True)
class Patch:
    """Each cell has the mean position and height of its measured pixels, so that gaps on a slope bias nothing."""

    x: np.ndarray
    y: np.ndarray
    z: np.ndarray  # NaN in an empty cell
    share: np.ndarray  # of the cell's pixels that were measured
    dx: float
    dy: float
    bounds: tuple[float, float, float, float]  # the least and greatest x, then y

    @property
    def cell(self) -> float:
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
        left, right, top, bottom = self.bounds
        return (left <= x) & (x <= right) & (top <= y) & (y <= bottom)


class Pixels:
    """A scan without its spikes."""

    def __init__(self, scan: HeightMap) -> None:
        self.dx = scan.dx
        self.dy = scan.dy
        self.pixel = max(scan.dx, scan.dy)
        self.width, self.height = scan.size
        step = max(1, len(scan.heights) // _SAMPLE)
        sample = scan.heights[::step]
        known = sample[np.isfinite(sample)]
        datum = np.median(known) if known.size else 0.0
        with np.errstate(over="ignore", invalid="ignore"):  # some instruments mark a gap with a huge number
            self._z = z = (scan.heights - datum).astype(np.float32)
            z[np.abs(z) > 1e15] = np.nan
        for marker in _markers(z[::step]):
            z[z == marker] = np.nan
        noise = spread(np.diff(z[::step], 2)) / math.sqrt(6)
        smooth = _median_of_three(_median_of_three(z).T).T
        # A crest or an edge stands out from its neighbours by no more than they differ among themselves.
        highest, lowest = (_of_three(pick, _of_three(pick, smooth).T).T for pick in (np.fmax, np.fmin))
        z[np.abs(z - smooth) > 6 * noise + (highest - lowest)] = np.nan

    def patch(self, x: float, y: float, reach: float, cell: float) -> Patch:
        """Out to `reach` from a point, in cells of about this size, or in pixels if those are larger."""
        rows, tall = _span(y, reach, cell, self.dy, self._z.shape[0])
        columns, wide = _span(x, reach, cell, self.dx, self._z.shape[1])
        z = self._z[rows, columns]
        known = np.isfinite(z)
        shape = len(z) // tall, z.shape[1] // wide

        def down(values: np.ndarray) -> np.ndarray:
            return values.reshape(shape[0], tall, -1).sum(1, dtype=np.float32)

        def across(values: np.ndarray) -> np.ndarray:
            return values.reshape(*shape, wide) @ np.ones(wide)

        per_column = down(known)
        count = across(per_column)
        in_x = np.arange(wide) - (wide - 1) / 2
        in_y = np.arange(tall, dtype=np.float32) - (tall - 1) / 2
        shift_x = per_column.reshape(*shape, wide) @ in_x
        shift_y = across(down(known * np.tile(in_y, shape[0])[:, None]))
        some = np.maximum(count, 1)
        left = (columns.start - 0.5) * self.dx
        top = (rows.start - 0.5) * self.dy
        return Patch(
            left + ((np.arange(shape[1]) + 0.5) * wide + shift_x / some) * self.dx,
            top + ((np.arange(shape[0])[:, None] + 0.5) * tall + shift_y / some) * self.dy,
            np.where(count > 0, across(down(np.where(known, z, 0))) / some, np.nan),
            count / (tall * wide),
            wide * self.dx,
            tall * self.dy,
            (left, left + z.shape[1] * self.dx, top, top + len(z) * self.dy),
        )


def filled(z: np.ndarray) -> np.ndarray:
    """With its gaps bridged smoothly. It serves to find things, never to measure them."""
    known = np.isfinite(z)
    if known.all() or not known.any():
        return np.nan_to_num(z)
    even = np.pad(z, [(0, size % 2) for size in z.shape], constant_values=np.nan)
    quarters = np.array([even[row::2, column::2] for row in (0, 1) for column in (0, 1)])
    with np.errstate(invalid="ignore"):
        coarse = filled(np.nansum(quarters, 0) / np.isfinite(quarters).sum(0))
    z = np.where(known, z, coarse.repeat(2, 0).repeat(2, 1)[: len(z), : z.shape[1]])
    for _ in range(2):
        z = np.where(known, z, _of_three(np.add, _of_three(np.add, z).T).T / 9)
    return z


def _markers(z: np.ndarray) -> list[float]:
    """A value that many pixels share, and that lies far outside all others, marks gaps: -9999, say, or 0."""
    z = z[np.isfinite(z)]
    if not z.size:
        return []
    markers = []
    for extreme in (z.min(), z.max()):
        others = z[z != extreme]
        if 1 < len(others) <= len(z) - 5:
            low, high = np.quantile(others, [0.001, 0.999])
            markers += [extreme] * bool(0 < high - low < 2 * max(low - extreme, extreme - high))
    return markers


def _span(middle: float, reach: float, cell: float, pixel: float, count: int) -> tuple[slice, int]:
    """Whole cells, and the pixels in each."""
    start = int(np.clip((middle - reach) / pixel, 0, count - 1))
    length = int(np.clip((middle + reach) / pixel + 2, start + 1, count)) - start
    size = int(np.clip(round(cell / pixel), 1, length))
    start += length % size // 2
    return slice(start, start + length // size * size), size


def _neighbours(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    padded = np.pad(z, ((1, 1), (0, 0)), "reflect")
    return padded[:-2], padded[2:]


def _of_three(pick: np.ufunc, z: np.ndarray) -> np.ndarray:
    above, below = _neighbours(z)
    return pick(pick(above, below), z)


def _median_of_three(z: np.ndarray) -> np.ndarray:
    above, below = _neighbours(z)
    return np.fmax(np.fmin(above, below), np.fmin(np.fmax(above, below), z))
