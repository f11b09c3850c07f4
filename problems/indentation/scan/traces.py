"""Marks that software leaves in the values of a scan. They refuse nothing, but name the cause of a misfit."""

import math

import numpy as np

from simjury.problems.indentation.scan.height_map import HeightMap

_SAMPLE = 400  # rows or columns
_FEWEST_LEVELS = 60  # distinct heights, under which a scan counts as rounded
_PLATEAU = 0.002  # the least share of the pixels that lie at a clipped height
_PLATEAU_CONTRAST = 5  # how many times more pixels lie at a clipped height than at the next one, at least
_MARKER_DISTANCE = 0.1  # of the range of heights: a value so far from all others marks gaps, and is not clipped
_EVEN_LINES = 0.15  # the most that flattened lines' means differ, over how much those of the lines across them do


def trace_of_processing(scan: HeightMap) -> str:
    """What the scan was evidently subjected to, and the remedy, worded as `Defect.cause`; or nothing."""
    rows = scan.heights[:: 1 + len(scan.heights) // _SAMPLE]
    levels, counts = np.unique(rows[np.isfinite(rows)], return_counts=True)
    if len(levels) < 3:
        return ""
    if len(levels) < _FEWEST_LEVELS:
        return f"rounded to only {len(levels)} heights; export it with more digits, and not as a picture"
    span = levels[-1] - levels[0]
    for end, last, inner in (("top", -1, -2), ("bottom", 0, 1)):
        marks_gaps = abs(levels[last] - levels[inner]) > _MARKER_DISTANCE * span
        if counts[last] > max(_PLATEAU * counts.sum(), _PLATEAU_CONTRAST * counts[inner]) and not marks_gaps:
            return (
                f"clipped at the {end}, where {counts[last] / counts.sum():.1%} of its pixels have one height; "
                "scan it with a greater range of heights"
            )
    columns = scan.heights.T[:: 1 + scan.heights.shape[1] // _SAMPLE]
    unevenness = sorted([_unevenness(rows), _unevenness(columns)])
    if unevenness[0] < _EVEN_LINES * unevenness[1]:
        return "flattened line by line; export it with no line correction, or mask the imprint and its pile-up"
    return ""


def _unevenness(lines: np.ndarray) -> float:
    """How much the mean heights of the lines scatter about a straight trend."""
    measured = np.flatnonzero(np.isfinite(lines).any(axis=1))
    if len(measured) < 3:
        return math.nan
    means = np.nanmean(lines[measured], axis=1)
    return float(np.std(means - np.polyval(np.polyfit(measured, means, 1), measured)))
