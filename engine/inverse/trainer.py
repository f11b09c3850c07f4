"""Turn simulations into noisy examples, and train the networks that both a campaign and a calibration need.

A network's examples are 32,768 copies of its rows, with noise, scatter and bias drawn anew for each. Y1 and Y2 are the
networks of Chen, arXiv 2311.10278. The texts that are passed to `generator` seed it, so changing one changes the model.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.inverse.examples import Examples, gather
from simjury.engine.inverse.networks import LEAST_SPREAD, Fitter, generator, learn, spread, stack_of
from simjury.engine.models.inverse.coordinates import Coordinates
from simjury.engine.models.inverse.model import COVERAGE, Band, InverseModel, Jury, TrainingSupport
from simjury.engine.models.inverse.spec import InverseSpec
from simjury.engine.models.surrogate import Surrogate

# The names under which the auxiliary models are stored.
Y1 = "y1"
DISCREPANCY = "lift"
FORWARD = "forward"

EXAMPLES = 2**15  # noisy copies that a network trains on
HELD_OUT_COPIES = 4096  # noisy copies of the held-out rows

_DISCREPANCY_EXAMPLES = 2**13
_JITTER = 0.06  # of each feature's spread
_ROWS_FOR_A_GOOD_DISCREPANCY = 150  # with fewer, its error is scaled up in proportion
_MOST_VARIANTS_PER_ROW = 4  # a low-fidelity row is corrected to so many random variants

_USUAL_OVER_LEAST_ROOT = 3  # so that no band is narrower than a ninth of the usual one

_MOST_SUPPORT_POINTS = 2**13
_LEAST_SUPPORT_ERROR = 0.03  # of each feature's spread, since the simulations are only so close together
_SUPPORT_QUANTILE = 0.99  # of the held-out measurements' distances from the simulations
_SUPPORT_LEEWAY = 2.0  # times that distance is still accepted


class InverseTrainer:
    """The rows of both fidelities, and the auxiliary models that have been trained on them so far.

    Attributes:
        features: The coordinates of the features. Rows and errors are all in these.
        targets: The coordinates of the targets.
        errors: All the errors of a measurement, as (modes, features).
        discrepancy_errors: Those of the discrepancy model, likewise, once this trainer has trained one.
        variants: The values of the varied inputs, as (variants, inputs).
    """

    def __init__(
        self,
        spec: InverseSpec,
        low_fidelity: Examples,
        high_fidelity: Examples,
        auxiliary_models: Mapping[str, Surrogate],
    ) -> None:
        self.spec = spec
        self.low_fidelity = low_fidelity
        self.high_fidelity = high_fidelity
        self.auxiliary_models = dict(auxiliary_models)
        self.features = Coordinates(spec.features)
        self.targets = Coordinates(spec.targets)
        self.errors = self.features.modes(spec.noise, spec.scatter, spec.bias)
        self.discrepancy_errors = self.features.modes()
        varied = list(spec.inverse.variants[0])
        self.variants = np.array([[variant[key] for key in varied] for variant in spec.inverse.variants])

    @classmethod
    def of(cls, model: InverseModel) -> "InverseTrainer":
        """The trainer of an uncalibrated model, which keeps its simulations and its auxiliary models."""
        return cls(model.spec, *gather(model.spec, model.simulations), model.auxiliary_models)

    @property
    def has_discrepancy(self) -> bool:
        return DISCREPANCY in self.auxiliary_models

    def train_y1(self, fit: Fitter) -> None:
        """Train Y1, the inverse of the low-fidelity problem."""
        examples = self.noisy(Y1, self.low_fidelity.for_training(), self.errors)
        self.auxiliary_models[Y1] = self.invert(fit, Y1, examples)

    def train_discrepancy(self, fit: Fitter) -> None:
        """Learn how the high-fidelity features differ, from the low-fidelity ones and a variant. Chen does not."""
        distinct = self.high_fidelity.for_training()
        count = max(len(distinct), _DISCREPANCY_EXAMPLES)
        rows = distinct[np.arange(count) % len(distinct)]
        discrepancy = rows.features - rows.low_fidelity_features
        ratios = self.features.ratios(rows.low_fidelity_features)
        # Features are nearly dependent. Jitter keeps the network off the faint directions, which few rows cannot fix.
        ratios += _JITTER * ratios.std(axis=0) * generator(self.spec, "jitter").standard_normal(ratios.shape)
        x = self._with_variant(ratios, rows.variant)
        network = learn(fit, self.spec, DISCREPANCY, x, discrepancy, 1 / spread(discrepancy))
        self.auxiliary_models[DISCREPANCY] = network
        # Its residuals at its own rows understate its error, and more so the fewer they are.
        residual = (network.evaluate(x) - discrepancy).std(axis=0)
        self.discrepancy_errors = np.diag(residual * max(1, _ROWS_FOR_A_GOOD_DISCREPANCY / len(distinct)))

    def train_y2(self, fit: Fitter, variant: int | None = None) -> Surrogate:
        """Train Y2, the inverse of the high-fidelity problem, at one variant or at a mixture of all.

        The discrepancy model's errors count as noise, so that Y2 does not learn to trust them.
        """
        errors = np.vstack([self.errors, self.discrepancy_errors])
        examples = self.noisy("y2", self.simulated(variant), errors)
        return self.invert(fit, "y2", examples)

    def train_forward(self, fit: Fitter) -> None:
        """Learn the high-fidelity features from the targets and a variant. Calibration compares specimens with it."""
        rows = self.simulated()
        x = self._with_variant(self.targets.ratios(rows.targets), rows.variant)
        y = self.features.resized(rows.features, -self.targets.size(rows.targets))
        self.auxiliary_models[FORWARD] = learn(fit, self.spec, FORWARD, x, y, 1 / spread(y))

    def forward(self, targets: np.ndarray, variant: np.ndarray | int) -> np.ndarray:
        """The high-fidelity features that the forward model predicts for each row of `targets`."""
        x = self._with_variant(self.targets.ratios(targets), variant)
        return self.features.resized(self.auxiliary_models[FORWARD].evaluate(x), self.targets.size(targets))

    def simulated(self, variant: int | None = None) -> Examples:
        """The high-fidelity rows to train on, and the low-fidelity ones as the discrepancy model corrects them.

        By default the variants are mixed, each as often as it was simulated.
        """
        high = self.high_fidelity.for_training()
        if variant is not None:
            high = high[high.variant == variant]
        if not self.has_discrepancy:
            return high
        low = self.low_fidelity.for_training()
        if variant is None:
            copies = [low] * min(_MOST_VARIANTS_PER_ROW, len(self.variants))
            low = Examples.join(*copies)
            variants = generator(self.spec, DISCREPANCY).choice(high.variant, len(low))
        else:
            variants = np.full(len(low), variant)
        return Examples.join(high, self._corrected(low, variants))

    def moved(self, rows: Examples, variant: int) -> Examples:
        """High-fidelity or corrected rows, as they would be at `variant`.

        Without a discrepancy model, they are those of `rows` that were simulated there, of which there may be none.
        """
        if not self.has_discrepancy:
            return rows[rows.variant == variant]
        residual = rows.features - self._corrected(rows, rows.variant).features
        return self._corrected(rows, np.full(len(rows), variant)).shifted(residual)

    def noisy(self, name: str, rows: Examples, errors: np.ndarray, count: int = 0) -> Examples:
        """`count` copies of the rows, as measurements with these `errors` would give them. `name` seeds the draws.

        By default there are enough to train on. If the errors are all zero, the rows come back as they are.
        """
        if not errors.any():
            return rows
        count = count or max(EXAMPLES, len(rows))
        random = generator(self.spec, f"{name} noise")
        copies = rows[np.resize(random.permutation(len(rows)), count)]
        return copies.shifted(random.standard_normal((count, len(errors))) @ errors)

    def invert(self, fit: Fitter, name: str, rows: Examples) -> Surrogate:
        """Train a network from features to targets. Once there is a Y1, its predictions are further inputs."""
        x = self.features.ratios(rows.features)
        stack = None
        if Y1 in self.auxiliary_models:
            like = self.features.ratios(rows.low_fidelity_features) if self.has_discrepancy else None
            stack = stack_of(self.auxiliary_models[Y1], x, like)
        y = self.targets.resized(rows.targets, -self.features.size(rows.features))
        deviation = np.maximum(np.nanstd(self.high_fidelity.targets, axis=0), LEAST_SPREAD)
        scale = np.where(self.targets.log, 1, deviation)  # the error of a logarithm is relative already
        return learn(fit, self.spec, name, x, y, self.targets.weight / scale, stack)

    def train_band(self, fit: Fitter, jury: Jury, examples: Examples, held_out: Examples) -> Band:
        """Learn where the jury's errors are large, and set the width on held-out rows (split conformal prediction)."""
        root_error = np.sqrt(np.abs(jury(examples.features) - examples.targets))
        usual_root = np.nanmean(root_error, axis=0) + LEAST_SPREAD
        network = learn(fit, self.spec, "band", self.features.ratios(examples.features), root_error, 1 / usual_root)
        unscaled = Band(network, least=usual_root / _USUAL_OVER_LEAST_ROOT, factor=np.ones(len(usual_root)))
        error = np.abs(jury(held_out.features) - held_out.targets)
        half_width = unscaled.half_width(self.features.ratios(held_out.features))
        return replace(unscaled, factor=np.nanquantile(error / half_width, COVERAGE, axis=0))

    def support(self, rows: Examples, held_out: Examples) -> TrainingSupport:
        """Where the features of `rows` lie. The noisy `held_out` rows set how far from them a measurement may be."""
        ratios = self.features.ratios(rows.features)
        errors = self.features.ratios(self.errors)
        least_variance = (_LEAST_SUPPORT_ERROR * ratios.std(axis=0)) ** 2 + LEAST_SPREAD**2
        covariance = errors.T @ errors + np.diag(least_variance)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        sample = generator(self.spec, "cloud").permutation(ratios)[:_MOST_SUPPORT_POINTS]
        points = sample @ whitening
        distance, _ = KDTree(points).query(self.features.ratios(held_out.features) @ whitening)
        limit = _SUPPORT_LEEWAY * np.quantile(distance, _SUPPORT_QUANTILE)
        return TrainingSupport(whitening, points.astype(np.float32), np.array(limit))

    def _corrected(self, rows: Examples, variant: np.ndarray) -> Examples:
        """The rows' low-fidelity features plus the predicted discrepancy, with a variant for each row."""
        x = self._with_variant(self.features.ratios(rows.low_fidelity_features), variant)
        discrepancy = self.auxiliary_models[DISCREPANCY].evaluate(x)
        return replace(rows, features=rows.low_fidelity_features + discrepancy, variant=variant)

    def _with_variant(self, ratios: np.ndarray, variant: np.ndarray | int) -> np.ndarray:
        """A network's inputs: each row of `ratios`, and beside it the values of its variant."""
        return np.hstack([ratios, self.variants[np.broadcast_to(variant, len(ratios))]])
