"""What the engine asks of anything that it runs.

A `Study` decides what to simulate or train, and an `Executor` does it. One store holds a `StudySequence`: studies that
run one after another, such as a campaign for each fidelity, or some tables to simulate and then some fits.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from simjury.engine.execute.executor import Outcome, Stage
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.models.model import Model
from simjury.engine.store.table import Table
from simjury.engine.study.names import Kind
from simjury.engine.study.status import Status

if TYPE_CHECKING:
    from simjury.engine.study.level import Level
    from simjury.engine.study.store import StudyStore


class Study(Protocol):
    """Asks for work, and is told the outcomes. It runs nothing and stores nothing."""

    @property
    def problem(self) -> FrozenProblem | None:
        """What its `Sample` stages simulate. A study that only trains has none."""

    def ask(self, workers: int = 1) -> Sequence[Stage]:
        """The work that has become possible since the last call. Its stages may run side by side.

        The study has ended when no stage is out and none comes. `workers` is how many simulations can run at once.
        """

    def tell(self, outcome: Outcome) -> None:
        """Take the outcome of a `Fit`, or some results of a `Sample`. They may come in any order."""


Drive = Callable[[Study], None]  # runs a study to its end


@dataclass(frozen=True)
class SequenceState:
    """What a store keeps of a sequence, beside what its levels hold."""

    status: Status
    tables: Mapping[str, Table] = field(default_factory=dict)
    models: Mapping[str, Model] = field(default_factory=dict)
    recipe: Mapping[str, Any] = field(default_factory=dict)  # JSON


class StudySequence(ABC):
    """Studies that share a store and run one after another.

    It is sent to the process that runs it, so it holds plain values. A `StudyStore` restores its levels, and then
    calls `resume`, before `run` is called.
    """

    kind: Kind
    levels: Sequence["Level"]  # those of its studies that simulate
    level_noun = "fidelity"  # what messages call one of them
    mismatch = "a different campaign"  # what messages call a store of this kind that cannot be resumed
    trains = True  # whether it has `Fit` stages, so that an executor can get ready for them early

    @abstractmethod
    def resume(self, store: "StudyStore") -> None:
        """Take what else it needs from `store`, which may be empty, and add any results that it was given."""

    @abstractmethod
    def run(self, drive: Drive) -> None:
        """Call `drive` on each of its studies in turn."""

    @abstractmethod
    def state(self) -> SequenceState:
        """Where it stands just now."""

    def warn_of_idle_workers(self, workers: int) -> None:  # noqa: B027
        """Warn, if other settings would keep so many workers busier."""

    def advise_new_store(self, store: "StudyStore") -> str:
        """What to tell a user whose `store` holds something else. It names only options that would be accepted."""
        return "give a new `store=`"
