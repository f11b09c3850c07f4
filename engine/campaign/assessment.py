"""From the errors at a few unseen simulations to a claim about the whole box.

The worst error at the committee's queries (Liu et al.'s E_c, for the mean) is no bound: the true worst lay up to
2.8 times higher. For each output the claim is therefore

    (1 + (10 + f) / n) (worst + sqrt(typical x disagreement))

with the worst error on any row that the model has not seen, the root-mean-square error at the n points that it chose
itself (f more of which failed), and the committee's greatest disagreement in the box.

The root stands for the peak that the checks missed: disagreement shows how far the error could rise, and the
checks show how much of that is real. The form and the margin are empirical. They were chosen on some 450 models of
eight test functions, to cover 99 in 100 with room to spare; scripts/bench/claims.py tests them on other functions.
"""

from dataclasses import dataclass, replace

import numpy as np

from simjury.engine.campaign.checkpoint import Candidate, Rows
from simjury.engine.campaign.failures import learn_region
from simjury.engine.store.table import Origin, Table
from simjury.engine.surrogate.model import Claim, Surrogate
from simjury.engine.variables import Box, floors, relative_error

_ROUND_OFF = 1e-12


@dataclass(frozen=True)
class Trial:
    model: Surrogate  # with a claim, if any of its own points gave a result
    checks: tuple[int, ...]  # rows
    own: int  # how many of them it chose itself
    awaited: int  # its own points that are not yet in
    failed: int = 0  # its own points that gave nothing
    estimate: float = np.inf  # the claim before its margin; from other models' points, if need be
    least: float = 0.0  # the worst error on its own training rows

    def hope(self, checks: int) -> float:
        """What the claim would be after so many checks like these."""
        return max(_margin(max(checks, self.own), self.failed) * self.estimate, self.least)


def put_on_trial(model: Surrogate, candidate: Candidate, table: Table, arrived: Rows) -> Trial:
    """Nothing that the table holds beyond the `arrived` rows' results has any influence."""
    x, y, known = table.matrix(model.inputs), table.matrix(model.outputs), arrived.mask(len(table))
    unseen = ~candidate.seen.mask(len(table)) & (table.columns["origin"] != Origin.SPOT_CHECK)
    chosen = unseen & (table.columns["round"] == candidate.round)
    checks = np.flatnonzero(known & unseen & table.ok)
    checks = checks[~model.excludes(x[checks])]
    own, awaited = chosen[checks], int(np.sum(chosen & ~known))
    # A model trained under other floors was searched for other errors.
    if not len(checks) or any(output != table.outputs[name] for name, output in model.outputs.items()):
        return Trial(model, (), 0, awaited)
    errors = relative_error(model.evaluate(x[checks]), y[checks], floors(model.outputs))
    worst, typical = errors.max(axis=0), np.sqrt(np.mean(errors[own if own.any() else ~own] ** 2, axis=0))
    estimate = max(float(np.max(worst + np.sqrt(typical * candidate.disagreement))), _ROUND_OFF)
    # The rows that it trained on cannot support a claim, but one that it misses by more refutes it.
    learnt = table.ok & candidate.seen.mask(len(table))
    least = float(relative_error(model.evaluate(x[learnt]), y[learnt], floors(model.outputs)).max(initial=0))
    model = _with_failures(model, x[known & unseen & ~table.ok], x[known & table.ok])
    failed = int(np.sum(chosen & known & ~table.ok))
    if count := int(own.sum()):
        margin = _margin(count, failed)
        model = replace(model, claim=Claim(max(margin * estimate, least), float(worst.max()), len(checks), margin))
    return Trial(model, tuple(checks.tolist()), count, awaited, failed, estimate, least)


def _margin(checks: int, failed: int) -> float:
    """Each check that failed leaves a suspected peak unobserved, right beside ground that the claim covers."""
    return 1 + (10 + failed) / checks


def _with_failures(model: Surrogate, failed: np.ndarray, succeeded: np.ndarray) -> Surrogate:
    """Exclude the checks that `failed` as well. The region only grows, since the rest alone was searched."""
    if not len(failed):
        return model
    unit, region = Box(model.inputs.values()).to_unit, model.excluded
    grown = region.with_failures(unit(failed)) if region else learn_region(unit(failed), unit(succeeded))
    return replace(model, excluded=grown)
