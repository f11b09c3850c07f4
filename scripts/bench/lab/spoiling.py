"""What profilometers, their software and a specimen's preparation do to a scan, each from slight to gross.

A defect takes a level `Trial` with no gaps, and a strength from 0 to 1. It returns the spoilt scan. Lengths in the
comments are radii of the rim, and heights are depths. None of this shares code with the product's test of a scan.
"""

import math
from dataclasses import replace

import numpy as np
from scans import DEPTH
from scipy import ndimage


def between(least, most, strength):
    """On a logarithmic scale."""
    return least * (most / least) ** strength


def _heights(trial, heights):
    return replace(trial.scan, heights=heights)


def _pixels(trial, length):
    return length * trial.radius / trial.scan.dx


def _either_way(trial, size):
    return math.exp(size * trial.random.choice([-1, 1]))


def _top(trial):
    """The height of the pile-up. A metal that sinks in has a low, wide one further out."""
    return ndimage.gaussian_filter(trial.scan.heights, _pixels(trial, 0.05)).max()


def _odd(size):
    return 2 * max(1, round((size - 1) / 2)) + 1


def _probed(trial, reach, rise):
    """As a probe reads it whose flank, at a distance from its tip, stands `rise(distance)` higher, in micrometres."""
    half = max(1, math.ceil(reach / trial.scan.dx))
    distance = trial.scan.dx * np.hypot(*np.mgrid[-half : half + 1, -half : half + 1])
    inside = distance <= reach
    flank = np.where(inside, rise(np.minimum(distance, reach)), 0)
    return _heights(trial, ndimage.grey_dilation(trial.scan.heights, footprint=inside, structure=-flank))


def _interpolated(trial, gaps):
    """Linearly along each row."""
    heights = trial.scan.heights.copy()
    for row, missing in zip(heights, gaps, strict=True):
        row[missing] = np.interp(np.flatnonzero(missing), np.flatnonzero(~missing), row[~missing])
    return _heights(trial, heights)


def _distance(trial):
    """Of each pixel's strip from the centre."""
    rotation = math.radians(trial.settings["rotation_deg"])
    return np.maximum(abs(trial.along(rotation)), abs(trial.along(rotation + math.pi / 2)))


def clipped_top(trial, strength):
    return _heights(trial, np.minimum(trial.scan.heights, (0.9 - 0.8 * strength) * _top(trial)))


def clipped_bottom(trial, strength):
    return _heights(trial, np.maximum(trial.scan.heights, (0.85 - 0.55 * strength) * trial.scan.heights.min()))


def gaussian_blur(trial, strength):
    return _heights(trial, ndimage.gaussian_filter(trial.scan.heights, _pixels(trial, between(0.015, 0.15, strength))))


def roughness_filter(trial, strength):
    """The Gaussian high-pass of ISO 16610-61, whose standard deviation is 0.187 of the cut-off."""
    width = _pixels(trial, 0.187 * between(30, 4, strength))
    return trial.plus(-ndimage.gaussian_filter(trial.scan.heights, width, truncate=3))


def flattened_lines(trial, strength):
    """The mean of each row is taken away. At a low strength the deepest part of the imprint is masked first."""
    heights = trial.scan.heights
    counted = heights > -DEPTH * between(0.1, 1.5, strength)
    return trial.plus(-np.mean(heights, axis=1, where=counted, keepdims=True))


def height_scale(trial, strength):
    return _heights(trial, trial.scan.heights * _either_way(trial, between(0.02, 0.25, strength)))


def lateral_scale(trial, strength):
    pixel = trial.scan.dx * _either_way(trial, between(0.015, 0.2, strength))
    return replace(trial.scan, dx=pixel, dy=pixel)


def stylus(trial, strength):
    ball = between(0.05, 0.6, strength) * trial.radius
    return _probed(trial, 0.6 * ball, lambda distance: ball - np.sqrt(ball**2 - distance**2))


def batwings(trial, strength):
    """An interferometer overshoots where the slope changes abruptly."""
    heights = trial.scan.heights
    overshoot = ndimage.gaussian_filter(heights, 0.7) - ndimage.gaussian_filter(heights, _pixels(trial, 0.06))
    return trial.plus(between(0.4, 4, strength) * overshoot)


def quantised(trial, strength):
    step = DEPTH * between(0.01, 0.15, strength)
    return _heights(trial, step * np.round(trial.scan.heights / step))


def median_filter(trial, strength):
    return _heights(trial, ndimage.median_filter(trial.scan.heights, _odd(_pixels(trial, between(0.1, 0.5, strength)))))


def box_filter(trial, strength):
    size = _odd(_pixels(trial, between(0.08, 0.45, strength)))
    return _heights(trial, ndimage.uniform_filter(trial.scan.heights, size))


def slow_feedback(trial, strength):
    """The probe follows each row with a lag."""
    from scipy.signal import lfilter

    heights = trial.scan.heights
    memory = math.exp(-1 / _pixels(trial, between(0.02, 0.2, strength)))
    return _heights(trial, lfilter([1 - memory], [1, -memory], heights, zi=memory * heights[:, :1])[0])


def form_removed(trial, strength):
    """A polynomial of degree 2 to 12, fitted to the imprint as well as its surroundings."""
    heights = trial.scan.heights
    degree = 2 * round(1 + 5 * strength)
    basis = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, len(heights)), degree))[0]
    kept = np.add.outer(np.arange(degree + 1), np.arange(degree + 1)) <= degree
    return trial.plus(-basis @ (kept * (basis.T @ heights @ basis)) @ basis.T)


def polynomial_lines(trial, strength):
    """A polynomial of degree 1 to 3 is taken from each row."""
    heights = trial.scan.heights
    degree = 1 + round(2 * strength)
    basis = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, heights.shape[1]), degree))[0]
    return trial.plus(-heights @ basis @ basis.T)


def median_lines(trial, strength):
    """The median of each row is taken away, and at a high strength that of each column too."""
    heights = trial.scan.heights - np.median(trial.scan.heights, axis=1, keepdims=True)
    if strength > 0.5:
        heights -= np.median(heights, axis=0)
    return _heights(trial, heights)


def unequal_pitch(trial, strength):
    return replace(trial.scan, dy=trial.scan.dy * _either_way(trial, between(0.02, 0.15, strength)))


def height_drift(trial, strength):
    """The height wanders from row to row, as the instrument's temperature does."""
    walk = ndimage.gaussian_filter1d(trial.random.normal(size=len(trial.u)).cumsum(), 3)
    return trial.plus(DEPTH * between(0.005, 0.08, strength) * walk[:, None] / walk.std())


def lateral_drift(trial, strength):
    """The specimen creeps in any direction while the rows are scanned."""
    rows, columns = np.indices(trial.u.shape)
    moved = between(0.02, 0.15, strength) * (rows - len(rows) / 2)
    places = [rows + moved * math.sin(trial.direction), columns + moved * math.cos(trial.direction)]
    return _heights(trial, ndimage.map_coordinates(trial.scan.heights, places, order=1, mode="reflect"))


def polished(trial, strength):
    """A soft cloth wears the heights down in proportion, and leaves a roughness of its own."""
    worn = (0.2 + 0.75 * strength) * np.maximum(trial.scan.heights, 0)
    scratches = ndimage.gaussian_filter(trial.random.normal(size=worn.shape), 1.5)
    return trial.plus(0.002 * DEPTH * scratches / scratches.std() - worn)


def worn_tip(trial, strength):
    """An AFM's tip that has worn to a flat."""
    return _probed(trial, between(0.035, 0.2, strength) * trial.radius, np.zeros_like)


def nonlinear_heights(trial, strength):
    bend = between(0.02, 0.2, strength) * trial.random.choice([-1, 1])
    return trial.plus(bend * trial.scan.heights**2 / DEPTH)


def filled_rim(trial, strength):
    """The rim returned no light, and the software bridged the gap."""
    return _interpolated(trial, abs(_distance(trial) - 1) < between(0.04, 0.25, strength))


def filled_flanks(trial, strength):
    """Patches of the flanks returned no light, and the software bridged the gaps."""
    return _interpolated(trial, np.isnan(trial.dark(0.2 + 0.65 * strength).heights))


def thresholded_top(trial, strength):
    """The heights above a threshold are marked as missing."""
    return trial.plus(np.where(trial.scan.heights > (0.9 - 0.7 * strength) * _top(trial), np.nan, 0))


def two_defects(trial, strength):
    """Smoothing and then a roughness filter, which is what a standard roughness analysis does."""
    trial.scan = box_filter(trial, strength / 2)
    return roughness_filter(trial, trial.random.uniform(0, 0.6))


def sharp_low_pass(trial, strength):
    """All wavelengths under the cut-off are removed, which makes edges ring."""
    heights = trial.scan.heights
    frequency = np.hypot(np.fft.fftfreq(len(heights))[:, None], np.fft.rfftfreq(len(heights)))
    kept = frequency < 1 / _pixels(trial, between(0.15, 0.9, strength))
    return _heights(trial, np.fft.irfft2(kept * np.fft.rfft2(heights), heights.shape))


def binned(trial, strength):
    """Blocks of pixels are averaged, and the map is enlarged again."""
    heights = trial.scan.heights
    size = max(2, round(_pixels(trial, between(0.07, 0.35, strength))))
    means = ndimage.uniform_filter(heights, size)[::size, ::size]
    return _heights(trial, ndimage.map_coordinates(means, np.indices(heights.shape) / size, order=1, mode="nearest"))


def opened(trial, strength):
    """A morphological opening, as is used against dust."""
    return _heights(trial, ndimage.grey_opening(trial.scan.heights, _odd(_pixels(trial, between(0.1, 1, strength)))))


def closed(trial, strength):
    """A morphological closing, as is used against pores."""
    return _heights(trial, ndimage.grey_closing(trial.scan.heights, _odd(_pixels(trial, between(0.2, 1.2, strength)))))


def moving_mean_removed(trial, strength):
    return trial.plus(-ndimage.uniform_filter(trial.scan.heights, _odd(_pixels(trial, between(12, 2.5, strength)))))


def filtered_profiles(trial, strength):
    """Each row is high-pass filtered by itself."""
    width = _pixels(trial, 0.187 * between(60, 6, strength))
    return trial.plus(-ndimage.gaussian_filter1d(trial.scan.heights, width, axis=1))


def saturating_sensor(trial, strength):
    heights = trial.scan.heights
    limit = between(1.5, 0.25, strength) * _top(trial)
    return _heights(trial, np.where(heights > 0, limit * np.tanh(heights / limit), heights))


def lens_distortion(trial, strength):
    """The magnification changes with the distance from the field's middle, by up to 15% at its sides."""
    half = (len(trial.u) - 1) / 2
    offsets = np.indices(trial.u.shape) / half - 1
    factor = 1 + between(0.02, 0.15, strength) * trial.random.choice([-1, 1]) * np.sum(offsets**2, axis=0)
    places = half * (1 + factor * offsets)
    return _heights(trial, ndimage.map_coordinates(trial.scan.heights, places, order=1, mode="reflect"))


def slope_bias(trial, strength):
    """An optical probe reads a steep face too high or too low."""
    slopes = np.hypot(*np.gradient(ndimage.gaussian_filter(trial.scan.heights, 1), trial.scan.dx))
    return trial.plus(DEPTH * between(0.01, 0.12, strength) * trial.random.choice([-1, 1]) * (slopes / 0.4) ** 2)


def fringes(trial, strength):
    """Vibration prints an interferometer's fringes into the heights."""
    phase = 2 * math.pi * trial.scan.heights / (DEPTH * trial.random.uniform(0.05, 0.2)) + trial.direction
    return trial.plus(DEPTH * between(0.001, 0.012, strength) * np.sin(phase))


def double_tip(trial, strength):
    """A second, slightly shorter tip stands beside the first."""
    heights = trial.scan.heights
    gap = _pixels(trial, between(0.05, 0.4, strength)) * np.array(
        [math.sin(trial.direction), math.cos(trial.direction)]
    )
    return _heights(trial, np.maximum(heights, ndimage.shift(heights, gap, order=1, mode="nearest") - 0.01 * DEPTH))


def shifted_rows(trial, strength):
    """Backlash shifts the rows that are scanned backwards."""
    heights = trial.scan.heights.copy()
    shift = _pixels(trial, between(0.04, 0.35, strength))
    heights[::2] = ndimage.shift(heights[::2], (0, shift), order=1, mode="nearest")
    return _heights(trial, heights)


def winsorised(trial, strength):
    """Heights beyond two percentiles of the whole map are set to those, as is done to remove outliers."""
    share = between(0.2, 4, strength)
    return _heights(trial, np.clip(trial.scan.heights, *np.percentile(trial.scan.heights, [share, 100 - share])))


def defocused(trial, strength):
    """Each height is the mean over a disc."""
    from scipy.signal import fftconvolve

    half = math.ceil(_pixels(trial, between(0.04, 0.25, strength)))
    disc = np.hypot(*np.mgrid[-half : half + 1, -half : half + 1]) <= half
    return _heights(trial, fftconvolve(np.pad(trial.scan.heights, half, "edge"), disc / disc.sum(), "valid"))


def stray_light(trial, strength):
    """A share of each height comes from a wide neighbourhood."""
    halo = ndimage.gaussian_filter(trial.scan.heights, _pixels(trial, 0.4))
    return trial.plus(between(0.02, 0.3, strength) * (halo - trial.scan.heights))


def smoothed_rows(trial, strength):
    """A Savitzky-Golay filter along each row."""
    from scipy.signal import savgol_filter

    return _heights(trial, savgol_filter(trial.scan.heights, 2 + _odd(_pixels(trial, between(0.2, 1.2, strength))), 2))


def conical_tip(trial, strength):
    """A probe whose flank is barely as steep as the imprint's."""
    slope = between(0.45, 0.22, strength)
    return _probed(trial, 0.3 * trial.radius, lambda distance: slope * distance)


def parachuting(trial, strength):
    """The probe of an AFM can fall only so fast along a row."""
    fall = between(0.42, 0.2, strength) * trial.scan.dx * np.arange(len(trial.u))
    return _heights(trial, np.maximum.accumulate(trial.scan.heights + fall, axis=1) - fall)


def oil_in_the_imprint(trial, strength):
    """A pool with a concave meniscus."""
    heights = trial.scan.heights
    pool = heights.min() * (0.85 - 0.55 * strength) + 0.15 * DEPTH * (trial.u**2 + trial.v**2)
    return _heights(trial, np.where(_distance(trial) < 1, np.maximum(heights, pool), heights))


def creeping_piezo(trial, strength):
    """A share of each change of height arrives late along the row."""
    from scipy.signal import lfilter

    heights = trial.scan.heights
    memory = math.exp(-1 / _pixels(trial, 0.7))
    late = lfilter([1 - memory], [1, -memory], heights, zi=memory * heights[:, :1])[0]
    return trial.plus(between(0.02, 0.25, strength) * (late - heights))


def matched_rows(trial, strength):
    """Each row is shifted to match the one before, by a trimmed mean of their differences."""
    from scipy.stats import trim_mean

    steps = trim_mean(np.diff(trial.scan.heights, axis=0), 0.45 * (1 - strength), axis=1)
    return trial.plus(-np.r_[0, steps.cumsum()][:, None])


def etched(trial, strength):
    """An etchant attacks the deformed metal in and around the imprint more than the rest."""
    deformed = np.exp(-((_distance(trial) / 1.4) ** 4))
    return trial.plus(-DEPTH * between(0.004, 0.05, strength) * deformed)


def sheared(trial, strength):
    """The scanner's axes are not at right angles."""
    rows, columns = np.indices(trial.u.shape)
    places = [rows, columns + between(0.02, 0.2, strength) * (rows - len(rows) / 2)]
    return _heights(trial, ndimage.map_coordinates(trial.scan.heights, places, order=1, mode="reflect"))


def rank_filter(trial, strength):
    """Each height is the lower quartile of its neighbours, as is used against upward spikes."""
    size = _odd(_pixels(trial, between(0.08, 0.4, strength)))
    return _heights(trial, ndimage.percentile_filter(trial.scan.heights, 25, size))


# The product's test was designed while watching these.
TUNED_ON = (
    clipped_top,
    clipped_bottom,
    gaussian_blur,
    roughness_filter,
    flattened_lines,
    height_scale,
    lateral_scale,
    stylus,
    batwings,
    quantised,
    # These were first run on a frozen design, which then gained a worn tip, polishing and two filters at once.
    median_filter,
    box_filter,
    slow_feedback,
    form_removed,
    polynomial_lines,
    median_lines,
    unequal_pitch,
    height_drift,
    lateral_drift,
    polished,
    worn_tip,
    nonlinear_heights,
    filled_rim,
    filled_flanks,
    thresholded_top,
    two_defects,
    # These were first run on a second frozen design, which then gained an opening, saturation and a double tip.
    sharp_low_pass,
    binned,
    opened,
    closed,
    moving_mean_removed,
    filtered_profiles,
    saturating_sensor,
    lens_distortion,
    slope_bias,
    fringes,
    double_tip,
    shifted_rows,
)
# These were written after the present design was frozen, and nothing was changed for them.
UNSEEN = (
    winsorised,
    defocused,
    stray_light,
    smoothed_rows,
    conical_tip,
    parachuting,
    oil_in_the_imprint,
    creeping_piezo,
    matched_rows,
    etched,
    sheared,
    rank_filter,
)
