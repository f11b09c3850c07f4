"""What each model's first unseen rows showed. It weighs the next jury's kinds of member, and sizes the next batch."""

import math
from collections.abc import Sequence

import numpy as np

from simjury.engine.active.assessment import Assessment
from simjury.engine.active.state import CampaignState
from simjury.engine.models.mixture import Mixture, score_kinds
from simjury.engine.models.stack import network_inputs
from simjury.engine.space.variables import floors
from simjury.engine.study.checkpoint import Candidate, Trial

_TRIALS_USED = 3
_TRIALS_KEPT = 8  # so that a lost model, which may be some rounds old, can be trained again as it was
_DECIMALS = 2  # of a score, which is a logarithm; they are stored with every commit
_POWERS = (2.0, 8.0)  # the error is taken to fall as the rows to a power between these


def record_trial(state: CampaignState, candidate: Candidate, assessment: Assessment, projected_claim: float) -> None:
    """Keep what the candidate's checks show so far, in place of what fewer of them showed."""
    model = assessment.model
    rows = list(assessment.checks)
    if not rows:
        return
    scores = np.empty((0, 0))
    if isinstance(model.ensemble, Mixture):
        unit = network_inputs(state.table.matrix(model.inputs)[rows], model.inputs, model.stack)
        y = state.table.matrix(model.outputs)[rows]
        scores = score_kinds(model.ensemble.kinds, unit, y, floors(model.outputs))
    trial = Trial(candidate.round, candidate.seen.count, projected_claim, scores.round(_DECIMALS).tolist())
    earlier = [each for each in state.checkpoint.trials if each.round < trial.round]
    state.checkpoint.trials = (*earlier, trial)[-_TRIALS_KEPT:]


def scores_before(trials: Sequence[Trial], round: int) -> tuple[np.ndarray, ...]:
    """The scores that the jury of this round is weighed by, the latest first."""
    earlier = [np.array(trial.scores) for trial in reversed(trials) if trial.round < round]
    return tuple(earlier[:_TRIALS_USED])


def rows_needed(trials: Sequence[Trial], tolerance: float | None) -> int | None:
    """On how many rows a model will meet the tolerance, by the trend of the last claims. None if there is no trend."""
    if not tolerance or len(trials) < _TRIALS_USED:
        return None
    rows, claims = np.log([(trial.rows, trial.claim) for trial in trials[-_TRIALS_USED:]]).T
    if not (np.isfinite(claims).all() and np.ptp(rows)):
        return None
    slope, _ = np.polyfit(rows, claims, 1)
    power = np.clip(-slope, *_POWERS)
    return math.ceil(math.exp(rows[-1] + (claims[-1] - math.log(tolerance)) / power))
