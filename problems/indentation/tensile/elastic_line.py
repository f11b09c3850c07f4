"""The straight part of a tensile curve, past any toe or preload."""

from dataclasses import dataclass

import numpy as np

PROOF = 0.002  # plastic strain
METALS_MPA = (25e3, 450e3)  # moduli, from below magnesium's to above tungsten's
_LEVELS = np.geomspace(0.005, 1, 80)  # of the greatest stress: the ends of the stretches that are tried
_KNEE = 4  # the least ratio of the elastic slope to the mean slope after yield; half that, for a curve from no load


@dataclass(frozen=True)
class ElasticLine:
    slope_MPa: float
    origin: float  # the strain at no stress
    uncertainty: float  # of the slope, relative, at about two standard errors

    def plastic(self, strain: np.ndarray, stress_MPa: np.ndarray) -> np.ndarray:
        return strain - self.origin - stress_MPa / self.slope_MPa


def fit_elastic_line(strain: np.ndarray, stress_MPa: np.ndarray) -> ElasticLine | None:
    """The stretch of first loading that is steepest after allowing for its scatter, or None if there is no such part.

    A first search finds the proof stress. A second keeps to stretches that are long beside it, which noise and a
    sticking extensometer cannot tilt. Both variables are noisy, so each line is a reduced major axis.
    """
    end = int(np.argmax(stress_MPa)) + 1
    e = strain[:end] - strain[0]
    s = stress_MPa[:end]
    end = int(np.argmax(e >= 0.99 * e.max())) + 1  # a removed extensometer stands still while the stress rises
    e = e[:end]
    s = s[:end]
    highest = np.maximum.accumulate(s)
    stuck = max(0, int(np.argmax(e != 0)) - 1)
    passed = np.unique(np.maximum(np.searchsorted(highest, highest[-1] * _LEVELS), stuck))
    first, stop = (index.ravel() for index in np.meshgrid(passed, passed))
    first, stop = first[stop - first >= 3], stop[stop - first >= 3]
    count = stop - first
    low = s[first]
    high = highest[stop - 1]

    def mean(values: np.ndarray) -> np.ndarray:
        sums = np.r_[0, np.cumsum(values)]
        return np.asarray((sums[stop] - sums[first]) / count)

    with np.errstate(all="ignore"):  # a stretch in which nothing moves is not usable
        mean_e = mean(e)
        mean_s = mean(s)
        var_e = mean(e * e) - mean_e**2
        var_s = mean(s * s) - mean_s**2
        compliance = np.sqrt(var_e / var_s)
        r = (mean(e * s) - mean_e * mean_s) / np.sqrt(var_e * var_s)
        uncertainty = (2 + 8 / (count - 2)) * np.sqrt(np.maximum(1 - r**2, 0) / (count - 2))
        rise = np.fmax(high - low, np.sqrt(12 * var_s))  # the latter, if the stretch holds trial cycles
        usable = (r > 0.9) & (uncertainty < 0.3) & (var_e > 1e-14) & (rise >= 0.45 * high) & (high > 0.04 * s.max())
        score = compliance * (1 + uncertainty)

    def steepest(among: np.ndarray) -> tuple[int, ElasticLine, int]:
        """The stretch, its line, and the first point beyond the proof strain."""
        best = int(np.argmin(np.where(among, score, np.inf)))
        origin = strain[0] + mean_e[best] - compliance[best] * mean_s[best]
        line = ElasticLine(float(1 / compliance[best]), float(origin), float(uncertainty[best]))
        within = line.plastic(strain[:end], s) < PROOF + 2 * line.uncertainty * s / line.slope_MPa
        return best, line, min(end - int(np.argmax(within[::-1])), end - 1)

    if not usable.any():
        return None
    best, line, knee = steepest(usable)
    for _ in range(3):  # a better line finds a better proof stress
        span = np.where(usable & (stop <= knee), rise / highest[knee], 0)
        # A sparse curve's longest stretches run into the toe or the bend.
        long = (span >= 0.4) & (uncertainty < 0.04) & (score < 1.5 * score[best])
        among = long if long.any() else span >= 0.15
        if among.any():
            best, line, knee = steepest(among)
    start = int(np.argmin(s[: first[best] + 1]))
    from_rest = (
        s[start] <= 0.4 * high[best] and line.plastic(strain, stress_MPa)[start] < high[best] / 4 / line.slope_MPa
    )
    bends = (_KNEE if s[start] > 0.1 * high[best] else _KNEE / 2) * (s[-1] - highest[knee]) <= line.slope_MPa * (
        e[-1] - e[knee]
    )
    return line if from_rest and bends else None
