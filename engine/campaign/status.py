"""Where a campaign stands."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

from simjury.engine.percent import percent_at_most
from simjury.engine.store.lease import is_being_written
from simjury.engine.store.marker import read_marker

TABLE = "simulations"  # the names of a campaign's tables and model in its store
IMPORTED = "imported"
DELIVERED = "surrogate"
CAMPAIGN = "campaign"


class State(StrEnum):
    RUNNING = "running"
    INTERRUPTED = "interrupted"
    CONVERGED = "converged"
    COMPLETE = "complete"  # the budget is spent, and there was no tolerance to meet
    BUDGET_SPENT = "budget-spent"
    FAILED = "failed"


@dataclass(frozen=True)
class Status:
    """Errors are fractions."""

    state: State = State.RUNNING
    round: int = 0
    simulations: int = 0  # stored, the failed ones included
    failed: int = 0
    imported: int = 0
    budget: int | None = None
    claimed_error: float | None = None
    tolerance: float | None = None
    excluded: float = 0.0  # the share of the box that the claim leaves out, because the solver fails there
    message: str = ""  # why it failed, or what it waits for
    fidelities: Mapping[str, int] = field(default_factory=dict)  # the simulations of each cheaper one
    kind: str = CAMPAIGN  # an inverse campaign and a calibration have no claim, and their rounds are their fits

    @property
    def progress(self) -> str:
        failed = f" ({self.failed} failed)" if self.failed else ""
        if self.kind != CAMPAIGN:
            simulations = f"{self.simulations} of {self.budget} simulations{failed}, " * bool(self.budget)
            return f"{simulations}fits done: {self.round}"
        claim = "none yet" if self.claimed_error is None else percent_at_most(self.claimed_error)
        tolerance = f", tolerance {100 * self.tolerance:.3g}%" if self.tolerance else ""
        excluded = f", excluding {100 * self.excluded:.2g}% of the box" if self.excluded else ""
        return f"round {self.round}, {self.simulations} simulations{failed}, claimed error {claim}{tolerance}{excluded}"

    @property
    def succeeded(self) -> bool:
        return self.state in (State.CONVERGED, State.COMPLETE)


def read_status(root: Path) -> Status:
    # A run may start or end between these looks, so it counts as alive if either look finds it.
    alive = is_being_written(root)
    status = Status(**read_marker(root).record.get("status", {}))
    state = State(status.state)
    if state == State.RUNNING and not (alive or is_being_written(root)):
        state = State.INTERRUPTED
    return replace(status, state=state)
