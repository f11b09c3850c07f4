"""Synthetic scans: a simulated surface as an instrument would see it."""

import math
from pathlib import Path

import numpy as np

from simjury.problems.indentation.features import measure
from simjury.problems.indentation.scan.height_map import HeightMap
from simjury.problems.indentation.surface import Surface


def rasterise(
    surface: Surface,
    depth_um: float,
    *,
    pixels: int = 400,
    reach: float = 4.5,
    rotation_deg: float = 0.0,
    offset: tuple[float, float] = (0.0, 0.0),
    tilt: tuple[float, float] = (0.0, 0.0),
    roughness: float = 0.0,
    correlation: float = 0.1,
    noise: float = 0.0,
    dropouts: float = 0.0,
    spikes: float = 0.0,
    seed: int = 0,
) -> HeightMap:
    """A square scan of an imprint made to `depth_um` under load, which is then `C_GPa * depth_um**2` mN.

    In radii of the rim: `reach`, half the field's width; `offset`, from its middle to the imprint; and `correlation`,
    the distance at which the roughness's Gaussian autocorrelation is 1/e. `tilt` is the slope along x and along y.
    `roughness` and white `noise` are RMS heights over the depth. `dropouts` and `spikes` are shares of the pixels;
    a spike is 0.3 to 3 depths high or low.
    """
    random = np.random.default_rng(seed)
    radius = measure(surface.profile(), surface.faces).radius
    pixel = 2 * reach * radius / pixels
    along = (np.arange(pixels) - (pixels - 1) / 2) * pixel
    x = along[None, :] - offset[0] * radius
    y = along[:, None] - offset[1] * radius
    cos = math.cos(math.radians(rotation_deg))
    sin = math.sin(math.radians(rotation_deg))
    heights = surface.heights_at(cos * x + sin * y, cos * y - sin * x) + tilt[0] * x + tilt[1] * y
    if roughness:
        heights += roughness * _rough(random, pixels, correlation * radius / pixel)
    if noise:
        heights += noise * random.standard_normal(heights.shape)
    if spikes:
        hit = random.random(heights.shape) < spikes
        heights[hit] += random.uniform(0.3, 3, hit.sum()) * random.choice([-1, 1], hit.sum())
    if dropouts:
        heights[random.random(heights.shape) < dropouts] = np.nan
    return HeightMap(depth_um * heights, depth_um * pixel, depth_um * pixel)


def _rough(random: np.random.Generator, pixels: int, correlation: float) -> np.ndarray:
    """A square map of Gaussian roughness with an RMS of 1. `correlation` is its correlation length in pixels."""
    squares = np.fft.fftfreq(pixels)[:, None] ** 2 + np.fft.rfftfreq(pixels) ** 2
    spectrum = np.fft.rfft2(random.standard_normal((pixels, pixels)))
    heights = np.fft.irfft2(spectrum * np.exp(-((math.pi * correlation) ** 2) * squares / 2), (pixels, pixels))
    return (heights - heights.mean()) / heights.std()


def write_scan(path: str | Path, scan: HeightMap) -> None:
    """Save a scan in the format of Gwyddion's text export, which `read_scan` reads with no options."""
    width, height = scan.size
    header = f"Channel: Height\nWidth: {width:.8g} µm\nHeight: {height:.8g} µm\nValue units: m"
    np.savetxt(path, scan.heights * 1e-6, fmt="%.6e", delimiter="\t", header=header, encoding="utf-8")
