"""Instruments' own formats, through the optional SurfaceTopography package."""

import math
import warnings
from pathlib import Path

import numpy as np

from simjury.engine.errors import SimjuryError, last_words
from simjury.problems.indentation.scan.height_map import HeightMap, require_size
from simjury.problems.indentation.scan.lengths import UnitOverrides, micrometres


def from_vendor(path: Path, overrides: UnitOverrides) -> HeightMap:
    """Read the file's default channel if that is a map of heights, or else the first channel that is."""
    try:
        with warnings.catch_warnings(action="ignore"):
            from SurfaceTopography import open_topography
    except ImportError as error:
        raise SimjuryError(
            "it is neither a matrix nor a table of x, y and z in UTF-8 text; to read an instrument's own format, "
            "install SurfaceTopography: pip install 'simjury[scans]'"
        ) from error
    try:
        with warnings.catch_warnings(action="ignore"):
            reader = open_topography(str(path.resolve()))
            maps = [channel for channel in (reader.default_channel, *reader.channels) if channel.dim == 2]
            # A channel of volts or degrees has a pair of units.
            channel = next((one for one in maps if not isinstance(one.unit, tuple)), None)
            if not channel:
                raise SimjuryError("it holds no map of heights, only line scans or other channels")
            require_size(math.prod(channel.nb_grid_pts))
            sized = channel.physical_sizes is not None
            topography = channel.topography(physical_sizes=None if sized else (1, 1))
            heights: np.ndarray = np.ma.asarray(topography.heights(), float).T
    except SimjuryError:
        raise
    except Exception as error:  # each of its readers fails in its own way
        reason = "" if type(error).__name__ == "CannotDetectFileFormat" else f" ({last_words(error):.150})"
        raise SimjuryError(
            f"it is no scan that can be read{reason}; export it from Gwyddion as text, or as x, y and z in UTF-8"
        ) from error
    unit = micrometres(topography.unit or "")
    if not overrides.pixel and not (sized and (overrides.unit or unit)):
        raise SimjuryError('the size of its pixels is missing; give it, as in `pixel="0.2 um"`')
    dx, dy = overrides.pixel or np.array(topography.pixel_size) * (overrides.unit or unit)
    return HeightMap(heights * overrides.height_scale(unit), dx, dy)
