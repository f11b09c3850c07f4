"""The straight part of a tensile curve, past any toe or preload.

A line is fitted to each of many stretches of the first loading, and the steepest is taken, after allowing for its
scatter. Both variables are noisy, so each line is a reduced major axis.
"""

from dataclasses import dataclass

import numpy as np

PROOF = 0.002  # plastic strain
METALS_MPA = (25e3, 450e3)  # moduli, from below magnesium's to above tungsten's

_LEVELS = np.geomspace(0.005, 1, 80)  # of the greatest stress: the ends of the stretches that are tried
_STANDSTILL = 0.99  # of the greatest strain; a removed extensometer stands still while the stress rises

# What a stretch needs to be usable.
_FEWEST_ROWS = 3
_LEAST_CORRELATION = 0.9
_MOST_UNCERTAINTY = 0.3
_LEAST_STRAIN_VARIANCE = 1e-14  # below this, it is round-off
_LEAST_RISE = 0.45  # of the stress at its top
_LOWEST_TOP = 0.04  # of the greatest stress

# What a stretch needs to be preferred, once the proof stress is known.
_REFINEMENTS = 3  # a better line finds a better proof stress
_LONG_SPAN = 0.4  # of the proof stress
_LONG_UNCERTAINTY = 0.04
_LONG_COMPLIANCE = 1.5  # over the best so far; a sparse curve's longest stretches run into the toe or the bend
_SHORT_SPAN = 0.15  # of the proof stress, if no stretch is long

# What the best line needs to be elastic. The first three are shares of the stress or elastic strain at its top.
_HIGHEST_PRELOAD = 0.4
_NO_PRELOAD = 0.1
_MOST_EARLY_PLASTIC_STRAIN = 0.25
_KNEE_RATIO = 4  # the least ratio of the elastic slope to the mean slope after yield; half that, with no preload


@dataclass(frozen=True)
class ElasticLine:
    """The line that a tensile curve follows before it yields."""

    slope_MPa: float
    origin: float  # the strain at no stress
    uncertainty: float  # of the slope, relative, at about two standard errors

    def plastic(self, strain: np.ndarray, stress_MPa: np.ndarray) -> np.ndarray:
        """How much strain these points have beyond the line."""
        return strain - self.origin - stress_MPa / self.slope_MPa


def fit_elastic_line(strain: np.ndarray, stress_MPa: np.ndarray) -> ElasticLine | None:
    """The elastic line of a tensile curve, or None if the curve has no straight elastic part.

    A first search finds the proof stress. Later ones keep to stretches that are long beside it, which noise and a
    sticking extensometer cannot tilt.
    """
    peak = int(np.argmax(stress_MPa))
    travel = strain[: peak + 1] - strain[0]
    end = int(np.argmax(travel >= _STANDSTILL * travel.max())) + 1
    stretches = _Stretches(strain[:end], stress_MPa[:end])
    if not stretches.usable.any():
        return None
    best = stretches.steepest(stretches.usable)
    for _ in range(_REFINEMENTS):
        preferred = stretches.long_beside(best)
        if preferred.any():
            best = stretches.steepest(preferred)
    return best.line if stretches.is_elastic(best) else None


@dataclass(frozen=True)
class _Candidate:
    """One stretch, as the elastic part."""

    index: int  # among the stretches
    line: ElasticLine
    knee: int  # the first row beyond the proof strain


class _Stretches:
    """The stretches of a rising curve that are tried. Each runs from its row in `_first` to before that in `_stop`."""

    def __init__(self, strain: np.ndarray, stress: np.ndarray) -> None:
        self._strain = strain
        self._stress = stress
        self._travel = strain - strain[0]
        self._highest = np.maximum.accumulate(stress)
        self._first, self._stop = self._ends()
        self._top = self._highest[self._stop - 1]

        travel = self._travel
        with np.errstate(all="ignore"):  # a stretch in which nothing moves is not usable
            self._mean_travel = self._mean(travel)
            self._mean_stress = self._mean(stress)
            strain_variance = self._mean(travel * travel) - self._mean_travel**2
            stress_variance = self._mean(stress * stress) - self._mean_stress**2
            covariance = self._mean(travel * stress) - self._mean_travel * self._mean_stress
            correlation = covariance / np.sqrt(strain_variance * stress_variance)
            self._compliance = np.sqrt(strain_variance / stress_variance)

            freedom = self._stop - self._first - 2
            student_t = 2 + 8 / freedom  # roughly, at 95%
            self._uncertainty = student_t * np.sqrt(np.maximum(1 - correlation**2, 0) / freedom)
            self._most_compliance = self._compliance * (1 + self._uncertainty)

            stress_range = np.sqrt(12 * stress_variance)  # this is the greater if the stretch holds trial cycles
            self._rise = np.fmax(self._top - stress[self._first], stress_range)
            self.usable = (
                (correlation > _LEAST_CORRELATION)
                & (self._uncertainty < _MOST_UNCERTAINTY)
                & (strain_variance > _LEAST_STRAIN_VARIANCE)
                & (self._rise >= _LEAST_RISE * self._top)
                & (self._top > _LOWEST_TOP * stress.max())
            )

    def steepest(self, among: np.ndarray) -> _Candidate:
        """The stretch that is steepest after allowing for its scatter, of those for which `among` is true."""
        index = int(np.argmin(np.where(among, self._most_compliance, np.inf)))
        compliance = self._compliance[index]
        origin = self._strain[0] + self._mean_travel[index] - compliance * self._mean_stress[index]
        line = ElasticLine(float(1 / compliance), float(origin), float(self._uncertainty[index]))
        allowance = 2 * line.uncertainty * self._stress / line.slope_MPa
        is_elastic = line.plastic(self._strain, self._stress) < PROOF + allowance
        rows = len(is_elastic)
        after_last_elastic = rows - int(np.argmax(is_elastic[::-1]))
        return _Candidate(index, line, knee=min(after_last_elastic, rows - 1))

    def long_beside(self, best: _Candidate) -> np.ndarray:
        """Whether each stretch lies below the proof stress that `best` gives, and spans much of it."""
        is_below_knee = self.usable & (self._stop <= best.knee)
        span = np.where(is_below_knee, self._rise / self._highest[best.knee], 0)
        is_steep = self._most_compliance < _LONG_COMPLIANCE * self._most_compliance[best.index]
        is_long = (span >= _LONG_SPAN) & (self._uncertainty < _LONG_UNCERTAINTY) & is_steep
        return is_long if is_long.any() else span >= _SHORT_SPAN

    def is_elastic(self, best: _Candidate) -> bool:
        """Whether the curve comes to the line of `best` from near rest, and bends away from it at the knee."""
        line = best.line
        top = self._top[best.index]
        start = int(np.argmin(self._stress[: self._first[best.index] + 1]))
        preload = self._stress[start]
        early_plastic = line.plastic(self._strain, self._stress)[start]
        is_from_rest = (
            preload <= _HIGHEST_PRELOAD * top and early_plastic < _MOST_EARLY_PLASTIC_STRAIN * top / line.slope_MPa
        )
        knee_ratio = _KNEE_RATIO if preload > _NO_PRELOAD * top else _KNEE_RATIO / 2
        later_rise = self._stress[-1] - self._highest[best.knee]
        later_strain = self._travel[-1] - self._travel[best.knee]
        return bool(is_from_rest and knee_ratio * later_rise <= line.slope_MPa * later_strain)

    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of rows at which the stress first passes two of `_LEVELS`, once the extensometer has moved."""
        last_stuck = max(0, int(np.argmax(self._travel != 0)) - 1)
        passing = np.searchsorted(self._highest, self._highest[-1] * _LEVELS)
        rows = np.unique(np.maximum(passing, last_stuck))
        first, stop = np.meshgrid(rows, rows)
        has_enough_rows = stop - first >= _FEWEST_ROWS
        return first[has_enough_rows], stop[has_enough_rows]

    def _mean(self, values: np.ndarray) -> np.ndarray:
        """The mean of `values` over each stretch."""
        sums = np.r_[0, np.cumsum(values)]
        return np.asarray((sums[self._stop] - sums[self._first]) / (self._stop - self._first))
