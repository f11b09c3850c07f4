"""Physics boosting (Chen, arXiv 2311.10278): calibrate an inverse model on a few specimens whose targets are known.

The variants are ranked by their gap to the measurements, and a member (Y3) is trained on each of the best three, with
the measurements merged in. The members are mixed as Y4 = a1 Y3 + (1 - a1) (a2 Y3' + (1 - a2) Y3''), with sigmoid
weights that start from the gaps. The new band is trained on all variants, as likely as their gaps make them, and is
widened by the least gap if that is over 1.

Departure: the laboratory's bias, as `gaps.py` estimates it, is added to each member's simulations, because a few merged
rows alone move a network only near themselves.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from simjury.engine.errors import SimjuryError
from simjury.engine.inverse.examples import Examples
from simjury.engine.inverse.gaps import Gap, rank_variants
from simjury.engine.inverse.networks import Fitter
from simjury.engine.inverse.specimen import Specimen
from simjury.engine.inverse.trainer import EXAMPLES, HELD_OUT_COPIES, InverseTrainer
from simjury.engine.models.inverse.model import InverseModel, Jury
from simjury.engine.models.surrogate import Surrogate

MEMBERS = 3
_WIDEST_GAP = 4.0  # specimens that are further from every variant are refused
_TEMPERING = 0.5  # of each log-likelihood, since no variant is the truth and the errors are only roughly known
_LEAST_PRIOR_WEIGHT = 0.1  # is added to each member's probability
_PRIOR_STRENGTH = 0.1  # against the specimens' squared errors
_UNRANKED_SHARE = 0.2  # of the band's examples, which is spread evenly over the variants
_SPECIMEN_SHARE = 0.01  # of a member's examples, for the noisy copies of each specimen


def require_consistent(model: InverseModel, specimens: Sequence[Specimen]) -> None:
    """Refuse specimens that no variant and no bias can explain, alone or together: their files are likely mixed up."""
    trainer = InverseTrainer.of(model)
    if not trainer.errors.any():  # nothing to judge by
        return
    _require_rows_at_each_variant(trainer)
    each_alone = [[specimen] for specimen in specimens]
    for group in [*each_alone, specimens]:
        size = rank_variants(trainer, group)[0].size
        if size > _WIDEST_GAP:
            names = " and ".join(specimen.name for specimen in group)
            raise SimjuryError(
                f"the measurements of {names} are {size:.1f} times as far from the simulations as a laboratory's "
                "errors explain; see that the files belong together, and their units"
            )


def boost(model: InverseModel, specimens: Sequence[Specimen], fit: Fitter) -> InverseModel:
    """Calibrate an uncalibrated `model` for the laboratory that measured `specimens`. `fit` trains each network."""
    trainer = InverseTrainer.of(model)
    spec = model.spec
    gaps = rank_variants(trainer, specimens)
    log_likelihoods = np.array([-0.5 * len(specimens) * len(spec.features) * gap.size**2 for gap in gaps])
    probabilities = softmax(_TEMPERING * log_likelihoods)

    measurements = [_as_examples(trainer, specimen) for specimen in specimens]
    members = []
    training_rows = []
    for rank, gap in enumerate(gaps[:MEMBERS], 1):
        rows = trainer.simulated(gap.variant).shifted(gap.bias)
        members.append(_train_member(trainer, fit, f"y3-{rank}", rows, measurements, _errors_left(trainer, gap)))
        training_rows.append(rows)
    jury = Jury(spec, tuple(members))
    jury = replace(jury, weights=_fit_weights(jury, probabilities[:MEMBERS], model, measurements))

    held_out = trainer.high_fidelity.for_testing()
    noisy_held_out = _mix_variants(trainer, "held out", held_out, HELD_OUT_COPIES, gaps, probabilities)
    examples = _mix_variants(trainer, "band", trainer.simulated(), EXAMPLES, gaps, probabilities)
    band = trainer.train_band(fit, jury, examples, noisy_held_out)
    band = replace(band, factor=band.factor * max(1, gaps[0].size))  # a wider gap shows larger errors than the config's
    support = trainer.support(Examples.join(*training_rows), noisy_held_out)

    record = {
        "problem": model.record["problem"],
        "units": model.record["units"],
        "gaps": [{"variant": spec.inverse.variants[gap.variant], "gap": gap.size} for gap in gaps],
        "specimens": {specimen.name: np.median(specimen.repeats, axis=0).tolist() for specimen in specimens},
    }
    return InverseModel(jury, band, support, record)


def convex_weights(logits: np.ndarray) -> np.ndarray:
    """The members' weights in Y4, where each a is the sigmoid of a logit. There is one more weight than logits."""
    shares = expit(logits)
    left_by_earlier = np.cumprod(np.r_[1, 1 - shares])
    return np.asarray(np.r_[shares, 1] * left_by_earlier)


def _require_rows_at_each_variant(trainer: InverseTrainer) -> None:
    """Without a discrepancy model, all that is known of a variant comes from its own high-fidelity rows."""
    if trainer.has_discrepancy:
        return
    simulated = trainer.high_fidelity.for_training().variant
    for index, values in enumerate(trainer.spec.inverse.variants):
        if index not in simulated:
            raise SimjuryError(
                f"this model has no simulation to train on at the variant {values}; "
                "train it again without that variant, or with inverse.lift = true"
            )


def _logits_of(weights: np.ndarray) -> np.ndarray:
    """The inverse of `convex_weights`."""
    left_by_earlier = np.cumsum(weights[::-1])[::-1]
    return np.asarray(logit(weights[:-1] / left_by_earlier[:-1]))


def _as_examples(trainer: InverseTrainer, specimen: Specimen) -> Examples:
    """A row for each of the specimen's repeats. A target that was only guessed is NaN, and so is not fitted."""
    count = len(specimen.repeats)
    features = trainer.features.encode(specimen.repeats)
    targets = trainer.targets.encode(np.where(specimen.measured, specimen.targets, np.nan))
    return Examples(features, np.tile(targets, (count, 1)), features, np.zeros(count, int), np.zeros(count, bool))


def _errors_left(trainer: InverseTrainer, gap: Gap) -> np.ndarray:
    """The errors of a measurement, as (modes, features), once the likeliest bias has been taken out."""
    return np.vstack([trainer.features.modes(trainer.spec.noise, trainer.spec.scatter), gap.bias_errors])


def _train_member(
    trainer: InverseTrainer,
    fit: Fitter,
    name: str,
    rows: Examples,
    measurements: Sequence[Examples],
    errors: np.ndarray,
) -> Surrogate:
    """Train a Y3 on noisy copies of one variant's rows, and of the specimens' measurements."""
    simulated = trainer.noisy(name, rows, errors)
    copies = int(_SPECIMEN_SHARE * len(simulated))
    measured = [trainer.noisy(name, repeats, errors, copies) for repeats in measurements]
    return trainer.invert(fit, name, Examples.join(simulated, *measured))


def _fit_weights(
    jury: Jury, probabilities: np.ndarray, uncalibrated: InverseModel, measurements: Sequence[Examples]
) -> tuple[float, ...]:
    """The members' weights that best predict the specimens, with errors in units of the uncalibrated band.

    Every member has seen the specimens, so the weights are also drawn towards the `probabilities` of their variants.
    """
    prior = probabilities + _LEAST_PRIOR_WEIGHT
    prior_logits = _logits_of(prior / prior.sum())
    member_errors = []  # for each specimen, (members, repeats, targets)
    for rows in measurements:
        half_width = uncalibrated.band.half_width(uncalibrated.features.ratios(rows.features))
        member_errors.append((jury.each(rows.features) - rows.targets) / half_width)

    def loss(logits: np.ndarray) -> float:
        weights = convex_weights(logits)
        misfit = sum(np.nanmean(np.tensordot(weights, errors, 1) ** 2) for errors in member_errors)
        return float(misfit + _PRIOR_STRENGTH * np.sum((logits - prior_logits) ** 2))

    best_logits = minimize(loss, prior_logits).x if len(jury.members) > 1 else prior_logits
    return tuple(convex_weights(best_logits).tolist())


def _mix_variants(
    trainer: InverseTrainer, name: str, rows: Examples, count: int, gaps: Sequence[Gap], probabilities: np.ndarray
) -> Examples:
    """About `count` noisy copies of `rows` at all variants, since a few specimens may not tell those apart."""
    shares = (1 - _UNRANKED_SHARE) * probabilities + _UNRANKED_SHARE / len(gaps)
    parts = []
    for gap, share in zip(gaps, shares, strict=True):
        copies = int(count * share)
        moved = trainer.moved(rows, gap.variant).shifted(gap.bias)
        if copies and len(moved):  # without a discrepancy model, a variant may have no held-out row
            parts.append(trainer.noisy(f"{name} {gap.variant}", moved, _errors_left(trainer, gap), copies))
    return Examples.join(*parts)
