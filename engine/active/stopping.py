"""The default stop rule: a model is delivered with a claim that enough of its own points have checked."""

from dataclasses import dataclass

from simjury.engine.active.assessment import Assessment, assess
from simjury.engine.active.state import CampaignState
from simjury.engine.config.settings import FEWEST_CHECKS
from simjury.engine.study.checkpoint import Candidate, RowSet


@dataclass(frozen=True)
class CheckedClaim:
    """A model that looks good enough closes its round: nothing more is trained until it has had all its checks.

    The same happens when the budget is ending. Any other model gets a provisional claim when its own points are in,
    while the next one is trained.
    """

    checks: int  # of a model's own points, behind a final claim

    def assess(self, state: CampaignState, candidate: Candidate, rows: RowSet) -> Assessment:
        return assess(state.models[candidate.name], candidate, state.table, rows)

    def judge(self, state: CampaignState, latest: Candidate, rows: RowSet) -> None:
        checkpoint = state.checkpoint
        self._deliver_earlier(state, rows)
        assessment = self.assess(state, latest, rows)
        was_closing = checkpoint.closing
        if assessment.projected_claim(self.checks) <= (state.settings.tolerance or 0):
            proposed = self._close_round(state, assessment)
            if proposed or not was_closing:
                return
        if was_closing or not assessment.awaited:
            self._deliver_latest(state, latest, assessment, was_closing)
        elif checkpoint.earlier:  # only one model at a time waits for its points
            state.discard(latest)
        else:
            checkpoint.earlier = latest
        checkpoint.latest = None
        checkpoint.closing = False
        checkpoint.horizon = rows.count
        if state.settings.order != "arrival":  # in order of arrival, the reserve feeds the workers during the next fit
            checkpoint.reserve = ()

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

    def _deliver_latest(self, state: CampaignState, latest: Candidate, assessment: Assessment, closing: bool) -> None:
        needed = FEWEST_CHECKS if state.budget_left <= 0 else self.checks
        state.deliver(latest, assessment, fully_checked=closing and assessment.own >= needed)
        if state.checkpoint.earlier:
            state.discard(state.checkpoint.earlier)
            state.checkpoint.earlier = None
