"""How far a laboratory's measurements lie from the simulations of each variant, and the bias that would explain it.

Chen (arXiv 2311.10278) ranks the variants by this gap. Departures: it is measured against the errors that the config
expects, and that part of it which the specimens share is taken for the laboratory's bias.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from simjury.engine.inverse.specimen import Specimen
from simjury.engine.inverse.trainer import InverseTrainer

_DEVIATION_PER_MEDIAN_ERROR = 1.5  # of a normal variable, roughly
_LEAST_VARIANCE = 1e-18  # so that the covariance can be inverted


@dataclass(frozen=True, eq=False)
class Gap:
    """How the specimens differ from the simulations at one variant."""

    variant: int
    size: float  # about 1 if the config's errors explain it
    bias: np.ndarray  # the likeliest, for each feature
    bias_errors: np.ndarray  # (modes, features): how far the true bias may lie from that


def rank_variants(trainer: InverseTrainer, specimens: Sequence[Specimen]) -> list[Gap]:
    """The gap at each variant, the smallest first."""
    forward_error = _forward_covariance(trainer)
    gaps = [_gap_at(variant, trainer, specimens, forward_error) for variant in range(len(trainer.variants))]
    return sorted(gaps, key=lambda gap: gap.size)


def _forward_covariance(trainer: InverseTrainer) -> np.ndarray:
    """The covariance of the forward model's own errors, judged on the held-out rows and taken as independent."""
    held_out = trainer.high_fidelity.for_testing()
    errors = trainer.forward(held_out.targets, held_out.variant) - held_out.features
    deviation = _DEVIATION_PER_MEDIAN_ERROR * np.median(np.abs(errors), axis=0)
    return np.diag(deviation**2 + _LEAST_VARIANCE)


def _gap_at(variant: int, trainer: InverseTrainer, specimens: Sequence[Specimen], forward_error: np.ndarray) -> Gap:
    """All errors are taken as normal, so the bias follows by conditioning on the differences of all specimens."""
    features = trainer.features
    noise = _covariance(features.modes(trainer.spec.noise))
    scatter = _covariance(features.modes(trainer.spec.scatter))
    bias = _covariance(features.modes(trainer.spec.bias))

    differences = []
    own_covariances = []  # of the errors that a specimen shares with no other
    for specimen in specimens:
        targets = trainer.targets.encode(specimen.targets[None])
        repeats = features.encode(specimen.repeats)
        expected = trainer.forward(targets, variant)
        differences.append(repeats.mean(axis=0) - expected[0])
        target_error = _covariance(trainer.forward(targets + specimen.uncertainty_modes, variant) - expected)
        own_covariances.append(noise / len(repeats) + scatter + forward_error + target_error)

    difference = np.concatenate(differences)
    cross_covariance = np.tile(bias, len(specimens))  # of the bias with `difference`
    covariance = block_diag(*own_covariances) + np.tile(cross_covariance, (len(specimens), 1))
    weighted = np.linalg.solve(covariance, difference)
    gain = np.linalg.solve(covariance, cross_covariance.T)
    return Gap(
        variant,
        size=float(np.sqrt(difference @ weighted / len(difference))),
        bias=cross_covariance @ weighted,
        bias_errors=_as_modes(bias - cross_covariance @ gain),
    )


def _covariance(modes: np.ndarray) -> np.ndarray:
    """The covariance of errors that are given as (modes, features)."""
    return np.asarray(modes.T @ modes)


def _as_modes(covariance: np.ndarray) -> np.ndarray:
    """Errors as (modes, features) that have this covariance."""
    variances, directions = np.linalg.eigh(covariance)
    return np.asarray((directions * np.sqrt(variances.clip(0))).T)
