"""Query by committee (Liu et al., 2021) as an ask-and-tell study.

Round 0 is a design. Each later round trains a model on the rows up to a horizon, and proposes points where the
acquisition says. The rows up to the next horizon first test that model, which has not seen them, and then train the
next. The stop rule says what the model may claim, and the campaign ends when that is within the tolerance.
The delivered model is not trained again on its checks, since the claim would then be that of another model.

A decision reads only rows below a horizon, and waits for all of them. So it depends on the seed and the results,
and never on their timing. With `order = "arrival"` it takes whichever rows are in.
"""

from dataclasses import replace

import numpy as np

from simjury.engine.active.acquisition import QueryRequest
from simjury.engine.active.recovery import find_lost_model, replace_lost_model
from simjury.engine.active.rule import find_rule
from simjury.engine.active.state import CampaignState
from simjury.engine.active.trials import scores_before
from simjury.engine.config.settings import FEWEST_CHECKS, Config
from simjury.engine.execute.executor import Outcome, Stage
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.models.fit import Fit, FitResult
from simjury.engine.models.settings import networks_only
from simjury.engine.models.stack import Stack
from simjury.engine.space.variables import require_floors
from simjury.engine.study.checkpoint import Candidate, RowSet
from simjury.engine.study.names import SURROGATE
from simjury.engine.study.status import State, Status

_NOISE_LIMITED = (
    "the solver's results scatter too much for this tolerance, so more simulations would not meet it; "
    "refine the solver, raise campaign.tolerance, or remove it to spend the whole budget"
)


class Campaign(CampaignState):
    """The loop for one problem. Its design, acquisition, schedule and stop rule are those of `campaign.rule`."""

    def __init__(self, config: Config, problem: FrozenProblem, name: str = "") -> None:
        super().__init__(config, problem, name)
        self.rule = find_rule(config.campaign)
        self.stack: Stack | None = None  # the lower fidelities, which its models build on
        self._fit_is_out = False

    @property
    def status(self) -> Status:
        model = self.model
        claim = model.claim if model else None
        state = self._state
        return Status(
            state,
            self.checkpoint.round,
            simulations=self.table.settled,
            failed=self.table.failed,
            imported=len(self.imports.table) - self.imports.table.failed,
            budget=self.settings.budget,
            claimed_error=model.claimed_error if model else None,
            tolerance=self.settings.tolerance,
            excluded=model.excluded.share if model and model.excluded else 0.0,
            message=_NOISE_LIMITED if state == State.NOISE_LIMITED else "",
            unseen=claim.unseen if claim else None,
            noise=claim.noise if claim else None,
        )

    def ask(self, workers: int = 1) -> list[Stage]:
        lost = find_lost_model(self)
        if lost:
            # The same rows and seed give, on the same hardware, the same model.
            return self._ask_for_fit(lost.candidate.seen, lost.candidate.round, workers)
        self._decide()
        if self._state == State.RUNNING:
            self.rule.schedule.keep_busy(self, workers)
        stages = self.new_samples()
        if self.checkpoint.due:
            stages += self._ask_for_fit(self.checkpoint.due, self.checkpoint.round + 1, workers)
        return stages

    def tell(self, outcome: Outcome) -> None:
        if not (isinstance(outcome, FitResult) and self._fit_is_out):
            super().tell(outcome)
            return
        self._fit_is_out = False
        outcome = replace(outcome, model=replace(outcome.model, fixed=self.physics.solver.fixed))
        lost = find_lost_model(self)
        if lost:
            replace_lost_model(self, lost, outcome, self.rule.stop)
        else:
            self._start_round(outcome)

    def forget_failures(self, rows: list[int]) -> None:
        """The candidates took these rows for failures, so they go. The delivered model stays until a better comes."""
        self.models = {name: model for name, model in self.models.items() if name == SURROGATE}
        checkpoint = self.checkpoint
        checkpoint.latest = None
        checkpoint.earlier = None
        checkpoint.reserve = ()
        checkpoint.due = None
        checkpoint.closing = False
        checkpoint.horizon = len(self.table)
        checkpoint.trained = checkpoint.trained.without(rows)
        checkpoint.outdated = True

    @property
    def _state(self) -> State:
        checkpoint = self.checkpoint
        work_is_out = self.table.pending or checkpoint.latest or checkpoint.due or checkpoint.spot_checks
        if work_is_out or find_lost_model(self):
            return State.RUNNING
        can_check_another_model = self.budget_left >= FEWEST_CHECKS
        if self._meets_tolerance and not (checkpoint.outdated and can_check_another_model):
            return State.CONVERGED
        if self._has_given_up:
            return State.NOISE_LIMITED
        if can_check_another_model:
            return State.RUNNING
        if self.settings.tolerance or not self.model:
            return State.BUDGET_SPENT
        return State.COMPLETE

    @property
    def _meets_tolerance(self) -> bool:
        tolerance = self.settings.tolerance
        if not (tolerance and self.model):
            return False
        if self.model.outputs != self.config.learnt:  # a claim under other floors says nothing about this tolerance
            return False
        if self.settings.unseen and ((self.model.claim and self.model.claim.unseen) or 1) > self.settings.unseen:
            return False
        last = self.checkpoint.history[-1]
        return last.fully_checked and last.claimed_error <= tolerance

    @property
    def _has_given_up(self) -> bool:
        """Whether the delivered model found this very tolerance, under these floors, to lie below the noise."""
        if not (self.model and self.settings.tolerance) or self.model.outputs != self.config.learnt:
            return False
        return self.checkpoint.history[-1].given_up == self.settings.tolerance

    def _decide(self) -> None:
        """Take every decision that the results allow."""
        table = self.table
        checkpoint = self.checkpoint
        if not checkpoint.horizon:
            self.rule.design.propose(self)
        self.require_a_success()
        if checkpoint.spot_checks:
            if any(row in table.pending for row, _ in checkpoint.spot_checks):
                return
            self.imports.verify(checkpoint)
        while not checkpoint.due and self._state == State.RUNNING:
            rows = self._rows_for_next_decision()
            if rows is None:
                return
            good = self.learnable & rows.mask(len(table))
            if not good.any():  # the only successes lie further on
                checkpoint.horizon = len(table)
                continue
            require_floors(self.config.learnt, table.matrix(self.config.learnt)[good])
            if checkpoint.latest:
                self.rule.stop.judge(self, checkpoint.latest, rows)
            elif self.budget_left >= FEWEST_CHECKS:
                checkpoint.due = rows
            else:
                return

    def _rows_for_next_decision(self) -> RowSet | None:
        """The rows up to the horizon, or None while they are not in."""
        table = self.table
        horizon = len(table) if self.checkpoint.closing else min(self.checkpoint.horizon, len(table))
        if table.settled < horizon:
            return None
        if self.settings.order == "arrival":
            return RowSet(len(table), tuple(sorted(table.pending)))
        first_pending = min(table.pending, default=horizon)
        return RowSet(horizon) if first_pending >= horizon else None

    def _ask_for_fit(self, rows: RowSet, round: int, workers: int) -> list[Stage]:
        """The fit of a round's model on `rows`, unless it has been asked for already."""
        if self._fit_is_out:
            return []
        self._fit_is_out = True
        config = self.config
        x = self.table.matrix(config.inputs)
        y = self.table.matrix(config.learnt)
        known = rows.mask(len(self.table))
        good = known & self.learnable
        imported_x, imported_y = self.imports.usable(self.checkpoint)
        count = self.rule.schedule.count_queries(self, rows, workers)
        stage = Fit(
            config.inputs,
            config.learnt,
            np.vstack([x[good], imported_x]),
            np.vstack([y[good], imported_y]),
            config.committee if self.rule.mixes_kinds else networks_only(config.committee),
            seed=(self.settings.seed, round),
            stack=self.stack,
            selector=QueryRequest(self.rule.acquisition, count, failed=x[known & ~self.table.ok], pending=x[~known]),
            scores=scores_before(self.checkpoint.trials, round),
        )
        return [stage]

    def _start_round(self, result: FitResult) -> None:
        """Make a newly trained model the latest candidate, and propose its points."""
        checkpoint = self.checkpoint
        seen = checkpoint.due
        assert seen, "a fit is asked for only when one is due"
        checkpoint.due = None
        checkpoint.round += 1
        checkpoint.latest = Candidate(checkpoint.round, seen, tuple(result.disagreement.tolist()))
        self.models[checkpoint.latest.name] = result.model
        self.rule.schedule.propose(self, result, seen)
