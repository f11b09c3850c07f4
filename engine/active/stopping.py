"""The default stop rule: a model is delivered with a claim that enough of its own points have checked."""

from dataclasses import dataclass, replace

import numpy as np

from simjury.engine.active.assessment import Assessment, assess
from simjury.engine.active.noise import FIRST_PROBES, PROBES_TO_STOP, Noise, measure_noise, propose_probes
from simjury.engine.active.scope import count_uniform, unseen_share
from simjury.engine.active.state import CampaignState
from simjury.engine.active.trials import record_trial
from simjury.engine.config.settings import FEWEST_CHECKS
from simjury.engine.study.checkpoint import Candidate, RowSet

_FEWEST_PROBES_TO_STOP = 7  # some of those that are sent may fail
_TYPICAL_ERROR_AT_NOISE = 1.7  # standard deviations of the noise; a perfect model has 1


@dataclass(frozen=True)
class CheckedClaim:
    """A model that looks good enough closes its round: nothing more is trained until it has had all its checks.

    The same happens when the budget is ending. Any other model gets a provisional claim when its own points are in,
    while the next one is trained.
    """

    checks: int  # of a model's own points, behind a final claim

    def assess(self, state: CampaignState, candidate: Candidate, rows: RowSet) -> Assessment:
        """The claim, with its scope and the solver's noise."""
        assessment = assess(state.models[candidate.name], candidate, state.table, rows)
        claim = assessment.model.claim
        if not claim:
            return assessment
        unseen = unseen_share(count_uniform(state.table, rows.mask(len(state.table))))
        noise = float(_noise(state, assessment, rows).scatter.max())
        return assessment.with_claim(replace(claim, unseen=unseen, noise=noise or None))

    def judge(self, state: CampaignState, latest: Candidate, rows: RowSet) -> None:
        checkpoint = state.checkpoint
        tolerance = state.settings.tolerance
        self._deliver_earlier(state, rows)
        assessment = self.assess(state, latest, rows)
        projected_claim = assessment.projected_claim(self.checks)
        record_trial(state, latest, assessment, projected_claim)
        noise = _noise(state, assessment, rows)
        gives_up = self._is_limited_by(noise, assessment, tolerance)
        was_closing = checkpoint.closing
        if gives_up or projected_claim <= (tolerance or 0):
            proposed = self._close_round(state, assessment)
            if proposed or not was_closing:
                return
        else:
            probes = PROBES_TO_STOP if noise.rules_out(tolerance).any() else FIRST_PROBES
            propose_probes(state, state.table.ok & rows.mask(len(state.table)), probes, state.budget_left - self.checks)
        if was_closing or not assessment.awaited:
            self._deliver_latest(state, latest, assessment, was_closing, gives_up)
        elif checkpoint.earlier:  # only one model at a time waits for its points
            state.discard(latest)
        else:
            checkpoint.earlier = latest
        checkpoint.latest = None
        checkpoint.closing = False
        checkpoint.horizon = rows.count
        if state.settings.order != "arrival":  # in order of arrival, the reserve feeds the workers during the next fit
            checkpoint.reserve = ()

    def _is_limited_by(self, noise: Noise, assessment: Assessment, tolerance: float | None) -> bool:
        """Whether the noise rules the tolerance out, and each output is as good as it need be or can be."""
        ruled_out = noise.rules_out(tolerance)
        if noise.probes < _FEWEST_PROBES_TO_STOP or not ruled_out.any():
            return False
        typical = np.sqrt(np.mean(assessment.errors**2, axis=0))
        is_at_noise = ruled_out & (typical <= _TYPICAL_ERROR_AT_NOISE * noise.scatter)
        return bool(np.all(is_at_noise | (assessment.projected_claims(self.checks) <= (tolerance or 0))))

    def _deliver_earlier(self, state: CampaignState, rows: RowSet) -> None:
        """Give the model that was set aside its provisional claim, if enough of its points are in."""
        earlier = state.checkpoint.earlier
        if not earlier:
            return
        assessment = self.assess(state, earlier, rows)
        if assessment.own >= FEWEST_CHECKS or not assessment.awaited:
            state.deliver(earlier, assessment, fully_checked=False)
            state.checkpoint.earlier = None

    def _close_round(self, state: CampaignState, assessment: Assessment) -> int:
        """Propose the checks that the latest model still lacks. Returns how many were proposed."""
        checkpoint = state.checkpoint
        checkpoint.closing = True
        checkpoint.reserve = state.proposer.outside(checkpoint.reserve, assessment.model)
        lacking = self.checks - assessment.own - assessment.awaited
        return state.propose_from_reserve(min(lacking, state.budget_left))

    def _deliver_latest(
        self, state: CampaignState, latest: Candidate, assessment: Assessment, closing: bool, gives_up: bool
    ) -> None:
        needed = FEWEST_CHECKS if state.budget_left <= 0 else self.checks
        fully_checked = closing and assessment.own >= needed
        given_up = state.settings.tolerance if gives_up and fully_checked else None
        state.deliver(latest, assessment, fully_checked, given_up)
        if state.checkpoint.earlier:
            state.discard(state.checkpoint.earlier)
            state.checkpoint.earlier = None


def _noise(state: CampaignState, assessment: Assessment, rows: RowSet) -> Noise:
    model = assessment.model
    if not assessment.checks:
        return Noise(0, np.zeros(len(model.outputs)))
    known = rows.mask(len(state.table))
    return measure_noise(model, state.table, known, np.median(assessment.errors, axis=0), state.settings.tolerance)
