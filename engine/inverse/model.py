"""The model that an inverse campaign or a calibration delivers. It needs only NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.inverse.coordinates import Coordinates
from simjury.engine.inverse.rows import Sheet
from simjury.engine.inverse.settings import Method
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.variables import Output

if TYPE_CHECKING:
    import pandas as pd

COVERAGE = 0.9
_NORMAL = 1.645  # standard deviations in half of such a band
_FEW = 1000
_NARROWEST = 0.5  # of one measurement's band, however many are pooled


@dataclass(frozen=True, eq=False)
class Jury:
    """A weighted mean of networks, from features to targets in `Coordinates`."""

    method: Method
    members: tuple[Surrogate, ...]
    weights: tuple[float, ...] = (1.0,)

    def each(self, features: np.ndarray) -> np.ndarray:
        """(members, rows, targets)."""
        source, goal = Coordinates(self.method.features), Coordinates(self.method.targets)
        ratios, size = source.ratios(features), source.size(features)
        return np.array([goal.resized(member.evaluate(ratios), size) for member in self.members])

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, self.each(features), 1)


@dataclass(frozen=True, eq=False)
class Band:
    network: Surrogate  # gives the root of an error's size, which is nearly normal
    least: np.ndarray  # of that root, for each target
    factor: np.ndarray  # so that the band covers held-out rows

    def half_width(self, ratios: np.ndarray) -> np.ndarray:
        return np.asarray(self.factor * np.maximum(self.network.evaluate(ratios), self.least) ** 2)


@dataclass(frozen=True, eq=False)
class Cloud:
    """The features that simulations gave."""

    whitening: np.ndarray  # makes the errors of a measurement's ratios standard normal
    points: np.ndarray  # whitened
    limit: np.ndarray  # of the distance from them

    def remoteness(self, ratios: np.ndarray) -> np.ndarray:
        """The distance to the nearest point, over the limit."""
        if len(rows := ratios @ self.whitening) > _FEW:
            from scipy.spatial import KDTree  # its import takes longer than a few rows do

            return np.asarray(KDTree(self.points).query(rows)[0] / self.limit)
        return np.asarray(np.sqrt([np.square(self.points - row).sum(axis=1).min() for row in rows]) / self.limit)


@dataclass(frozen=True, eq=False)
class Estimate:
    """Of each target, with a band that should hold it nine times in ten."""

    value: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True, eq=False)
class InverseModel:
    jury: Jury = field(repr=False)
    band: Band = field(repr=False)
    cloud: Cloud = field(repr=False)
    record: Mapping[str, Any]  # JSON: the scores on held-out rows, or how it was calibrated
    # What calibration needs, and a calibrated model lacks:
    aids: Mapping[str, Surrogate] = field(default_factory=dict, repr=False)
    sheets: Mapping[str, Sheet] = field(default_factory=dict, repr=False)

    @property
    def method(self) -> Method:
        return self.jury.method

    @cached_property
    def features(self) -> Coordinates:
        return Coordinates(self.method.features)

    @cached_property
    def targets(self) -> Coordinates:
        return Coordinates(self.method.targets)

    @property
    def summary(self) -> str:
        if "specimens" in self.record:
            return f"calibrated on {', '.join(self.record['specimens'])}"
        errors = (
            f"{name} {error:.1%}" if self.method.targets[name].scale == "log" else f"{name} {error:.2g}"
            for name, error in self.record["error_with_noise"].items()
        )
        return f"mean errors on {self.record['held_out']} held-out rows: {', '.join(errors)}"

    def predict(self, points: Any, *, extrapolate: bool = False) -> "pd.DataFrame":
        """The features of `points`, then each target with the edges of its band, `NAME_lower` and `NAME_upper`.

        Rows that are far from anything simulated are refused unless `extrapolate` is set.
        """
        from simjury.engine.points.table import read_points

        table = read_points(points, {name: Output(unit=self.record["units"][name]) for name in self.features.names})
        frame = table.frame[self.features.names]
        for row, column in np.argwhere(self.features.log & (frame.to_numpy() <= 0))[:1]:
            raise SimjuryError(f"{table.name_row(row)}: {frame.columns[column]} must be positive")
        for row in () if extrapolate else np.flatnonzero(self.remoteness(frame.to_numpy()) > 1)[:1]:
            raise SimjuryError(f"{table.name_row(row)} is far from anything simulated; --extrapolate predicts there")
        found = self.evaluate(frame.to_numpy())
        parts = {"": found.value, "_lower": found.lower, "_upper": found.upper}
        names = enumerate(self.targets.names)
        return frame.assign(**{name + end: part[:, index] for index, name in names for end, part in parts.items()})

    def remoteness(self, measured: np.ndarray) -> np.ndarray:
        """For each of (rows, features). Above 1, nothing like it was simulated."""
        return self.cloud.remoteness(self.features.ratios(self.features.encode(measured)))

    def evaluate(self, measured: np.ndarray) -> Estimate:
        """Each of (rows, features) by itself."""
        rows = self.features.encode(measured)
        return self._estimate(self.jury(rows), self.band.half_width(self.features.ratios(rows)))

    def agreeing(self, repeats: np.ndarray) -> np.ndarray:
        """Which of (rows, features) predict targets within about a band of the rows' median."""
        rows = self.features.encode(repeats)
        each, half = self.jury(rows), np.median(self.band.half_width(self.features.ratios(rows)), axis=0)
        return np.asarray(np.mean(((each - np.median(each, axis=0)) / half) ** 2, axis=1) <= 1)

    def pool(self, repeats: np.ndarray, parts: np.ndarray | None = None, doubts: np.ndarray | None = None) -> Estimate:
        """One estimate from (rows, features) of one specimen.

        Repeats narrow only that part of the band which is due to noise. If they scatter more than training assumed,
        or their `parts` do (rows with independent noise, of which the repeats are means), the band widens. So it does
        for `doubts`: further errors that all repeats share, as (modes, features) in `Coordinates`.
        """
        rows = self.features.encode(repeats)
        mean = rows.mean(axis=0, keepdims=True)

        def variance_from(modes: np.ndarray) -> np.ndarray:
            return np.asarray(np.sum(((self.jury(mean + modes) - self.jury(mean - modes)) / 2) ** 2, axis=0))

        assumed = variance_from(self.features.modes(self.method.noise))
        variance = (self.band.half_width(self.features.ratios(mean))[0] / _NORMAL) ** 2
        rest = np.maximum(variance - assumed * (1 - 1 / len(rows)), _NARROWEST**2 * variance)
        rest += 0 if doubts is None else variance_from(doubts)
        seen = assumed / len(rows)
        for sample in (rows, rows[:0] if parts is None else self.features.encode(parts)):
            if len(sample) > 1:
                seen = np.maximum(seen, self.jury(sample).var(axis=0, ddof=1) / len(sample))
        return self._estimate(self.jury(mean)[0], _NORMAL * np.sqrt(rest + seen - assumed / len(rows)))

    def to_bytes(self) -> bytes:
        from simjury.engine.inverse.file import write_inverse

        return write_inverse(self)

    def _estimate(self, middle: np.ndarray, half: np.ndarray) -> Estimate:
        return Estimate(*map(self.targets.decode, (middle, middle - half, middle + half)))
