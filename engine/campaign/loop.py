"""Query by committee (Liu et al., 2021) as an ask/tell object. It runs nothing and stores nothing.

    campaign = Campaign(config)
    while stage := campaign.ask():
        campaign.tell(run_fit(stage) if isinstance(stage, Fit) else simulate(stage.points))

Round 0 is a space-filling design. Each later round fits a model to all earlier rows, and simulates where its
committee disagrees. Those rows first check that model, which has not seen them, and then train the next. If
they suggest that the tolerance is met, or the budget is ending, more checks follow before the claim is final.

Every decision waits for whole batches, so it depends on the seed and the results, and never on their timing.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simjury.engine.campaign.assessment import assess, margin
from simjury.engine.campaign.design import fill_space
from simjury.engine.campaign.settings import FEWEST_CHECKS, Config
from simjury.engine.campaign.stages import Fit, Sample, Verdict
from simjury.engine.campaign.status import DELIVERED, State, Status
from simjury.engine.errors import SimjuryError
from simjury.engine.problem import Result, Solver
from simjury.engine.store.table import Origin, Table
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.variables import Box, require_floors

_CANDIDATE = "candidate"  # the model whose checks are under way
_DESIGN_EVERY = 4  # every fourth point fills space, to find what all members overlook alike


@dataclass(frozen=True)
class Round:
    number: int
    trained_on: int
    members: int
    checks: int
    observed_error: float
    claimed_error: float
    fully_checked: bool


@dataclass(frozen=True)
class Checkpoint:
    """With the table and the models, all of a campaign's state."""

    round: int = 0
    history: tuple[Round, ...] = ()
    disagreement: tuple[float, ...] = ()  # the candidate's greatest, for each output
    reserve: tuple[tuple[Origin, list[float]], ...] = ()  # its further checks, should it earn them

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Checkpoint":
        history = tuple(Round(**fields) for fields in stored["history"])
        reserve = tuple((Origin(origin), point) for origin, point in stored["reserve"])
        return cls(stored["round"], history, tuple(stored["disagreement"]), reserve)


class Campaign:
    def __init__(self, config: Config, solver: Solver | None = None) -> None:
        self.config, self._settings, self._solver = config, config.campaign, solver or Solver()
        self._box = Box(config.inputs.values())
        self.table = Table(config.inputs, config.outputs, self._solver.version)
        self.checkpoint = Checkpoint()
        self.models: dict[str, Surrogate] = {}

    @property
    def model(self) -> Surrogate | None:
        """The latest model that has a claim."""
        return self.models.get(DELIVERED)

    @property
    def status(self) -> Status:
        return Status(
            self._state,
            self.checkpoint.round,
            simulations=len(self.table) - len(self.table.pending),
            failed=self.table.failed,
            budget=self._settings.budget,
            claimed_error=self.model.claimed_error if self.model else None,
            tolerance=self._settings.tolerance,
        )

    def ask(self) -> Sample | Fit | None:
        """The work to do now, or None at the end. Asking again without telling gives the same work."""
        if not len(self.table):
            self._propose_design()
        if not self.table.pending:
            self._require_usable_results()
            if _CANDIDATE in self.models:
                self._judge()
        if self.table.pending:
            return Sample({row: self.table.point(row) for row in sorted(self.table.pending)})
        if self._state != State.RUNNING:
            return None
        config, (_, checks) = self.config, self._plan()
        seed = (self._settings.seed, self.checkpoint.round + 1)
        queries = checks - checks // _DESIGN_EVERY
        return Fit.on([self.table], config.inputs, config.learnt, config.committee, seed, queries)

    def tell(self, outcome: Verdict | Mapping[int, Result]) -> None:
        if not isinstance(outcome, Verdict):
            for row, result in outcome.items():
                self.table.settle(row, result)
            return
        if self.table.pending or _CANDIDATE in self.models:
            raise ValueError("no fit was asked for")
        first, checks = self._plan()
        queries, design = (
            iter(outcome.queries),
            iter(self._fill_space(checks // _DESIGN_EVERY, outcome.queries)),
        )
        planned = tuple(
            (Origin.QUERY, next(queries).tolist()) if n % _DESIGN_EVERY else (Origin.DESIGN, next(design).tolist())
            for n in range(1, checks + 1)
        )
        self.models[_CANDIDATE] = replace(outcome.model, fixed=self._solver.fixed)
        self.checkpoint = Checkpoint(
            self.checkpoint.round + 1, self.checkpoint.history, tuple(outcome.disagreement.tolist()), planned
        )
        self._propose_reserve(first)

    @property
    def _left(self) -> int:
        return self._settings.budget - len(self.table)

    @property
    def _checks(self) -> int:
        return min(self._settings.checks, max(FEWEST_CHECKS, self._settings.budget // 4))

    @property
    def _state(self) -> State:
        if self.table.pending or _CANDIDATE in self.models:
            return State.RUNNING
        tolerance, model = self._settings.tolerance, self.model
        # A claim made under other floors says nothing about this config's tolerance.
        if tolerance and model and model.outputs == self.config.learnt:
            last = self.checkpoint.history[-1]
            if last.fully_checked and last.claimed_error <= tolerance:
                return State.CONVERGED
        if self._left >= FEWEST_CHECKS:
            return State.RUNNING
        return State.BUDGET_SPENT if tolerance or not model else State.COMPLETE

    def _plan(self) -> tuple[int, int]:
        """How many of the next model's checks to run at once, and how many in all if it earns them."""
        spare = self._left - self._checks
        batch = min(self._settings.batch or min(max(16, len(self.table) // 5), 1000), spare)
        if spare < min(self._settings.batch or FEWEST_CHECKS, FEWEST_CHECKS):
            return self._left, self._left
        return batch, max(batch, self._checks)

    def _propose_design(self) -> None:
        settings = self._settings
        count = settings.initial or min(max(16, 8 * len(self.config.inputs)), max(2, (self._left - self._checks) // 2))
        self.table.propose(self._fill_space(count), 0, [Origin.DESIGN] * count)

    def _fill_space(self, count: int, *planned: np.ndarray) -> np.ndarray:
        known = self._box.to_unit(np.vstack([self.table.matrix(self.config.inputs), *planned]))
        return self._box.from_unit(fill_space(known, count, self._settings.seed))

    def _propose_reserve(self, count: int) -> None:
        reserve = self.checkpoint.reserve
        origins, points = zip(*reserve[:count], strict=True)
        self.table.propose(np.array(points), self.checkpoint.round, origins)
        self.checkpoint = replace(self.checkpoint, reserve=reserve[count:])

    def _require_usable_results(self) -> None:
        table = self.table
        if not table.ok.any():
            raise SimjuryError(f"all {len(table)} simulations failed; the first: {table.columns['failure'][0]}")
        require_floors(self.config.learnt, table.matrix(self.config.learnt)[table.ok])

    def _judge(self) -> None:
        """All proposed checks are in: deliver the candidate with its claim, or check it further."""
        table, checkpoint, model = self.table, self.checkpoint, self.models[_CANDIDATE]
        unseen = table.ok & (table.columns["round"] == checkpoint.round)
        if unseen.any() and model.outputs == self.config.learnt:
            x, y = table.matrix(model.inputs)[unseen], table.matrix(model.outputs)[unseen]
            claim = assess(model, x, y, np.array(checkpoint.disagreement))
            promising = claim.error * margin(self._checks) / margin(claim.checks) <= (self._settings.tolerance or 0)
            if promising and 0 < len(checkpoint.reserve) <= self._left:
                self._propose_reserve(len(checkpoint.reserve))
                return
            record = Round(
                checkpoint.round,
                trained_on=int(table.ok.sum() - unseen.sum()),
                members=len(model.ensemble),
                checks=claim.checks,
                observed_error=claim.observed_error,
                claimed_error=claim.error,
                fully_checked=not checkpoint.reserve and claim.checks >= FEWEST_CHECKS,
            )
            checkpoint = replace(checkpoint, history=(*checkpoint.history, record))
            self.models[DELIVERED] = replace(model, claim=claim)
        del self.models[_CANDIDATE]
        self.checkpoint = Checkpoint(checkpoint.round, checkpoint.history)
