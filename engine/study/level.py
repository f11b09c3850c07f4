"""The part of a study that every kind shares: one problem, and the table of its simulations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from simjury.engine.config.settings import Config
from simjury.engine.errors import SimjuryError
from simjury.engine.execute.executor import Outcome, Sample, Stage
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.models.fit import FitResult
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.store.table import Table
from simjury.engine.study.checkpoint import Checkpoint
from simjury.engine.study.first_runs import LOG_FOLLOWS, only_failures
from simjury.engine.study.names import SIMULATIONS
from simjury.engine.study.physics import Physics, StoredConfig, changed_scope, checksums
from simjury.engine.study.record import LevelRecord
from simjury.engine.study.status import State, Status

Columns = Mapping[str, np.ndarray]


class Level:
    """A `Study` that simulates the rows that are pending in its table. A subclass decides which rows there are.

    `name` sets its tables, models and files apart from those of other levels in the same store.
    """

    def __init__(self, config: Config, problem: FrozenProblem, name: str = "") -> None:
        self.name = name
        self.config = config
        self.problem = problem
        self.stored_config = StoredConfig.of(config)
        self.physics = Physics.of(self.stored_config, problem.known_solver, checksums(problem.files))
        self.features: Mapping[str, Any] = {}  # what the next fidelity takes from this one's model
        self.table = Table(config.inputs, config.outputs, problem.known_solver.version)
        self.tables = {SIMULATIONS: self.table}
        self.models: dict[str, Surrogate] = {}
        self.checkpoint = Checkpoint()
        self._only_failures = False
        self._rows_asked = 0

    @property
    def status(self) -> Status:
        state = State.RUNNING if self.table.pending else State.COMPLETE
        return Status(state, simulations=self.table.settled, failed=self.table.failed, budget=len(self.table))

    def ask(self, workers: int = 1) -> Sequence[Stage]:
        self.require_a_success()
        return self.new_samples()

    def tell(self, outcome: Outcome) -> None:
        if isinstance(outcome, FitResult):
            raise ValueError("no fit was asked for")
        for row, result in outcome.items():
            self.table.settle(row, result)

    def state(self) -> LevelRecord:
        """What a store records about it, beside its `tables` and `models`."""
        features = {name: asdict(feature) for name, feature in self.features.items()}
        return LevelRecord(
            self.physics, self.stored_config, features, self.status, self.checkpoint, self._only_failures
        )

    def changed_scope(self, stored: LevelRecord, simulations: Columns | None) -> list[str]:
        """Phrases for why it cannot go on from a stored level, even one of the same physics."""
        return changed_scope(stored.config, self.stored_config) if stored.config else []

    def restore(self, stored: LevelRecord, tables: Mapping[str, Columns], models: Mapping[str, Surrogate]) -> None:
        """Go on from a stored level. What timed out there under a shorter limit than the config's is run again."""
        for name, columns in tables.items():
            self.tables[name].restore(columns)
        self.checkpoint = stored.checkpoint
        self.models = dict(models)
        reopened = self.table.reopen_timeouts(self.config.problem.run.timeout)
        if reopened:
            self.forget_failures(reopened)

    def forget_failures(self, rows: list[int]) -> None:
        """Undo whatever was concluded from the failure of `rows`, which are pending again."""

    def new_samples(self) -> list[Stage]:
        """A stage for the pending rows that have not been asked for, if there are any."""
        rows = [row for row in range(self._rows_asked, len(self.table)) if self.wants(row)]
        self._rows_asked = len(self.table)
        if not rows:
            return []
        return [Sample({row: self.table.point(row) for row in rows})]

    def wants(self, row: int) -> bool:
        """Whether this row is to be simulated."""
        return row in self.table.pending

    def require_a_success(self) -> None:
        """Stop the study if its first simulations have all failed. The level then starts afresh next time."""
        if not self.table.failed:
            return
        columns = self.table.columns
        failed = only_failures(columns, self.rows_that_test_the_solver())
        if not failed:
            return
        self._only_failures = True
        first = failed[0]
        message = f"the first {len(failed)} {self.describe_failures(first)}: {columns['failure'][first]}"
        log = columns["log"][first].strip()
        raise SimjuryError(message + LOG_FOLLOWS + log if log else message)

    def rows_that_test_the_solver(self) -> Iterable[int]:
        """The rows whose failure is a sign of a broken solver, in the order in which they start."""
        return range(len(self.table))

    def describe_failures(self, first: int) -> str:
        """The words between the number of failures and the cause of the `first`."""
        return f"simulations all failed; row {first}"
