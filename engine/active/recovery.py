"""Get back a campaign's model whose file is damaged or missing. It costs a fit, and no simulation."""

import math
from dataclasses import dataclass, replace

from simjury.engine.active.rule import StopRule
from simjury.engine.active.state import CampaignState
from simjury.engine.models.fit import FitResult
from simjury.engine.study.checkpoint import Candidate, RowSet
from simjury.engine.study.names import SURROGATE


@dataclass(frozen=True)
class LostModel:
    candidate: Candidate  # its round, and the rows that it was trained on
    was_delivered: bool


def find_lost_model(state: CampaignState) -> LostModel | None:
    """A model that the checkpoint relies on, but that the store could not give."""
    checkpoint = state.checkpoint
    if checkpoint.history and SURROGATE not in state.models:
        return LostModel(Candidate(checkpoint.history[-1].number, checkpoint.trained, ()), was_delivered=True)
    for candidate in (checkpoint.earlier, checkpoint.latest):
        if candidate and candidate.name not in state.models:
            return LostModel(candidate, was_delivered=False)
    return None


def replace_lost_model(state: CampaignState, lost: LostModel, result: FitResult, stop: StopRule) -> None:
    """Put a model that was trained again in its place. A delivered one is checked at the rows that it has not seen."""
    state.models[lost.candidate.name] = result.model
    if not lost.was_delivered:
        return
    checkpoint = state.checkpoint
    last = checkpoint.history[-1]
    candidate = replace(lost.candidate, disagreement=tuple(result.disagreement.tolist()))
    settled = RowSet(len(state.table), tuple(sorted(state.table.pending)))
    assessment = stop.assess(state, candidate, settled)
    claim = assessment.model.claim
    if claim and assessment.checks == checkpoint.checked and math.isclose(claim.observed_error, last.observed_error):
        # It is the very same model, so its claim stands. The search for disagreement need not repeat exactly.
        assessment = assessment.with_claim(replace(claim, error=last.claimed_error))
    was_outdated = checkpoint.outdated
    checkpoint.history = checkpoint.history[:-1] if claim else ()  # with no claim, there is no delivered model
    state.deliver(candidate, assessment, last.fully_checked, last.given_up)
    checkpoint.outdated = was_outdated
