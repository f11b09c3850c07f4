"""The loop as Liu et al. (2021) ran it: "Committee-Based Active Learning Approach".

It starts from a grid. Each round simulates the local maxima of disagreement in a fixed pool, waits for all of them, and
takes the worst member's error there, E_c, for the worst error in the box. Departures: the paper does not give the
disagreement below which a maximum is passed over, and here it is half the tolerance. A round has at least eight checks.
"""

from dataclasses import replace

import numpy as np

from simjury.engine.campaign.assessment import Trial
from simjury.engine.campaign.checkpoint import Candidate, Rows
from simjury.engine.campaign.loop import Campaign
from simjury.engine.campaign.settings import FEWEST_CHECKS
from simjury.engine.campaign.stages import Fit, Pool, Verdict
from simjury.engine.store.table import Origin
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.surrogate.stack import network_inputs
from simjury.engine.variables import floors, relative_error

_MEMBERS_AT_ONCE = 256


class PaperCampaign(Campaign):
    def _begin(self) -> None:
        self._proposer.grid(self._settings.grid or ())
        if len(self.table) < 2:  # the grid has been imported
            self._proposer.design(2)
        self._note(horizon=len(self.table))

    def _fit(self, rows: Rows, workers: int) -> Fit:
        settings = self._settings
        pool = Pool(settings.pool or (), threshold=(settings.tolerance or 0) / 2)
        most = min(max(settings.batch or self._left, FEWEST_CHECKS), self._left)
        return replace(super()._fit(rows, workers), queries=most, pool=pool)

    def _follow(self, verdict: Verdict, seen: Rows) -> None:
        self._proposer.propose([(Origin.QUERY, point) for point in verdict.queries.tolist()], self.checkpoint.round)
        self._note(horizon=len(self.table), closing=True)

    def _judge(self, latest: Candidate, rows: Rows) -> None:
        trial = self._try(latest, rows)
        self._deliver(latest, trial, fully_checked=trial.own >= FEWEST_CHECKS)
        self._note(latest=None, closing=False)

    def _try(self, candidate: Candidate, rows: Rows) -> Trial:
        trial = super()._try(candidate, rows)
        model = trial.model
        if not model.claim:
            return trial
        checks = list(trial.checks)
        worst = worst_member(model, self.table.matrix(model.inputs)[checks], self.table.matrix(model.outputs)[checks])
        claim = replace(model.claim, error=max(worst, trial.least), margin=1.0, rule="paper")
        return replace(trial, model=replace(model, claim=claim))


def worst_member(model: Surrogate, x: np.ndarray, y: np.ndarray) -> float:
    """The greatest of Eq. 3a over these results."""
    unit, floor = network_inputs(x, model.inputs, model.stack), floors(model.outputs)[:, None]
    tiles = (slice(first, first + _MEMBERS_AT_ONCE) for first in range(0, len(model.ensemble), _MEMBERS_AT_ONCE))
    return max(float(relative_error(model.ensemble.members(unit, tile), y.T, floor).max()) for tile in tiles)
