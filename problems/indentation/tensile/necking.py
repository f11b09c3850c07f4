"""Which rows of a tensile test measure the material: those that stretch it further, up to necking."""

import numpy as np
import pandas as pd

# A spike is a force above the greatest running median.
_SPIKE_RATIO = 1.03
_MEDIAN_ROWS = 5
_FEWEST_ROWS_FOR_SPIKES = 50  # in a sparser curve, one high row may well be the peak
# An upper yield point is an early peak, after which the force falls and then rises again.
_EARLY_SHARE = 0.25  # of the last strain under load
_RECOVERY_RATIO = 1.02  # of a later force to the lowest before it
_BINS = 20  # of strain, in each of which the median force is taken


def advancing(strain: np.ndarray) -> np.ndarray:
    """Whether each row's strain exceeds all before it. While unloading, reloading or standing still, it does not."""
    greatest_so_far = np.maximum.accumulate(strain)
    return np.asarray(np.r_[True, strain[1:] > greatest_so_far[:-1]])


def up_to_necking(strain: np.ndarray, force: np.ndarray) -> np.ndarray:
    """The rows up to the greatest force (Considere), beyond which the test no longer measures the material.

    Neither a spike nor an upper yield point, after which the force rises again, is that maximum.
    """
    rows = _without_spikes(force)
    peak = _last_greatest(force, rows)
    is_loaded = force[rows] > force[peak] / 2
    later = rows[(rows > peak) & advancing(strain)[rows] & is_loaded]
    if len(later) and strain[peak] < _EARLY_SHARE * strain[later[-1]]:
        bins = np.floor(_BINS * strain[later] / strain[later[-1]])
        level = pd.Series(force[later]).groupby(bins).median()
        recovery = level / level.cummin()
        if recovery.max() > _RECOVERY_RATIO:
            peak = _last_greatest(force, later[bins >= recovery.idxmax() - 1])
    return rows[rows <= peak]


def _without_spikes(force: np.ndarray) -> np.ndarray:
    """The rows whose force is no spike."""
    rows = np.arange(len(force))
    if len(rows) < _FEWEST_ROWS_FOR_SPIKES:
        return rows
    smoothed = pd.Series(force).rolling(_MEDIAN_ROWS, center=True, min_periods=1).median()
    return rows[force <= _SPIKE_RATIO * smoothed.max()]


def _last_greatest(force: np.ndarray, rows: np.ndarray) -> int:
    """The one of `rows` with the greatest force. If several tie, it is the last."""
    backwards = rows[::-1]
    return int(backwards[np.argmax(force[backwards])])
