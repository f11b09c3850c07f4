"""Where a study stands. This module is quick to import, since `status` and `predict` wait for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from simjury.engine.percent import percent, percent_at_most
from simjury.engine.store.lease import is_being_written
from simjury.engine.store.marker import read_marker
from simjury.engine.study.names import Kind


class State(StrEnum):
    """Whether a study has ended, and how."""

    RUNNING = "running"
    INTERRUPTED = "interrupted"  # it has not ended, and nothing is running it
    CONVERGED = "converged"  # the claimed error is within the tolerance
    COMPLETE = "complete"  # all the work is done, and there was no tolerance to meet
    BUDGET_SPENT = "budget-spent"  # the budget is spent, and the tolerance is not met
    NOISE_LIMITED = "noise-limited"  # the solver's noise puts the tolerance out of reach
    FAILED = "failed"


@dataclass(frozen=True)
class Status:
    """Where a study stands. Errors are fractions: 0.01 is 1%.

    Attributes:
        state: Whether it has ended, and how.
        round: The number of a campaign's latest model, or how many fits an inverse model has had.
        simulations: How many are stored, the failed ones included.
        failed: How many of those failed or timed out.
        imported: How many results from elsewhere are stored.
        budget: The most simulations that it will run.
        claimed_error: The bound on the worst error of a campaign's model, once it has one.
        tolerance: The claimed error at which a campaign ends.
        excluded: The share of the box that the claim leaves out, because the solver fails there.
        message: Why it failed, what it waits for, or how good an inverse model is.
        fidelities: The simulations of each lower fidelity.
        kind: What the store holds.
        unseen: The largest share of the box that the claim's simulations could well have missed.
        noise: The standard deviation of the solver's results, if it was found to be noisy.
    """

    state: State = State.RUNNING
    round: int = 0
    simulations: int = 0
    failed: int = 0
    imported: int = 0
    budget: int | None = None
    claimed_error: float | None = None
    tolerance: float | None = None
    excluded: float = 0.0
    message: str = ""
    fidelities: Mapping[str, int] = field(default_factory=dict)
    kind: Kind = Kind.CAMPAIGN
    unseen: float | None = None
    noise: float | None = None

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Status":
        status = cls(**stored)
        return replace(status, state=State(status.state), kind=Kind(status.kind))

    @property
    def succeeded(self) -> bool:
        """Whether it has ended with what was asked for."""
        return self.state in (State.CONVERGED, State.COMPLETE)

    @property
    def progress(self) -> str:
        """One line on how far it has got."""
        failed = f" ({self.failed} failed)" if self.failed else ""
        if self.kind == Kind.CAMPAIGN:
            return f"round {self.round}, {self.simulations} simulations{failed}, {self._claim}"
        parts = []
        if self.budget:
            parts.append(f"{self.simulations} of {self.budget} simulations{failed}")
        if self.kind.is_inverse:
            parts.append(f"fits done: {self.round}")
        return ", ".join(parts)

    @property
    def _claim(self) -> str:
        error = "none yet" if self.claimed_error is None else percent_at_most(self.claimed_error)
        text = f"claimed error {error}"
        if self.tolerance:
            text += f", tolerance {100 * self.tolerance:.3g}%"
        if self.excluded:
            text += f", excluding {100 * self.excluded:.2g}% of the box"
        if self.unseen:
            text += f", up to {percent_at_most(self.unseen, digits=2)} of the box unseen"
        if self.noise:
            text += f", solver noise {percent(self.noise, digits=2)}"
        return text


def read_status(root: Path) -> Status:
    """The last committed status of the store at `root`. It is `INTERRUPTED` if its run has gone."""
    # A run may start or end between these looks, so it counts as alive if either look finds it.
    was_alive = is_being_written(root)
    status = Status.from_json(read_marker(root).record.get("status", {}))
    if status.state == State.RUNNING and not (was_alive or is_being_written(root)):
        return replace(status, state=State.INTERRUPTED)
    return status
