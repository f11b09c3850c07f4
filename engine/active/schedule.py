"""The default design and schedule: how many points are proposed, and how many results each model waits for.

A model waits for the rows up to a horizon. The `lag` is how many rows beyond it keep the workers busy meanwhile.
It is a setting, and does not follow the number of workers, so that a campaign repeats on any pool. Workers stay busy
if it is about workers x (slowest run + training time) / mean run.
"""

from dataclasses import dataclass

import numpy as np

from simjury.engine.active.noise import FIRST_PROBES, propose_probes
from simjury.engine.active.proposals import queries_among
from simjury.engine.active.scope import count_uniform
from simjury.engine.active.state import CampaignState
from simjury.engine.active.trials import rows_needed
from simjury.engine.config.settings import FEWEST_CHECKS, CampaignSettings
from simjury.engine.models.fit import FitResult
from simjury.engine.study.checkpoint import RowSet

_SMALLEST_USUAL_BATCH = 8
_LARGEST_USUAL_BATCH = 1000
_ROWS_PER_BATCH_POINT = 6  # a usual batch is a sixth of the rows so far
_BATCH_PER_LAG = 2  # the usual lag is half a usual batch
_SMALLEST_USUAL_DESIGN = 16
_FIRST_POINTS_PER_INPUT = 2
_FEWEST_FIRST_POINTS = 2
_BUDGET_PER_CHECK = 4  # at most a quarter of the budget is kept for checks
_ROWS_PER_FORGONE_ROW = 10  # the last model may do without a tenth of the rows
_ROWS_PER_FORGONE_ROW_IF_BUSY = 4  # or a quarter, where the user has put busy workers first
_ROWS_AHEAD_PER_WORKER = 24  # in order of arrival: how far the workers may run ahead while one model trains
_WORKERS_PER_SPARE_POINT = 4  # in order of arrival: one point is queued for so many workers


@dataclass(frozen=True)
class Batch:
    size: int  # of the rows to propose at once
    horizon: int  # how many results the next model waits for
    is_last: bool = False  # there is no next model: the rest of the budget checks this one


@dataclass(frozen=True)
class BatchSizes:
    """The arithmetic of batches. The config's `initial`, `batch` and `lag` override the usual sizes."""

    settings: CampaignSettings

    @property
    def checks(self) -> int:
        """How many of a model's own points stand behind a final claim."""
        affordable = max(FEWEST_CHECKS, self.settings.budget // _BUDGET_PER_CHECK)
        return min(self.settings.checks, affordable)

    @property
    def ceiling(self) -> int:
        """Rows beyond this are kept for checking the last model."""
        return self.settings.budget - self.checks

    @property
    def by_arrival(self) -> bool:
        return self.settings.order == "arrival"

    def lookahead(self, workers: int) -> int:
        """How many points to keep ready for workers that would otherwise idle."""
        return _ROWS_AHEAD_PER_WORKER * workers if self.by_arrival else 0

    def first(self, rows: int, inputs: int, imported: int) -> Batch:
        """The space-filling design, after `rows` spot checks. Imported results take the place of some of it."""
        usual = max(_SMALLEST_USUAL_DESIGN, _FIRST_POINTS_PER_INPUT * inputs)
        usual = max(FEWEST_CHECKS, usual - imported)
        affordable = max(_FEWEST_FIRST_POINTS, (self.ceiling - rows) // 2)
        horizon = rows + (self.settings.initial or min(usual, affordable))
        return self._reach(rows, horizon, least_horizon=horizon, usual=_usual_batch(horizon))

    def after(self, rows: int, seen: int, needed: int | None = None) -> Batch:
        """What follows a model that was trained on `seen` of the `rows` that have been proposed.

        The batch is smaller if the tolerance is expected at `needed` rows, and the usual one would go beyond.
        """
        # In order of arrival, another model would take about as many rows to train as this one did.
        rows_during_next_fit = rows - seen if self.by_arrival else 0
        final_rows = max(rows, self.ceiling)
        if rows + rows_during_next_fit >= self.ceiling and final_rows - seen <= self._forgone(final_rows):
            return Batch(max(0, self.settings.budget - rows), self.settings.budget, is_last=True)
        # Models are trained one after another, so a long lag stays full only if each brings as many points.
        given_lag = 0 if self.by_arrival else self.settings.lag or 0
        usual = _usual_batch(seen)
        if needed is not None:
            usual = min(usual, max(needed - seen, _SMALLEST_USUAL_BATCH, usual // 2))
        size = self.settings.batch or max(usual, given_lag)
        return self._reach(rows, seen + size, least_horizon=seen + 1, usual=usual)

    def _reach(self, rows: int, horizon: int, least_horizon: int, usual: int) -> Batch:
        """The batch that brings the table up to `horizon` and its lag, as far as the ceiling allows."""
        lag = self._lag(usual)
        total = max(rows, least_horizon, min(horizon + lag, self.ceiling))
        if total >= self.ceiling:  # the last model waits for most of the rows
            forgone = self._forgone(total) if self.by_arrival else min(lag, self._forgone(total))
            horizon = max(least_horizon, total - forgone)
        return Batch(total - rows, horizon)

    def _lag(self, usual_batch: int) -> int:
        if self.by_arrival:
            return 0
        return usual_batch // _BATCH_PER_LAG if self.settings.lag is None else self.settings.lag

    def _forgone(self, rows: int) -> int:
        """How many of `rows` the last model may do without."""
        if self.by_arrival or self.settings.lag:
            return rows // _ROWS_PER_FORGONE_ROW_IF_BUSY
        return rows // _ROWS_PER_FORGONE_ROW


@dataclass(frozen=True)
class SpaceFillingDesign:
    sizes: BatchSizes

    def propose(self, state: CampaignState) -> None:
        batch = self.sizes.first(len(state.table), len(state.table.inputs), len(state.imports.table))
        # A large design of the user's choosing has many points on the faces, where the errors are greatest.
        state.proposer.design(batch.size, uniform=state.settings.initial is None)
        state.checkpoint.horizon = batch.horizon
        _widen_scope(state)
        everywhere = np.ones(len(state.table), bool)
        propose_probes(state, everywhere, FIRST_PROBES, self.sizes.ceiling - len(state.table))


@dataclass(frozen=True)
class BatchSchedule:
    """A model plans more points than its batch. The rest are a reserve, for its checks and for idle workers."""

    sizes: BatchSizes

    def count_queries(self, state: CampaignState, rows: RowSet, workers: int) -> int:
        batch = self._next_batch(state, rows)
        some_failed = (rows.mask(len(state.table)) & ~state.table.ok).any()
        checks = 2 * self.sizes.checks if some_failed else self.sizes.checks  # a check that fails must be replaced
        return queries_among(batch.size + self.sizes.lookahead(workers) + checks)

    def propose(self, state: CampaignState, result: FitResult, seen: RowSet) -> None:
        batch = self._next_batch(state, seen)
        state.checkpoint.horizon = batch.horizon
        state.checkpoint.closing = batch.is_last
        state.checkpoint.reserve = state.proposer.plan(result)
        state.propose_from_reserve(batch.size)
        _widen_scope(state)

    def keep_busy(self, state: CampaignState, workers: int) -> None:
        """In order of arrival, queue a few points beyond the workers' own: a proposal is stored before it can run."""
        table = state.table
        checkpoint = state.checkpoint
        spare = workers // _WORKERS_PER_SPARE_POINT + 1
        if not self.sizes.by_arrival or checkpoint.closing or len(table.pending) > workers + spare:
            return
        count = min(workers + 2 * spare - len(table.pending), self.sizes.ceiling - len(table))
        if checkpoint.round:
            kept_for_checks = self.sizes.checks if checkpoint.latest else 0
            state.propose_from_reserve(min(count, len(checkpoint.reserve) - kept_for_checks))
            return
        count = min(count, checkpoint.horizon + self.sizes.lookahead(workers) - len(table))
        if count > 0:
            state.proposer.design(count)

    def _next_batch(self, state: CampaignState, seen: RowSet) -> Batch:
        needed = rows_needed(state.checkpoint.trials, state.settings.tolerance)
        return self.sizes.after(len(state.table), seen.count, needed)


def _widen_scope(state: CampaignState) -> None:
    """Propose the uniform points that `campaign.unseen` still lacks, and wait for them."""
    lacking = min(state.settings.uniform_points - count_uniform(state.table), state.budget_left)
    if lacking > 0:
        state.proposer.design(lacking)
        state.checkpoint.horizon = len(state.table)


def _usual_batch(rows: int) -> int:
    return min(max(_SMALLEST_USUAL_BATCH, rows // _ROWS_PER_BATCH_POINT), _LARGEST_USUAL_BATCH)
