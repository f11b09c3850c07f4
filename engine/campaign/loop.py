"""Query by committee (Liu et al., 2021) as an ask/tell object. It runs nothing and stores nothing.

    work = campaign.ask()
    while work:
        stage = work.pop()
        campaign.tell(run_fit(stage) if isinstance(stage, Fit) else simulate(stage.points))
        work += campaign.ask()

Round 0 is a space-filling design. Each later round trains a model on the rows up to a horizon, while those beyond
it are still running, and proposes points where its committee disagrees. The rows up to the next horizon first test
that model, which has not seen them, and then train the next. If they suggest that the tolerance is met, or the
budget is ending, the round closes: no more is trained until the model is fully checked at its own points.

A decision reads only rows below a horizon, and waits for all of them. So it depends on the seed and the results,
and never on their timing. With `order = "arrival"` it takes whichever rows are in.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from simjury.engine.campaign.assessment import Trial, put_on_trial
from simjury.engine.campaign.checkpoint import Candidate, Checkpoint, Round, Rows
from simjury.engine.campaign.first_runs import require_a_success
from simjury.engine.campaign.imports import Existing, Imports
from simjury.engine.campaign.proposals import Proposer
from simjury.engine.campaign.schedule import USUAL_BATCH, Schedule
from simjury.engine.campaign.settings import FEWEST_CHECKS, Config
from simjury.engine.campaign.stages import Fit, Sample, Verdict
from simjury.engine.campaign.status import DELIVERED, State, Status
from simjury.engine.errors import SimjuryError
from simjury.engine.problem import Result, Solver
from simjury.engine.store.table import Table
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.surrogate.stack import Stack
from simjury.engine.variables import require_floors


class Campaign:
    def __init__(self, config: Config, solver: Solver | None = None) -> None:
        self.config, self._settings, self._solver = config, config.campaign, solver or Solver()
        self.table = Table(config.inputs, config.outputs, self._solver.version)
        self.imports = Imports(config, self.table)
        self.checkpoint = Checkpoint()
        self.models: dict[str, Surrogate] = {}
        self.stack: Stack | None = None  # the cheaper fidelities, which later models build on
        self._schedule = Schedule(config.campaign)
        self._proposer = Proposer(self.table, self.imports.table, config.campaign.seed)
        self._rows_asked, self._fit_asked = 0, False

    @property
    def model(self) -> Surrogate | None:
        """The latest model that has a claim."""
        return self.models.get(DELIVERED)

    @property
    def status(self) -> Status:
        return Status(
            self._state,
            self.checkpoint.round,
            simulations=self.table.settled,
            failed=self.table.failed,
            imported=len(self.imports.table) - self.imports.table.failed,
            budget=self._settings.budget,
            claimed_error=self.model.claimed_error if self.model else None,
            tolerance=self._settings.tolerance,
            excluded=self.model.excluded.share if self.model and self.model.excluded else 0.0,
        )

    def adopt(self, existing: Existing) -> None:
        self.checkpoint = self.imports.adopt(existing, self.checkpoint)

    def requeue_timeouts(self) -> None:
        """Before the first `ask`: run again what timed out under a shorter limit than the config's."""
        now = self.checkpoint
        if rows := self.table.reopen_timeouts(self.config.problem.run.timeout):
            self.models = {name: model for name, model in self.models.items() if name == DELIVERED}
            self._note(latest=None, earlier=None, reserve=())
            self._note(
                horizon=len(self.table), due=None, closing=False, trained=now.trained.without(rows), outdated=True
            )

    def ask(self, workers: int = 1) -> list[Sample | Fit]:
        """The work that has become possible since the last call. Its stages may run side by side.

        The campaign has ended when nothing is out and nothing comes. `workers` matters only in order of arrival.
        """
        lost = self._lost()
        if lost:
            stages: list[Sample | Fit] = [] if self._fit_asked else [self._refit(lost[1], workers)]
            self._fit_asked = True
            return stages
        self._advance()
        if self._schedule.by_arrival and not self.checkpoint.closing and self._state == State.RUNNING:
            self._feed(workers)
        stages = []
        if rows := [row for row in range(self._rows_asked, len(self.table)) if row in self.table.pending]:
            stages.append(Sample({row: self.table.point(row) for row in rows}))
        if self.checkpoint.due and not self._fit_asked:
            stages.append(self._fit(self.checkpoint.due, workers))
        self._rows_asked, self._fit_asked = len(self.table), bool(self.checkpoint.due)
        return stages

    def tell(self, outcome: Verdict | Mapping[int, Result]) -> None:
        if not isinstance(outcome, Verdict):
            for row, result in outcome.items():
                self.table.settle(row, result)
            return
        lost = self._lost()
        if lost:
            self._replace_lost(*lost, outcome)
            return
        if not (seen := self.checkpoint.due):
            raise ValueError("no fit was asked for")
        latest = Candidate(self.checkpoint.round + 1, seen, tuple(outcome.disagreement.tolist()))
        self.models[latest.name], self._fit_asked = replace(outcome.model, fixed=self._solver.fixed), False
        self._note(round=latest.round, due=None, latest=latest)
        self._follow(outcome, seen)

    @property
    def _left(self) -> int:
        return self._settings.budget - len(self.table)

    @property
    def _state(self) -> State:
        now, tolerance, model = self.checkpoint, self._settings.tolerance, self.model
        if self.table.pending or now.latest or now.due or now.spot_checks or self._lost():
            return State.RUNNING
        affordable = self._left >= FEWEST_CHECKS
        # A claim made under other floors says nothing about this config's tolerance.
        if tolerance and model and model.outputs == self.config.learnt and not (now.outdated and affordable):
            last = now.history[-1]
            if last.fully_checked and last.claimed_error <= tolerance:
                return State.CONVERGED
        if affordable:
            return State.RUNNING
        return State.BUDGET_SPENT if tolerance or not model else State.COMPLETE

    def _note(self, **changes: object) -> None:
        self.checkpoint = replace(self.checkpoint, **changes)  # type: ignore[arg-type]

    def _lost(self) -> tuple[str, Candidate] | None:
        """The name and the origin of a model that the checkpoint relies on, but whose file could not be read."""
        now = self.checkpoint
        if now.history and DELIVERED not in self.models:
            return DELIVERED, Candidate(now.history[-1].number, now.trained, ())
        for candidate in (now.earlier, now.latest):
            if candidate and candidate.name not in self.models:
                return candidate.name, candidate
        return None

    def _refit(self, candidate: Candidate, workers: int) -> Fit:
        """The fit that gave `candidate`: the same rows and seed, and so on the same hardware the same model."""
        return replace(self._fit(candidate.seen, workers), seed=(self._settings.seed, candidate.round))

    def _replace_lost(self, name: str, candidate: Candidate, verdict: Verdict) -> None:
        """A delivered model is checked again, at the stored rows that it has not seen. That costs no simulation."""
        self._fit_asked = False
        model = replace(verdict.model, fixed=self._solver.fixed)
        if name != DELIVERED:
            self.models[name] = model
            return
        before = self.checkpoint
        last = before.history[-1]
        candidate = replace(candidate, disagreement=tuple(verdict.disagreement.tolist()))
        self.models[candidate.name] = model
        trial = self._try(candidate, Rows(len(self.table), tuple(sorted(self.table.pending))))
        claim = trial.model.claim
        if claim and trial.checks == before.checked and math.isclose(claim.observed_error, last.observed_error):
            # It is the very same model, so its claim stands. The search for disagreement need not repeat exactly.
            trial = replace(trial, model=replace(trial.model, claim=replace(claim, error=last.claimed_error)))
        self._note(history=before.history[:-1] if claim else ())  # with no claim, there is no delivered model
        self._deliver(candidate, trial, last.fully_checked)
        self._note(outdated=before.outdated)

    def _begin(self) -> None:
        """Propose round 0."""
        step = self._schedule.first(len(self.table), len(self.table.inputs), len(self.imports.table))
        self._proposer.design(step.propose)
        self._note(horizon=step.horizon)

    def _follow(self, verdict: Verdict, seen: Rows) -> None:
        """Propose the latest model's points."""
        step = self._schedule.after(len(self.table), seen.count)
        self._note(horizon=step.horizon, closing=step.last, reserve=self._proposer.plan(verdict))
        self._propose(step.propose)

    def _advance(self) -> None:
        """Take every decision that the results allow."""
        table = self.table
        if not self.checkpoint.horizon:
            self._begin()
        require_a_success(table)
        if self.checkpoint.spot_checks:
            if any(row in table.pending for row, _ in self.checkpoint.spot_checks):
                return
            self.checkpoint, fault = self.imports.verify(self.checkpoint)
            if fault:
                raise SimjuryError(fault)
        while not self.checkpoint.due and self._state == State.RUNNING and (rows := self._arrived()):
            if not (good := table.ok & rows.mask(len(table))).any():  # the only successes lie further on
                self._note(horizon=len(table))
                continue
            require_floors(self.config.learnt, table.matrix(self.config.learnt)[good])
            if latest := self.checkpoint.latest:
                self._judge(latest, rows)
            elif self._left >= FEWEST_CHECKS:
                self._note(due=rows)
            else:
                break

    def _arrived(self) -> Rows | None:
        """The rows for the next decision, if they are in."""
        table, now = self.table, self.checkpoint
        horizon = len(table) if now.closing else min(now.horizon, len(table))
        if self._schedule.by_arrival:
            return Rows(len(table), tuple(sorted(table.pending))) if table.settled >= horizon else None
        return Rows(horizon) if table.settled >= horizon <= min(table.pending, default=horizon) else None

    def _judge(self, latest: Candidate, rows: Rows) -> None:
        """With `rows` in: close the round on the latest model, check it further, or go on to the next."""
        if earlier := self.checkpoint.earlier:
            trial = self._try(earlier, rows)
            if trial.own >= USUAL_BATCH // 2 or not trial.awaited:
                self._deliver(earlier, trial, fully_checked=False)
                self._note(earlier=None)
        trial, wanted, closing = self._try(latest, rows), self._schedule.checks, self.checkpoint.closing
        if trial.hope(wanted) <= (self._settings.tolerance or 0):
            self._note(closing=True, reserve=self._proposer.outside(self.checkpoint.reserve, trial.model))
            if self._propose(min(wanted - trial.own - trial.awaited, self._left)) or not closing:
                return
        if closing or not trial.awaited:
            enough = trial.own >= wanted or (self._left <= 0 and trial.own >= FEWEST_CHECKS)
            self._deliver(latest, trial, fully_checked=closing and enough)
            if earlier := self.checkpoint.earlier:
                del self.models[earlier.name]
            self._note(earlier=None)
        elif self.checkpoint.earlier:
            del self.models[latest.name]
        else:
            self._note(earlier=latest)
        reserve = self.checkpoint.reserve if self._schedule.by_arrival else ()
        self._note(latest=None, closing=False, horizon=rows.count, reserve=reserve)

    def _try(self, candidate: Candidate, rows: Rows) -> Trial:
        return put_on_trial(self.models[candidate.name], candidate, self.table, rows)

    def _deliver(self, candidate: Candidate, trial: Trial, fully_checked: bool) -> None:
        del self.models[candidate.name]
        if claim := trial.model.claim:
            simulated = int(np.sum(self.table.ok & candidate.seen.mask(len(self.table))))
            record = Round(
                candidate.round,
                trained_on=simulated + len(self.imports.usable(self.checkpoint)[0]),
                members=len(trial.model.ensemble),
                checks=claim.checks,
                observed_error=claim.observed_error,
                claimed_error=claim.error,
                fully_checked=fully_checked,
            )
            history = (*self.checkpoint.history, record)
            self._note(history=history, trained=candidate.seen, checked=trial.checks, outdated=False)
            self.models[DELIVERED] = trial.model

    def _fit(self, rows: Rows, workers: int) -> Fit:
        table, config, checks = self.table, self.config, self._schedule.checks
        x, y, known = table.matrix(config.inputs), table.matrix(config.learnt), rows.mask(len(table))
        good, failed, (more_x, more_y) = known & table.ok, known & ~table.ok, self.imports.usable(self.checkpoint)
        step = self._schedule.after(len(table), rows.count)
        points = step.propose + self._schedule.lookahead(workers) + checks * (2 if failed.any() else 1)
        return Fit(
            config.inputs,
            config.learnt,
            np.vstack([x[good], more_x]),
            np.vstack([y[good], more_y]),
            x[failed],
            x[~known],
            config.committee,
            seed=(self._settings.seed, self.checkpoint.round + 1),
            queries=self._proposer.queries_among(points),
            stack=self.stack,
        )

    def _propose(self, count: int) -> int:
        """Propose from the reserve, and say how many it had."""
        reserve = self.checkpoint.reserve
        taken = reserve[: max(0, count)]
        self._note(reserve=reserve[len(taken) :])
        self._proposer.propose(taken, self.checkpoint.round)
        return len(taken)

    def _feed(self, workers: int) -> None:
        """Keep a few points queued beyond the workers' own, since a proposal must be stored before it can run."""
        table, now, few = self.table, self.checkpoint, workers // 4 + 1
        if len(table.pending) > workers + few:
            return
        count = min(workers + 2 * few - len(table.pending), self._schedule.ceiling - len(table))
        if now.round:
            self._propose(min(count, len(now.reserve) - self._schedule.checks * bool(now.latest)))
        elif (count := min(count, now.horizon + self._schedule.lookahead(workers) - len(table))) > 0:
            self._proposer.design(count)
