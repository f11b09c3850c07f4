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

COVERAGE = 0.9  # the share of true values that a band should hold
_MOST_ROWS_WITHOUT_TREE = 1000  # importing SciPy's k-d tree takes longer than searching for so many rows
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
        """What each member predicts from encoded features, as (members, rows, targets)."""
        feature_coordinates = Coordinates(self.spec.features)
        target_coordinates = Coordinates(self.spec.targets)
        ratios = feature_coordinates.ratios(features)
        size = feature_coordinates.size(features)
        return np.array([target_coordinates.resized(member.evaluate(ratios), size) for member in self.members])

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, self.each(features), 1)


@dataclass(frozen=True, eq=False)
class Band:
    """How far the true targets may lie from the jury's, as a function of the features."""

    network: Surrogate  # gives the root of an error's size, which is nearly normal
    least: np.ndarray  # of that root, for each target
    factor: np.ndarray  # so that the band covers held-out rows

    def half_width(self, ratios: np.ndarray) -> np.ndarray:
        """Half of the band's width in encoded targets, as (rows, targets), from the ratios of the features."""
        root = np.maximum(self.network.evaluate(ratios), self.least)
        return np.asarray(self.factor * root**2)


@dataclass(frozen=True, eq=False)
class TrainingSupport:
    """A sample of the features that the simulations gave, to tell whether a measurement is like any of them."""

    whitening: np.ndarray  # makes the errors of a measurement's ratios standard normal
    points: np.ndarray  # whitened
    limit: np.ndarray  # of the distance from them

    def remoteness(self, ratios: np.ndarray) -> np.ndarray:
        """Each row's distance to the nearest point, over the limit."""
        rows = ratios @ self.whitening
        if len(rows) > _MOST_ROWS_WITHOUT_TREE:
            from scipy.spatial import KDTree

            distance, _ = KDTree(self.points).query(rows)
        else:
            distance = np.sqrt([np.square(self.points - row).sum(axis=1).min() for row in rows])
        return np.asarray(distance / self.limit)


@dataclass(frozen=True, eq=False)
class InverseModel:
    """Estimates a specimen's targets from its measured features, each with a 90% band. `simjury.load` returns one.

    The columns of arrays are in the order of `features.names` and `targets.names`.
    """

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
        """One line: its errors on held-out rows, or the specimens that it was calibrated on."""
        if self.is_calibrated:
            return f"calibrated on {', '.join(self.record['specimens'])}"
        errors = []
        for name, error in self.record["error_with_noise"].items():
            is_relative = self.spec.targets[name].scale == "log"
            errors.append(f"{name} {error:.1%}" if is_relative else f"{name} {error:.2g}")
        return f"mean errors on {self.record['held_out']} held-out rows: {', '.join(errors)}"

    def predict(self, points: Any, *, extrapolate: bool = False) -> "pd.DataFrame":
        """Estimate the targets of each row of a table of features, after checking it.

        Args:
            points: The features: a CSV file, a data frame, a dict of values or columns, or an array of rows.
            extrapolate: Whether to answer for rows that are far from anything simulated.

        Returns:
            The features, then each target with the edges of its band, `NAME_lower` and `NAME_upper`.

        Raises:
            SimjuryError: A feature is missing or not valid, or a row is far from anything simulated.

        Example:
            >>> model = simjury.load("runs/inverse")
            >>> table = model.predict({"size": 2.1, "bend": 0.31})
            >>> table[["strength", "strength_lower", "strength_upper"]]
        """
        from simjury.engine.tables.points import read_points

        table = read_points(points, {name: Output(unit=self.record["units"][name]) for name in self.features.names})
        frame = table.frame[self.features.names]
        measured = frame.to_numpy()
        not_positive = np.argwhere(self.features.log & (measured <= 0))
        if len(not_positive):
            row, column = not_positive[0]
            raise SimjuryError(f"{table.name_row(row)}: {frame.columns[column]} must be positive")
        if not extrapolate:
            remote = np.flatnonzero(self.remoteness(measured) > 1)
            if len(remote):
                raise SimjuryError(
                    f"{table.name_row(remote[0])} is far from anything simulated; `extrapolate=True` predicts there"
                )
        estimate = self.evaluate(measured)
        columns = {}
        for index, name in enumerate(self.targets.names):
            columns[name] = estimate.value[:, index]
            columns[f"{name}_lower"] = estimate.lower[:, index]
            columns[f"{name}_upper"] = estimate.upper[:, index]
        return frame.assign(**columns)

    def remoteness(self, measured: np.ndarray) -> np.ndarray:
        """How far each of (rows, features) lies from the simulations. Above 1, nothing like it was simulated."""
        return self.support.remoteness(self.features.ratios(self.features.encode(measured)))

    def evaluate(self, measured: np.ndarray) -> Estimate:
        """Estimate the targets of each row of an array by itself. Unlike `predict`, this checks nothing.

        Args:
            measured: The features, as (rows, features), in the config's units.

        Returns:
            An estimate whose `value`, `lower` and `upper` are each (rows, targets).

        Example:
            >>> estimate = model.evaluate(np.array([[2.1, 0.31], [3.4, 0.12]]))
            >>> widths = estimate.upper - estimate.lower
        """
        rows = self.features.encode(measured)
        return self._estimate(self.jury(rows), self.band.half_width(self.features.ratios(rows)))

    def agreement(self, repeats: np.ndarray) -> Agreement:
        """Compare the targets that (rows, features) of one specimen predict, and find the outliers.

        An outlier lies outside the band, and also far outside the scatter of the others. So a wide scatter keeps its
        tails, whose loss would move the mean.
        """
        rows = self.features.encode(repeats)
        targets = self.jury(rows)
        half_width = np.median(self.band.half_width(self.features.ratios(rows)), axis=0)
        deviations = (targets - np.median(targets, axis=0)) / half_width
        distance = np.sqrt(np.mean(deviations**2, axis=1))
        scatter = float(np.quantile(distance, _ORDINARY_SHARE, method="lower"))
        return Agreement(distance <= max(1, _OUTLIER * scatter), scatter)

    def pool(
        self,
        repeats: np.ndarray,
        parts: np.ndarray | None = None,
        uncertainty_modes: np.ndarray | None = None,
        known: Known | None = None,
    ) -> Estimate:
        """Make one estimate from repeated measurements of one specimen.

        Repeats narrow only that part of the band which is due to noise. If they scatter more than training assumed,
        the band widens.

        Args:
            repeats: The features, as (measurements, features).
            parts: Rows of features with independent noise, of which the repeats are means. If these scatter more than
                training assumed, the band widens too.
            uncertainty_modes: Further errors that all repeats share, as (modes, features). Each mode is one normal
                variable, and holds the standard deviations by which it moves them: relative ones if log-scaled.
            known: A target that was measured in another way. It corrects the others, as far as the same errors of
                measurement move both.

        Returns:
            An estimate whose `value`, `lower` and `upper` each have one entry for each target.

        Example:
            >>> from simjury.engine.models.inverse.estimate import Known
            >>> repeats = np.array([[2.1, 0.31], [2.0, 0.33]])
            >>> estimate = model.pool(repeats, known=Known("stiffness", 1.4, error=0.02))
            >>> dict(zip(model.targets.names, estimate.value))
        """
        rows = self.features.encode(repeats)
        mean = rows.mean(axis=0, keepdims=True)
        noise = self.features.modes(self.spec.noise)
        if uncertainty_modes is None:
            uncertainty_modes = self.features.modes()
        samples = [rows] if parts is None else [rows, self.features.encode(parts)]

        middle = self.jury(mean)[0]
        variance = self._pooled_variance(samples, self._variance_from(noise, mean))
        variance += self._variance_from(uncertainty_modes, mean)
        if known is not None:
            bias = {} if self.is_calibrated else self.spec.bias
            noise_of_mean = noise / np.sqrt(len(rows))
            errors = np.vstack([noise_of_mean, self.features.modes(self.spec.scatter, bias), uncertainty_modes])
            middle, variance = self._conditioned(middle, variance, self._effects(errors, mean), known)
        return self._estimate(middle, HALF_BAND * np.sqrt(variance))

    def to_bytes(self) -> bytes:
        """The model as an `.npz` file, which `simjury.load` reads."""
        from simjury.engine.models.inverse.file import write_inverse

        return write_inverse(self)

    def _effects(self, modes: np.ndarray, row: np.ndarray) -> np.ndarray:
        """How far each error of the features moves the targets at `row`, as (modes, targets)."""
        if not len(modes):
            return np.zeros((0, len(self.targets.names)))
        return np.asarray((self.jury(row + modes) - self.jury(row - modes)) / 2)

    def _variance_from(self, modes: np.ndarray, row: np.ndarray) -> np.ndarray:
        """The variance that these errors of the features give each target at `row`."""
        return np.asarray(np.sum(self._effects(modes, row) ** 2, axis=0))

    def _pooled_variance(self, samples: Sequence[np.ndarray], noise_variance: np.ndarray) -> np.ndarray:
        """The variance of each target at the mean of the repeats.

        `samples` holds the encoded repeats, and then any parts. `noise_variance` is what training assumed for one row.
        """
        repeats = samples[0]
        count = len(repeats)
        mean = repeats.mean(axis=0, keepdims=True)
        of_one_row = (self.band.half_width(self.features.ratios(mean))[0] / HALF_BAND) ** 2
        averaged_out = noise_variance * (1 - 1 / count)
        variance = np.maximum(of_one_row - averaged_out, _NARROWEST**2 * of_one_row)

        assumed = noise_variance / count
        observed = [self.jury(sample).var(axis=0, ddof=1) / len(sample) for sample in samples if len(sample) > 1]
        variance += np.max([assumed, *observed], axis=0) - assumed

        # Scatter beyond the noise is the specimen's own. Its mean need not be the bulk's, so it does not average out.
        own_scatter = self.jury(repeats).var(axis=0) - noise_variance
        return np.asarray(np.maximum(variance, own_scatter))

    def _conditioned(
        self, middle: np.ndarray, variance: np.ndarray, effects: np.ndarray, known: Known
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of the targets, which are taken as normal, once one of them is `known`.

        `effects` correlate the targets. The part of each variance that they do not explain is independent.
        """
        index = self.targets.names.index(known.name)
        explained = np.sum(effects**2, axis=0)
        effects = effects * np.sqrt(variance / np.maximum(explained, variance))  # they explain no more than all
        covariance = effects[:, index] @ effects
        covariance[index] = variance[index]
        gain = covariance / (variance[index] + known.error**2)
        value = np.log(known.value) if self.targets.log[index] else known.value
        return middle + gain * (value - middle[index]), variance - gain * covariance

    def _estimate(self, middle: np.ndarray, half_width: np.ndarray) -> Estimate:
        decode = self.targets.decode
        return Estimate(decode(middle), decode(middle - half_width), decode(middle + half_width))
