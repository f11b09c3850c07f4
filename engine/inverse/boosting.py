"""Physics boosting (Chen, arXiv 2311.10278): calibrate an inverse model on a few specimens whose targets are known.

The variants are ranked by their gap to the measurements, a member is trained on each of the best three with the
measurements merged in (Y3), and sigmoid weights mix the members (Y4). Departures: a gap is measured against the errors
that the config expects; and that part of it which the specimens share is taken for the laboratory's bias, and added to
the member's simulations. A few merged rows alone move a network only near themselves.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from simjury.engine.errors import SimjuryError
from simjury.engine.inverse.examples import Examples
from simjury.engine.inverse.networks import Fitter
from simjury.engine.inverse.specimen import Specimen
from simjury.engine.inverse.trainer import EXAMPLES, InverseTrainer
from simjury.engine.inverse.training import HELD_OUT_COPIES
from simjury.engine.models.inverse.model import InverseModel, Jury

MEMBERS = 3
_WIDEST_GAP = 4.0
_LEAST_WEIGHT = 0.1
_UNDECIDED = 0.2  # the share of the band's examples that ignores the ranking
_MERGED = 0.01  # a specimen's share of the examples, where they are noisy copies


@dataclass(frozen=True, eq=False)
class Gap:
    variant: int
    size: float  # about 1 if the config's errors explain it
    bias: np.ndarray  # the likeliest, for each feature
    remaining: np.ndarray  # (modes, features): how far the true bias may lie from that


def rank_variants(trainer: InverseTrainer, specimens: Sequence[Specimen]) -> list[Gap]:
    """The smallest gap first. All errors are taken as normal, so the bias follows by conditioning."""
    spec = trainer.spec
    features = trainer.features
    held_out = trainer.dear[trainer.dear.held_out]
    noise, scatter, bias = (_gram(features.modes(modes)) for modes in (spec.noise, spec.scatter, spec.bias))
    miss = trainer.forward(held_out.targets, held_out.variant) - held_out.features
    surrogate = np.diag((1.5 * np.median(np.abs(miss), axis=0)) ** 2 + 1e-18)
    gaps = []
    shared = np.tile(bias, len(specimens))
    for variant in range(len(trainer.variants)):
        differences = []
        own = []
        for specimen in specimens:
            targets = trainer.targets.encode(specimen.targets[None])
            repeats = features.encode(specimen.repeats)
            expected = trainer.forward(targets, variant)
            differences.append(repeats.mean(axis=0) - expected[0])
            doubt = _gram(trainer.forward(targets + specimen.uncertainty_modes, variant) - expected)
            own.append(noise / len(repeats) + scatter + surrogate + doubt)
        difference = np.concatenate(differences)
        covariance = block_diag(*own) + np.tile(shared, (len(specimens), 1))
        weighted = np.linalg.solve(covariance, difference)
        gain = np.linalg.solve(covariance, shared.T)
        size = float(np.sqrt(difference @ weighted / len(difference)))
        gaps.append(Gap(variant, size, shared @ weighted, _root(bias - shared @ gain)))
    return sorted(gaps, key=lambda gap: gap.size)


def require_consistent(model: InverseModel, specimens: Sequence[Specimen]) -> None:
    """Refuse specimens that no variant and no bias can explain: their files are likely mixed up."""
    trainer = InverseTrainer.of(model)
    if not trainer.errors.any():  # nothing to judge by
        return
    for group in [[specimen] for specimen in specimens] + [list(specimens)]:
        size = rank_variants(trainer, group)[0].size
        if size > _WIDEST_GAP:
            raise SimjuryError(
                f"the measurements of {' and '.join(each.name for each in group)} are {size:.1f} times as far from "
                "the simulations as a laboratory's errors explain; see that the files belong together, and their units"
            )


def boost(model: InverseModel, specimens: Sequence[Specimen], fit: Fitter) -> InverseModel:
    trainer = InverseTrainer.of(model)
    spec = model.spec
    gaps = rank_variants(trainer, specimens)
    usual = trainer.features.modes(spec.noise, spec.scatter)
    best = gaps[:MEMBERS]
    measurements = [_as_rows(trainer, specimen) for specimen in specimens]
    errors = [np.vstack([usual, gap.remaining]) for gap in gaps]
    simulated = [trainer.simulated(gap.variant).shifted(gap.bias) for gap in best]
    members = []
    for rank, (rows, modes) in enumerate(zip(simulated, errors, strict=False), 1):
        name = f"y3-{rank}"
        noisy = trainer.noisy(name, rows, modes)
        merged = [trainer.noisy(name, each, modes, int(_MERGED * len(noisy))) for each in measurements]
        members.append(trainer.invert(fit, name, Examples.join(noisy, *merged)))
    # Half the log-likelihood of each gap, since no variant is the truth and the errors are only roughly known.
    chances = softmax([-0.25 * len(specimens) * len(spec.features) * gap.size**2 for gap in gaps])
    jury = Jury(spec, tuple(members))
    prior = chances[:MEMBERS] + _LEAST_WEIGHT
    jury = replace(jury, weights=_weigh(jury, prior / prior.sum(), model, measurements))

    def mixed(name: str, rows: Examples, count: int) -> Examples:
        """From all variants, since a few specimens may not feel what tells them apart."""
        shares = zip(gaps, errors, (1 - _UNDECIDED) * chances + _UNDECIDED / len(gaps), strict=True)
        return Examples.join(
            *(
                trainer.noisy(f"{name} {gap.variant}", trainer.moved(rows, gap.variant).shifted(gap.bias), modes, size)
                for gap, modes, share in shares
                if (size := int(count * share))
            )
        )

    checks = mixed("held out", trainer.dear[trainer.dear.held_out], HELD_OUT_COPIES)
    band = trainer.train_band(fit, jury, mixed("band", trainer.simulated(), EXAMPLES), checks)
    band = replace(band, factor=band.factor * max(1, best[0].size))  # a wider gap shows larger errors than the config's
    record = {
        **{key: model.record[key] for key in ("problem", "units")},
        "gaps": [{"variant": spec.inverse.variants[gap.variant], "gap": gap.size} for gap in gaps],
        "specimens": {each.name: np.median(each.repeats, axis=0).tolist() for each in specimens},
    }
    return InverseModel(jury, band, trainer.support(Examples.join(*simulated), checks), record)


def convex_weights(raw: np.ndarray) -> np.ndarray:
    """Y4 = a1 Y3 + (1 - a1) (a2 Y3' + (1 - a2) Y3''), where each a is a sigmoid."""
    shares = expit(raw)
    return np.asarray(np.r_[shares, 1] * np.cumprod(np.r_[1, 1 - shares]))


def _weigh(jury: Jury, prior: np.ndarray, model: InverseModel, measurements: Sequence[Examples]) -> tuple[float, ...]:
    """Errors count in units of the uncalibrated band. Every member has seen the specimens, so a prior is needed."""
    start = logit(prior[:-1] / np.cumsum(prior[::-1])[:0:-1])
    misses = [
        (jury.each(rows.features) - rows.targets) / model.band.half_width(model.features.ratios(rows.features))
        for rows in measurements
    ]

    def loss(raw: np.ndarray) -> float:
        misfit = sum(np.nanmean(np.tensordot(convex_weights(raw), miss, 1) ** 2) for miss in misses)
        return float(misfit + 0.1 * np.sum((raw - start) ** 2))

    return tuple(convex_weights(minimize(loss, start).x if len(start) else start).tolist())


def _as_rows(trainer: InverseTrainer, specimen: Specimen) -> Examples:
    features = trainer.features.encode(specimen.repeats)
    count = len(specimen.repeats)
    targets = trainer.targets.encode(np.where(specimen.measured, specimen.targets, np.nan))
    return Examples(features, np.tile(targets, (count, 1)), features, np.zeros(count, int), np.zeros(count, bool))


def _gram(modes: np.ndarray) -> np.ndarray:
    return np.asarray(modes.T @ modes)


def _root(covariance: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray((vectors * np.sqrt(values.clip(0))).T)
