"""The study behind every analysis: simulate given points, unless the store or a reused one has them already.

The store has a campaign's layout, so `status`, `report`, `open_store` and a campaign's `reuse` read it too.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.config.settings import Config
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.space.design import SAME_POINT, unseen
from simjury.engine.space.variables import Box
from simjury.engine.store.table import Origin
from simjury.engine.study.imported import ImportedResults
from simjury.engine.study.level import Level
from simjury.engine.study.names import Kind
from simjury.engine.study.protocols import Drive, SequenceState, StudySequence
from simjury.engine.study.sources import advise_new_store
from simjury.engine.study.status import State, Status
from simjury.engine.study.store import StudyStore

_NOT_FOUND = -1


class PointStudy(Level):
    """A table in which each point has one row. `reusable` are results of the same physics, taken when asked for."""

    def __init__(self, config: Config, problem: FrozenProblem, reusable: ImportedResults | None = None) -> None:
        super().__init__(config, problem)
        self.box = Box(config.inputs.values())
        nothing = ImportedResults(np.empty((0, len(config.inputs))), np.empty((0, len(config.learnt))))
        self._reusable = reusable or nothing
        self._wanted: set[int] = set()  # an interrupted analysis may have left other rows pending
        self._untried: list[int] = []

    @property
    def status(self) -> Status:
        state = State.COMPLETE if self._wanted.isdisjoint(self.table.pending) else State.RUNNING
        return replace(super().status, state=state, kind=Kind.ANALYSIS)

    def rows_of(self, points: np.ndarray) -> np.ndarray:
        """The row of each point, or -1 if it has none."""
        return self._find(points, self.table.matrix(self.config.inputs))

    def unsettled(self, points: np.ndarray) -> np.ndarray:
        """Those of `points` that have no result in the table, each once."""
        settled = np.delete(self.table.matrix(self.config.inputs), list(self.table.pending), axis=0)
        return points[unseen(self.box.to_unit(points), self.box.to_unit(settled))]

    def missing(self, points: np.ndarray) -> np.ndarray:
        """Those of `points` that would have to be simulated, each once."""
        points = self.unsettled(points)
        return points[self._find(points, self._reusable.x) == _NOT_FOUND]

    def request(self, points: np.ndarray) -> None:
        """Take the results at `points` that can be reused, and propose the rest."""
        # Shuffled, so that a solver is not given up for failing along one edge.
        new = np.random.default_rng(0).permutation(self.missing(points))
        self._reuse(points)
        self._propose(new, Origin.DESIGN)
        self._wanted = set(self.rows_of(new).tolist())
        failed_before = set() if self._reusable.failed is None else set(self.rows_of(self._reusable.failed).tolist())
        self._untried = sorted(self._wanted - failed_before)

    def wants(self, row: int) -> bool:
        return row in self._wanted and super().wants(row)

    def rows_that_test_the_solver(self) -> list[int]:
        """To fail again where the reused store failed is no sign of a broken solver."""
        return self._untried

    def describe_failures(self, first: int) -> str:
        return f"simulations all failed; at {self.table.describe_point(first)}"

    def _reuse(self, points: np.ndarray) -> None:
        twins = self._find(points, self._reusable.x)
        twins = np.unique(twins[twins != _NOT_FOUND])
        x = self._reusable.x[twins]
        self._propose(x, Origin.IMPORTED)
        for row, values in zip(self.rows_of(x).tolist(), self._reusable.y[twins], strict=True):
            if row in self.table.pending:
                self.table.borrow(row, dict(zip(self.config.learnt, values, strict=True)))

    def _propose(self, points: np.ndarray, origin: Origin) -> None:
        fresh = points[self.rows_of(points) == _NOT_FOUND]
        self.table.propose(fresh, 0, [origin] * len(fresh))

    def _find(self, points: np.ndarray, known: np.ndarray) -> np.ndarray:
        """The index of each point among the `known` ones."""
        tree = KDTree(self.box.to_unit(known))
        distance, index = tree.query(self.box.to_unit(points), distance_upper_bound=SAME_POINT)
        return np.where(np.isfinite(distance), index, _NOT_FOUND)


class Analysis(StudySequence):
    """One batch of an analysis: `study` is to have a result at each of `points`."""

    kind = Kind.ANALYSIS
    mismatch = "the results of another problem"
    trains = False

    def __init__(self, study: PointStudy, points: np.ndarray) -> None:
        self.study = study
        self.levels = [study]
        self._points = points

    def resume(self, store: StudyStore) -> None:
        self.study.request(self._points)

    def run(self, drive: Drive) -> None:
        drive(self.study)

    def state(self) -> SequenceState:
        return SequenceState(self.study.status)

    def advise_new_store(self, store: StudyStore) -> str:
        return advise_new_store(store, self.levels, can_import=False)
