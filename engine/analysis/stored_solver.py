"""A solver that remembers: each point is simulated once, and its result is kept in a store."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from simjury.engine.analysis.point_study import Analysis, PointStudy
from simjury.engine.config.settings import CampaignSettings, Config
from simjury.engine.errors import SimjuryError
from simjury.engine.execute.local import LocalExecutor
from simjury.engine.execute.sandbox import Sandbox
from simjury.engine.execute.workers import count_workers
from simjury.engine.space.variables import Box
from simjury.engine.store.marker import require_store_or_nothing
from simjury.engine.study.drive import Launch, Tick, run_in_store, run_to_end
from simjury.engine.study.imported import ImportedResults
from simjury.engine.study.protocols import StudySequence
from simjury.engine.study.sources import read_reuse
from simjury.engine.study.status import Status
from simjury.engine.study.store import StudyStore
from simjury.engine.throttle import Throttle


class StoredSolver:
    """A config's own problem, whatever its lower fidelities. Use it in a `with` block.

    Args:
        config: The problem, and its inputs and outputs.
        root: The store.
        budget: The most new simulations, over all calls of `results`. By default it is the config's.
        workers: The most simulations at once on this machine. By default they fill its CPUs.
        reuse: Another store of the same physics, whose results are taken where they fit.
        say: Is told what will be run, and how far that has got.
        launch: Runs each batch somewhere else, in place of this machine's workers.
    """

    def __init__(
        self,
        config: Config,
        root: Path,
        budget: int | None = None,
        workers: int | None = None,
        reuse: Path | None = None,
        say: Callable[[str], None] | None = None,
        launch: Launch | None = None,
    ) -> None:
        self.config = replace(config, campaign=CampaignSettings(), fidelities={})  # so that no seed ties the store
        self.box = Box(config.inputs.values())
        self.say = say or (lambda _: None)
        self._root = root
        self._budget = config.campaign.budget if budget is None else budget
        self._workers = workers
        self._reuse = reuse
        self._launch = launch or self._run_here
        self._reusable: ImportedResults | None = None
        self._spent = 0

    def __enter__(self) -> Self:
        require_store_or_nothing(self._root)
        frozen = self.config.freeze()
        with ExitStack() as resources:
            self._sandbox = resources.enter_context(Sandbox(frozen))
            self.solver = self._sandbox.start()
            self.problem = replace(frozen, solver=self.solver)
            if self._reuse:
                (self._reusable,) = read_reuse(self._reuse, [self._new_study()])
            self._stored = self._read_store()
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def results(self, points: np.ndarray) -> np.ndarray:
        """The scalar outputs at (points, inputs), as (points, outputs). They are NaN where the solver fails."""
        new = self.missing(points)
        self.require_budget(len(new))
        invalid = self._sandbox.first_invalid([dict(zip(self.config.inputs, x, strict=True)) for x in new.tolist()])
        if invalid:
            _, reason = invalid
            raise SimjuryError(reason)
        self.say(f"{len(points):,} points, {len(new):,} to simulate")
        unsettled = len(self._stored.unsettled(points))
        if unsettled:
            progress = self._progress(self._stored.table.settled + unsettled, len(new))
            run_to_end(Analysis(self._new_study(), points), self._root, self._launch, progress)
            self._stored = self._read_store()
            self._spent += len(new)
        return self._stored.table.matrix(self.config.learnt)[self._stored.rows_of(points)]

    def missing(self, points: np.ndarray) -> np.ndarray:
        """Those of `points` that have yet to be simulated, each once."""
        return self._stored.missing(points)

    def require_budget(self, count: int) -> None:
        """Refuse, if `count` more simulations would exceed the budget."""
        total = self._spent + count
        if total > self._budget:
            raise SimjuryError(
                f"this needs up to {total:,} new simulations, and the budget is {self._budget:,}; "
                f"give `budget={total}`, or ask for fewer points"
            )

    def explain_failure(self, point: np.ndarray) -> str:
        """Where a simulation failed, and its cause."""
        table = self._stored.table
        (row,) = self._stored.rows_of(point[None]).tolist()
        return f"{table.describe_point(row)}: {table.columns['failure'][row]}"

    def _new_study(self) -> PointStudy:
        return PointStudy(self.config, self.problem, self._reusable)

    def _read_store(self) -> PointStudy:
        """The stored rows. A store that holds anything else is refused."""
        study = self._new_study()
        no_points = np.empty((0, len(self.config.inputs)))
        StudyStore(self._root).restore(Analysis(study, no_points))
        return study

    def _run_here(self, sequence: StudySequence, root: Path, tick: Tick) -> None:
        workers = count_workers(self.config.problem.run, self._workers)  # if this refuses, the store is untouched
        run_in_store(sequence, root, LocalExecutor(workers, self._sandbox), tick)

    def _progress(self, settled_at_end: int, count: int) -> Callable[[Status], None]:
        """A function that now and then says how many of `count` simulations are done."""
        throttle = Throttle()

        def progress(status: Status) -> None:
            if throttle.is_due():
                self.say(f"{count - (settled_at_end - status.simulations):,} of {count:,} simulated")

        return progress
