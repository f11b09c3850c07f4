"""The loop as Liu et al. (2021) ran it: "Committee-Based Active Learning Approach".

It starts from a grid. Each round simulates the local maxima of disagreement in a fixed pool, waits for all of them, and
takes the worst member's error there, E_c, for the worst error in the box. Departures: the paper does not give the
disagreement below which a maximum is passed over, and here it is half the tolerance. A round has at least eight checks.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter

from simjury.engine.active.acquisition import Queries, QuerySearch
from simjury.engine.active.assessment import Assessment, assess
from simjury.engine.active.maxima import finite_scores
from simjury.engine.active.rule import Rule
from simjury.engine.active.state import CampaignState
from simjury.engine.config.settings import FEWEST_CHECKS, CampaignSettings
from simjury.engine.models.base_ensemble import BaseEnsemble
from simjury.engine.models.fit import FitResult
from simjury.engine.models.stack import network_inputs
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.design import grid, unseen
from simjury.engine.space.variables import floors, relative_error
from simjury.engine.store.table import Origin
from simjury.engine.study.checkpoint import Candidate, RowSet

_FEWEST_FIRST_POINTS = 2
_MEMBERS_AT_ONCE = 256


def build_rule(settings: CampaignSettings) -> Rule:
    acquisition = PoolMaxima(settings.pool or (), threshold=(settings.tolerance or 0) / 2)
    return Rule(GridDesign(settings.grid or ()), acquisition, WaitForAll(), WorstMemberClaim(), mixes_kinds=False)


@dataclass(frozen=True)
class GridDesign:
    intervals: tuple[int, ...]  # along each input

    def propose(self, state: CampaignState) -> None:
        state.proposer.grid(self.intervals)
        if len(state.table) < _FEWEST_FIRST_POINTS:  # the grid has been imported
            state.proposer.design(_FEWEST_FIRST_POINTS, uniform=False)
        state.checkpoint.horizon = len(state.table)


@dataclass(frozen=True)
class PoolMaxima:
    """The new local maxima of disagreement on a grid, highest first (Eq. 4).

    The paper does not say what happens when there are hardly any. The next highest then make up the fewest checks.
    """

    intervals: tuple[int, ...]  # of the grid, along each input
    threshold: float  # of disagreement, below which a maximum is not worth a simulation

    def choose(self, search: QuerySearch) -> Queries:
        points = grid(self.intervals)
        scores = finite_scores(search.disagreement, points, search.avoid)
        heights = scores.max(axis=1)
        on_grid = heights.reshape(np.add(self.intervals, 1))
        is_peak = heights >= maximum_filter(on_grid, size=3, mode="nearest").ravel()
        peaks_first = np.lexsort((-heights, ~is_peak))
        ranked = peaks_first[: is_peak.sum() + len(search.known) + FEWEST_CHECKS]
        ranked = ranked[unseen(points[ranked], search.known)]
        worth_simulating = np.sum(is_peak[ranked] & (heights[ranked] > self.threshold))
        return Queries(points[ranked[: max(worth_simulating, FEWEST_CHECKS)]], scores.max(axis=0))


class WaitForAll:
    """Simulate all of a model's queries at once, and train the next model only when they are all in."""

    def count_queries(self, state: CampaignState, rows: RowSet, workers: int) -> int:
        most = state.settings.batch or state.budget_left
        return min(max(most, FEWEST_CHECKS), state.budget_left)

    def propose(self, state: CampaignState, result: FitResult, seen: RowSet) -> None:
        state.proposer.propose([(Origin.QUERY, point) for point in result.queries.tolist()], state.checkpoint.round)
        state.checkpoint.horizon = len(state.table)
        state.checkpoint.closing = True

    def keep_busy(self, state: CampaignState, workers: int) -> None:
        """The workers idle while a model is trained."""


class WorstMemberClaim:
    """Every model is delivered, and claims the worst member's error at its checks, with no margin."""

    def assess(self, state: CampaignState, candidate: Candidate, rows: RowSet) -> Assessment:
        assessment = assess(state.models[candidate.name], candidate, state.table, rows)
        model = assessment.model
        if not model.claim:
            return assessment
        checks = list(assessment.checks)
        x = state.table.matrix(model.inputs)[checks]
        y = state.table.matrix(model.outputs)[checks]
        error = max(worst_member(model, x, y), assessment.training_error)
        return assessment.with_claim(replace(model.claim, error=error, margin=1.0, rule="paper"))

    def judge(self, state: CampaignState, latest: Candidate, rows: RowSet) -> None:
        assessment = self.assess(state, latest, rows)
        state.deliver(latest, assessment, fully_checked=assessment.own >= FEWEST_CHECKS)
        state.checkpoint.latest = None
        state.checkpoint.closing = False


def worst_member(model: Surrogate, x: np.ndarray, y: np.ndarray) -> float:
    """The greatest relative error of any member at the results (`x`, `y`): Eq. 3a."""
    assert isinstance(model.ensemble, BaseEnsemble), "the paper's rule has members of one kind"
    unit = network_inputs(x, model.inputs, model.stack)
    floor = floors(model.outputs)[:, None]
    errors = []
    for first in range(0, len(model.ensemble), _MEMBERS_AT_ONCE):
        predicted = model.ensemble.members(unit, slice(first, first + _MEMBERS_AT_ONCE))
        errors.append(float(relative_error(predicted, y.T, floor).max()))
    return max(errors)
