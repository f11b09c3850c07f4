"""The model that an inverse campaign or a calibration delivers. It needs only NumPy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.models.inverse.coordinates import Coordinates
from simjury.engine.models.inverse.estimate import HALF_BAND, Agreement, Estimate, Known
from simjury.engine.models.inverse.simulations import SimulatedRows
from simjury.engine.models.inverse.spec import InverseSpec
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Output

if TYPE_CHECKING:
    import pandas as pd

COVERAGE = 0.9
_FEW = 1000
_NARROWEST = 0.5  # of one measurement's band, however many are pooled
_ORDINARY_SHARE = 0.75  # of a specimen's repeats: they set the scale by which the rest are judged
_OUTLIER = 3.0  # times the deviation within which that share lies: 3.5 standard deviations of a normal scatter


@dataclass(frozen=True, eq=False)
class Jury:
    """A weighted mean of networks, from features to targets in `Coordinates`."""

    spec: InverseSpec
    members: tuple[Surrogate, ...]
    weights: tuple[float, ...] = (1.0,)

    def each(self, features: np.ndarray) -> np.ndarray:
        """(members, rows, targets)."""
        source = Coordinates(self.spec.features)
        goal = Coordinates(self.spec.targets)
        ratios = source.ratios(features)
        size = source.size(features)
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
class TrainingSupport:
    """The features that simulations gave."""

    whitening: np.ndarray  # makes the errors of a measurement's ratios standard normal
    points: np.ndarray  # whitened
    limit: np.ndarray  # of the distance from them

    def remoteness(self, ratios: np.ndarray) -> np.ndarray:
        """The distance to the nearest point, over the limit."""
        rows = ratios @ self.whitening
        if len(rows) > _FEW:
            from scipy.spatial import KDTree  # its import takes longer than a few rows do

            return np.asarray(KDTree(self.points).query(rows)[0] / self.limit)
        return np.asarray(np.sqrt([np.square(self.points - row).sum(axis=1).min() for row in rows]) / self.limit)


@dataclass(frozen=True, eq=False)
class InverseModel:
    jury: Jury = field(repr=False)
    band: Band = field(repr=False)
    support: TrainingSupport = field(repr=False)
    record: Mapping[str, Any]  # JSON: the scores on held-out rows, or how it was calibrated
    # What calibration needs, and a calibrated model lacks:
    auxiliary_models: Mapping[str, Surrogate] = field(default_factory=dict, repr=False)
    simulations: Mapping[str, SimulatedRows] = field(default_factory=dict, repr=False)

    @property
    def spec(self) -> InverseSpec:
        return self.jury.spec

    @cached_property
    def features(self) -> Coordinates:
        return Coordinates(self.spec.features)

    @cached_property
    def targets(self) -> Coordinates:
        return Coordinates(self.spec.targets)

    @property
    def is_calibrated(self) -> bool:
        return "specimens" in self.record

    @property
    def summary(self) -> str:
        if self.is_calibrated:
            return f"calibrated on {', '.join(self.record['specimens'])}"
        errors = (
            f"{name} {error:.1%}" if self.spec.targets[name].scale == "log" else f"{name} {error:.2g}"
            for name, error in self.record["error_with_noise"].items()
        )
        return f"mean errors on {self.record['held_out']} held-out rows: {', '.join(errors)}"

    def predict(self, points: Any, *, extrapolate: bool = False) -> "pd.DataFrame":
        """The features of `points`, then each target with the edges of its band, `NAME_lower` and `NAME_upper`.

        Rows that are far from anything simulated are refused unless `extrapolate` is set.
        """
        from simjury.engine.tables.points import read_points

        table = read_points(points, {name: Output(unit=self.record["units"][name]) for name in self.features.names})
        frame = table.frame[self.features.names]
        for row, column in np.argwhere(self.features.log & (frame.to_numpy() <= 0))[:1]:
            raise SimjuryError(f"{table.name_row(row)}: {frame.columns[column]} must be positive")
        for row in () if extrapolate else np.flatnonzero(self.remoteness(frame.to_numpy()) > 1)[:1]:
            raise SimjuryError(
                f"{table.name_row(row)} is far from anything simulated; `extrapolate=True` predicts there"
            )
        found = self.evaluate(frame.to_numpy())
        parts = {"": found.value, "_lower": found.lower, "_upper": found.upper}
        names = enumerate(self.targets.names)
        return frame.assign(**{name + end: part[:, index] for index, name in names for end, part in parts.items()})

    def remoteness(self, measured: np.ndarray) -> np.ndarray:
        """For each of (rows, features). Above 1, nothing like it was simulated."""
        return self.support.remoteness(self.features.ratios(self.features.encode(measured)))

    def evaluate(self, measured: np.ndarray) -> Estimate:
        """Each of (rows, features) by itself."""
        rows = self.features.encode(measured)
        return self._estimate(self.jury(rows), self.band.half_width(self.features.ratios(rows)))

    def agreement(self, repeats: np.ndarray) -> Agreement:
        """Compare the targets that (rows, features) of one specimen predict.

        An outlier lies outside the band, and also far outside the scatter of the others. So a wide scatter keeps its
        tails, whose loss would move the mean.
        """
        rows = self.features.encode(repeats)
        each = self.jury(rows)
        half_width = np.median(self.band.half_width(self.features.ratios(rows)), axis=0)
        distance = np.sqrt(np.mean(((each - np.median(each, axis=0)) / half_width) ** 2, axis=1))
        scatter = float(np.quantile(distance, _ORDINARY_SHARE, method="lower"))
        return Agreement(distance <= max(1, _OUTLIER * scatter), scatter)

    def pool(
        self,
        repeats: np.ndarray,
        parts: np.ndarray | None = None,
        uncertainty_modes: np.ndarray | None = None,
        known: Known | None = None,
    ) -> Estimate:
        """One estimate from (rows, features) of one specimen.

        Repeats narrow only that part of the band which is due to noise. If they scatter more than training assumed,
        or their `parts` do (rows with independent noise, of which the repeats are means), the band widens. So it does
        for `doubts`: further errors that all repeats share, as (modes, features) in `Coordinates`.
        A `known` target corrects the others, as far as the same errors of measurement move both.
        """
        rows = self.features.encode(repeats)
        mean = rows.mean(axis=0, keepdims=True)
        noise = self.features.modes(self.spec.noise)
        uncertainty_modes = noise[:0] if uncertainty_modes is None else uncertainty_modes
        samples = [rows] if parts is None else [rows, self.features.encode(parts)]
        middle = self.jury(mean)[0]
        variance = self._pooled_variance(samples, np.sum(self._effects(mean, noise) ** 2, axis=0))
        variance += np.sum(self._effects(mean, uncertainty_modes) ** 2, axis=0)
        if known is not None:
            shared = self.features.modes(self.spec.scatter, {} if self.is_calibrated else self.spec.bias)
            effects = self._effects(mean, np.vstack([noise / np.sqrt(len(rows)), shared, uncertainty_modes]))
            middle, variance = self._conditioned(middle, variance, effects, known)
        return self._estimate(middle, HALF_BAND * np.sqrt(variance))

    def to_bytes(self) -> bytes:
        from simjury.engine.models.inverse.file import write_inverse

        return write_inverse(self)

    def _effects(self, row: np.ndarray, modes: np.ndarray) -> np.ndarray:
        """(modes, targets): how far each error of the features moves the targets at `row`."""
        if not len(modes):
            return np.zeros((0, len(self.targets.names)))
        return np.asarray((self.jury(row + modes) - self.jury(row - modes)) / 2)

    def _pooled_variance(self, samples: Sequence[np.ndarray], noise: np.ndarray) -> np.ndarray:
        """Of each target at the mean of the first sample. `noise` is the variance that training assumed for a row."""
        count = len(samples[0])
        mean = samples[0].mean(axis=0, keepdims=True)
        single = (self.band.half_width(self.features.ratios(mean))[0] / HALF_BAND) ** 2
        variance = np.maximum(single - noise * (1 - 1 / count), _NARROWEST**2 * single)
        seen = [self.jury(sample).var(axis=0, ddof=1) / len(sample) for sample in samples if len(sample) > 1]
        variance += np.max([noise / count, *seen], axis=0) - noise / count
        # Scatter beyond the noise is the specimen's own. Its mean need not be the bulk's, so it does not average out.
        return np.asarray(np.maximum(variance, self.jury(samples[0]).var(axis=0) - noise))

    def _conditioned(
        self, middle: np.ndarray, variance: np.ndarray, effects: np.ndarray, known: Known
    ) -> tuple[np.ndarray, np.ndarray]:
        """The normal distribution of the targets, given one. What `effects` leave of a variance is independent."""
        index = self.targets.names.index(known.name)
        explained = np.sum(effects**2, axis=0)
        effects = effects * np.sqrt(variance / np.maximum(explained, variance))
        covariance = effects[:, index] @ effects
        covariance[index] = variance[index]
        gain = covariance / (variance[index] + known.error**2)
        value = np.log(known.value) if self.targets.log[index] else known.value
        return middle + gain * (value - middle[index]), variance - gain * covariance

    def _estimate(self, middle: np.ndarray, half: np.ndarray) -> Estimate:
        return Estimate(*map(self.targets.decode, (middle, middle - half, middle + half)))
