"""Turn simulations into noisy examples, and train the networks that both a campaign and a calibration need."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.inverse.examples import Examples, gather
from simjury.engine.inverse.networks import Fitter, generator, learn, stack_of
from simjury.engine.models.inverse.coordinates import Coordinates
from simjury.engine.models.inverse.model import COVERAGE, Band, InverseModel, Jury, TrainingSupport
from simjury.engine.models.inverse.spec import InverseSpec
from simjury.engine.models.surrogate import Surrogate

Y1 = "y1"
LIFT = "lift"
FORWARD = "forward"  # the names of a model's aids
EXAMPLES = 2**15
_JITTERED = 2**13
_JITTER = 0.06
_WELL_FITTED = 150  # rows, a share of each spread, and rows
_CLOUD = 2**13
_LEEWAY = 2.0  # beyond the furthest of a hundred held-out measurements


class InverseTrainer:
    def __init__(
        self, spec: InverseSpec, cheap: Examples, dear: Examples, auxiliary_models: Mapping[str, Surrogate]
    ) -> None:
        self.spec = spec
        self.cheap = cheap
        self.dear = dear
        self.auxiliary_models = dict(auxiliary_models)
        self.features = Coordinates(spec.features)
        self.targets = Coordinates(spec.targets)
        self.errors = self.features.modes(spec.noise, spec.scatter, spec.bias)
        self.lift_errors = self.errors[:0]
        self.variants = np.array([[each[key] for key in spec.inverse.variants[0]] for each in spec.inverse.variants])

    @classmethod
    def of(cls, model: InverseModel) -> "InverseTrainer":
        return cls(model.spec, *gather(model.spec, model.simulations), model.auxiliary_models)

    def train_y1(self, fit: Fitter) -> None:
        """Chen's Y1: the inverse of the cheap problem."""
        self.auxiliary_models[Y1] = self.invert(fit, Y1, self.noisy(Y1, self.cheap[~self.cheap.held_out], self.errors))

    def train_lift(self, fit: Fitter) -> None:
        """From the cheap problem's features and a variant, to how far the dear one's differ. Chen has no such step."""
        rows = self.dear[~self.dear.held_out]
        rows = rows[np.arange(max(len(rows), _JITTERED)) % len(rows)]
        gap = rows.features - rows.cheap
        ratios = self.features.ratios(rows.cheap)
        # Features are nearly dependent. Jitter keeps the lift off the faint directions, which few rows cannot fix.
        ratios += _JITTER * ratios.std(axis=0) * generator(self.spec, "jitter").standard_normal(ratios.shape)
        x = np.hstack([ratios, self.variants[rows.variant]])
        self.auxiliary_models[LIFT] = learn(fit, self.spec, LIFT, x, gap, 1 / np.maximum(gap.std(axis=0), 1e-12))
        # Its misses at its own rows understate its error, and more so the fewer they are.
        miss = (self.auxiliary_models[LIFT].evaluate(x) - gap).std(axis=0)
        self.lift_errors = np.diag(miss * max(1, _WELL_FITTED / np.sum(~self.dear.held_out)))

    def train_y2(self, fit: Fitter, variant: int | None = None) -> Surrogate:
        """Chen's Y2. The lift's errors count as noise, so that it does not learn to trust them."""
        errors = np.vstack([self.errors, self.lift_errors])
        return self.invert(fit, "y2", self.noisy("y2", self.simulated(variant), errors))

    def train_forward(self, fit: Fitter) -> None:
        """From the targets and a variant to the dear problem's features."""
        rows = self.simulated()
        x = np.hstack([self.targets.ratios(rows.targets), self.variants[rows.variant]])
        y = self.features.resized(rows.features, -self.targets.size(rows.targets))
        weight = 1 / np.maximum(y.std(axis=0), 1e-12)
        self.auxiliary_models[FORWARD] = learn(fit, self.spec, FORWARD, x, y, weight)

    def forward(self, targets: np.ndarray, variant: np.ndarray | int) -> np.ndarray:
        x = np.hstack([self.targets.ratios(targets), self.variants[np.broadcast_to(variant, len(targets))]])
        return self.features.resized(self.auxiliary_models[FORWARD].evaluate(x), self.targets.size(targets))

    def simulated(self, variant: int | None = None) -> Examples:
        """What may be trained on: the dear rows, and the lifted cheap ones. By default the variants are mixed."""
        dear = self.dear[~self.dear.held_out]
        own = dear if variant is None else dear[dear.variant == variant]
        if LIFT not in self.auxiliary_models:
            return own
        cheap = self.cheap[~self.cheap.held_out]
        if variant is None:  # as often as each was simulated
            cheap = Examples.join(*[cheap] * min(4, len(self.variants)))
            return Examples.join(own, self._lifted(cheap, generator(self.spec, LIFT).choice(dear.variant, len(cheap))))
        return Examples.join(own, self._lifted(cheap, np.full(len(cheap), variant)))

    def moved(self, rows: Examples, variant: int) -> Examples:
        """Dear or lifted rows as they would be at this variant. Without a lift, only those that are there."""
        if LIFT not in self.auxiliary_models:
            return rows[rows.variant == variant]
        moved = self._lifted(rows, np.full(len(rows), variant))
        return moved.shifted(rows.features - self._lifted(rows, rows.variant).features)

    def noisy(self, name: str, rows: Examples, errors: np.ndarray, count: int = 0) -> Examples:
        """Copies, as a measurement would give them. Without `errors` there is no need for copies."""
        if not errors.any():
            return rows
        random = generator(self.spec, f"{name} noise")
        rows = rows[np.resize(random.permutation(len(rows)), count or max(EXAMPLES, len(rows)))]
        return rows.shifted(random.standard_normal((len(rows), len(errors))) @ errors)

    def invert(self, fit: Fitter, name: str, rows: Examples) -> Surrogate:
        """From features to targets, with Y1 as further inputs once there is one."""
        x = self.features.ratios(rows.features)
        stack = None
        if Y1 in self.auxiliary_models:
            stack = stack_of(
                self.auxiliary_models[Y1],
                x,
                self.features.ratios(rows.cheap) if LIFT in self.auxiliary_models else None,
            )
        y = self.targets.resized(rows.targets, -self.features.size(rows.features))
        spread = np.where(self.targets.log, 1, np.maximum(np.nanstd(self.dear.targets, axis=0), 1e-12))
        return learn(fit, self.spec, name, x, y, self.targets.weight / spread, stack)

    def train_band(self, fit: Fitter, jury: Jury, examples: Examples, held_out: Examples) -> Band:
        """A network learns where errors are large, and held-out rows set the width (split conformal prediction)."""
        root = np.sqrt(np.abs(jury(examples.features) - examples.targets))
        usual = np.nanmean(root, axis=0) + 1e-12
        network = learn(fit, self.spec, "band", self.features.ratios(examples.features), root, 1 / usual)
        band = Band(network, usual / 3, np.ones(len(usual)))
        miss = np.abs(jury(held_out.features) - held_out.targets)
        factor = np.nanquantile(miss / band.half_width(self.features.ratios(held_out.features)), COVERAGE, axis=0)
        return replace(band, factor=factor)

    def support(self, rows: Examples, held_out: Examples) -> TrainingSupport:
        """`held_out` rows have noise. The errors get a floor, since the simulations are only so close together."""
        ratios, errors = self.features.ratios(rows.features), self.features.ratios(self.errors)
        covariance = errors.T @ errors + np.diag((0.03 * ratios.std(axis=0)) ** 2 + 1e-24)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        points = generator(self.spec, "cloud").permutation(ratios)[:_CLOUD] @ whitening
        distance, _ = KDTree(points).query(self.features.ratios(held_out.features) @ whitening)
        return TrainingSupport(whitening, points.astype(np.float32), np.array(_LEEWAY * np.quantile(distance, 0.99)))

    def _lifted(self, rows: Examples, variant: np.ndarray) -> Examples:
        gap = self.auxiliary_models[LIFT].evaluate(
            np.hstack([self.features.ratios(rows.cheap), self.variants[variant]])
        )
        return replace(rows, features=rows.cheap + gap, variant=variant)
