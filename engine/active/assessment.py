"""From the errors at a few unseen simulations to a claim about the whole box.

The worst error at the committee's queries (Liu et al.'s E_c, for the mean) is no bound: the true worst can lie three
times higher. For each output the claim is therefore

    (1 + (4 + f) / n) max(worst + sqrt(typical x disagreement), 5 p typical)

with the worst error on any row that the model has not seen, the root-mean-square error at the n points that it chose
itself (f more of which failed), and the committee's greatest disagreement in the box.

The root stands for the peak that the checks missed: disagreement shows how far the error could rise, and the
checks show how much of that is real. The second term counts by the weight p of members other than networks. A Gaussian
process can be too sure of itself. Its checks are then hardly better aimed than random points, and the worst error in
the box is some five times theirs.

The form and the numbers are empirical. They were chosen on some 400 models of 17 test functions, to cover 97 in 100;
scripts/bench/efficiency.py tests them on other functions.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from simjury.engine.active.failures import learn_region
from simjury.engine.models.mixture import network_weight
from simjury.engine.models.surrogate import Claim, Surrogate
from simjury.engine.space.variables import Box, floors, relative_error
from simjury.engine.store.table import Origin, Table
from simjury.engine.study.checkpoint import Candidate, RowSet

_ROUND_OFF = 1e-12
_CHECKS_THAT_DOUBLE_A_CLAIM = 4
_WORST_OVER_TYPICAL = 5  # at points that are not aimed at the worst


@dataclass(frozen=True)
class Assessment:
    """What the rows that a model has not seen say about it."""

    model: Surrogate  # with a claim, if any of its own points gave a result
    checks: tuple[int, ...]  # those rows
    own: int  # how many of them it chose itself
    awaited: int  # how many of its own points are not yet in
    failed: int = 0  # how many of its own points gave nothing
    errors: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # (checks, outputs)
    # Each output's claim before its margin; from other models' points, if need be.
    estimates: np.ndarray = field(default_factory=lambda: np.array([np.inf]))
    training_error: float = 0.0  # the worst error on the rows that it was trained on

    def projected_claim(self, checks: int) -> float:
        """What the claim would be after so many checks like these."""
        least = _margin(max(checks, self.own), self.failed) * self.training_error
        return max(float(self.projected_claims(checks).max()), least)

    def projected_claims(self, checks: int) -> np.ndarray:
        """Each output's part in `projected_claim`."""
        return _margin(max(checks, self.own), self.failed) * self.estimates

    def with_claim(self, claim: Claim) -> "Assessment":
        return replace(self, model=replace(self.model, claim=claim))


def assess(model: Surrogate, candidate: Candidate, table: Table, arrived: RowSet) -> Assessment:
    """Test `model` on the rows that have `arrived`. No other result in the table has any influence."""
    x = table.matrix(model.inputs)
    y = table.matrix(model.outputs)
    known = arrived.mask(len(table))
    seen = candidate.seen.mask(len(table))
    unseen = ~seen & ~np.isin(table.columns["origin"], [Origin.SPOT_CHECK, Origin.PROBE])
    chosen = unseen & (table.columns["round"] == candidate.round)
    awaited = int(np.sum(chosen & ~known))
    checks = np.flatnonzero(known & unseen & table.ok)
    checks = checks[~model.excludes(x[checks])]
    # A model that was trained under other floors was searched for other errors.
    floors_changed = any(output != table.outputs[name] for name, output in model.outputs.items())
    if floors_changed or not len(checks):
        return Assessment(model, (), 0, awaited)

    def errors_at(rows: np.ndarray) -> np.ndarray:
        return relative_error(model.evaluate(x[rows]), y[rows], floors(model.outputs))

    errors = errors_at(checks)
    is_own = chosen[checks]
    own = int(is_own.sum())
    worst = errors.max(axis=0)
    typical = np.sqrt(np.mean(errors[is_own if own else ~is_own] ** 2, axis=0))
    if_well_aimed = worst + np.sqrt(typical * candidate.disagreement)
    if_poorly_aimed = _WORST_OVER_TYPICAL * (1 - network_weight(model.ensemble)) * typical
    estimates = np.maximum(if_well_aimed, if_poorly_aimed).clip(min=_ROUND_OFF)
    # The rows that it trained on cannot support a claim, but one that it misses by more refutes it.
    training_error = float(errors_at(table.ok & seen).max(initial=0))
    failed = int(np.sum(chosen & known & ~table.ok))
    model = _with_failures(model, x[known & unseen & ~table.ok], x[known & table.ok])
    assessment = Assessment(model, tuple(checks.tolist()), own, awaited, failed, errors, estimates, training_error)
    if not own:
        return assessment
    claim = Claim(assessment.projected_claim(own), float(worst.max()), len(checks), _margin(own, failed))
    return assessment.with_claim(claim)


def _margin(checks: int, failed: int) -> float:
    """Each check that failed leaves a suspected peak unobserved, right beside points that the claim covers."""
    return 1 + (_CHECKS_THAT_DOUBLE_A_CLAIM + failed) / checks


def _with_failures(model: Surrogate, failed: np.ndarray, succeeded: np.ndarray) -> Surrogate:
    """Exclude the checks that `failed` as well. The region only grows, since the rest alone was searched."""
    if not len(failed):
        return model
    box = Box(model.inputs.values())
    if model.excluded:
        return replace(model, excluded=model.excluded.with_failures(box.to_unit(failed)))
    return replace(model, excluded=learn_region(box.to_unit(failed), box.to_unit(succeeded)))
