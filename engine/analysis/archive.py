"""A solver that remembers: each point is simulated once, and its result is kept in a store.

The store has a campaign's layout and record, so `status`, `open_store` and `run --reuse` read it too.
"""

import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.campaign.advice import advise_new_store
from simjury.engine.campaign.checkpoint import Checkpoint
from simjury.engine.campaign.design import SAME_POINT, unseen
from simjury.engine.campaign.first_runs import OnlyFailures, require_a_success
from simjury.engine.campaign.identity import FILES, changed_physics, changed_scope, describe, list_changes
from simjury.engine.campaign.imports import Existing
from simjury.engine.campaign.settings import CampaignSettings, Config
from simjury.engine.campaign.shelves import ANALYSIS, INVERSE
from simjury.engine.campaign.sources import read_reuse
from simjury.engine.campaign.status import TABLE, State, Status
from simjury.engine.errors import SimjuryError
from simjury.engine.solver.parallel import count_workers, stream_results
from simjury.engine.solver.sandbox import Sandbox
from simjury.engine.store.lease import wait_until_free
from simjury.engine.store.marker import has_marker, read_marker, require_store_or_nothing
from simjury.engine.store.reader import read_table
from simjury.engine.store.table import Origin, Table
from simjury.engine.store.writer import StoreWriter
from simjury.engine.variables import Box

Say = Callable[[str], None]

_COMMIT_EVERY, _SAY_EVERY = 1.0, 30.0  # seconds


class Archive:
    """The config's own problem, whatever its cheaper fidelities. Use it in a `with` block.

    `budget` is the most simulations that it may run, by default the campaign's. `reuse` is another store of the
    same physics, whose results are taken where they fit. `say` is told what will be run, and how far that has got.
    """

    def __init__(
        self,
        config: Config,
        root: Path,
        budget: int | None = None,
        workers: int | None = None,
        reuse: Path | None = None,
        say: Say | None = None,
    ) -> None:
        self.config = replace(config, campaign=CampaignSettings(), fidelities={})  # so that no seed ties the store
        self.box = Box(config.inputs.values())
        self._budget = config.campaign.budget if budget is None else budget
        self._root, self._reuse, self.say = root, reuse, say or (lambda _: None)
        self._workers, self._spent = count_workers(config.problem.run, workers), 0

    def __enter__(self) -> Self:
        require_store_or_nothing(self._root)
        with ExitStack() as resources:
            self._sandbox = resources.enter_context(Sandbox(setup := self.config.freeze()))
            self.solver = self._sandbox.start()
            self.setup = replace(setup, solver=self.solver)
            self._require_no_campaign()  # before the lease too, which would disturb one that is running
            wait_until_free(self._root)
            self._facts = describe(self.config, self.setup) | {"versions": [{"simjury": version("simjury")}]}
            self._spare = self._read_spare()
            self.table = Table(self.config.inputs, self.config.outputs, self.solver.version)
            self._writer = resources.enter_context(closing(StoreWriter(self._root)))
            self._restore()
            self._resources = resources.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def results(self, points: np.ndarray) -> np.ndarray:
        """(points, scalar outputs) at (points, inputs). They are NaN where the solver fails."""
        # Shuffled, so that a solver is not given up for failing along one edge.
        new = np.random.default_rng(0).permutation(self.missing(points))
        self.require_budget(len(new))
        named = [dict(zip(self.config.inputs, point, strict=True)) for point in new.tolist()]
        if invalid := self._sandbox.first_invalid(named):
            raise SimjuryError(invalid[1])
        self.say(f"{len(points):,} points, {len(new):,} to simulate")
        self._take_spare(points)
        fresh = new[self._rows(new) < 0]
        self.table.propose(fresh, 0, [Origin.DESIGN] * len(fresh))
        if len(new) or self.table.changed:
            self._simulate(sorted(self._rows(new).tolist()))
        return self.table.matrix(self.config.learnt)[self._rows(points)]

    def missing(self, points: np.ndarray) -> np.ndarray:
        """Those of the `points` that have yet to be simulated, each once."""
        settled = np.delete(self.table.matrix(self.config.inputs), list(self.table.pending), axis=0)
        return points[unseen(self.box.to_unit(points), self.box.to_unit(np.vstack([settled, self._spare.x])))]

    def require_budget(self, count: int) -> None:
        if (total := self._spent + count) > self._budget:
            raise SimjuryError(
                f"this needs up to {total:,} new simulations, and the budget is {self._budget:,}; "
                f"give --budget {total}, or ask for fewer points"
            )

    def explain_failure(self, point: np.ndarray) -> str:
        """Where it was, and its cause."""
        row = int(self._rows(point[None])[0])
        return f"{self._place(row)}: {self.table.columns['failure'][row]}"

    def _place(self, row: int) -> str:
        return ", ".join(f"{name} = {value:g}" for name, value in self.table.point(row).items())

    def _rows(self, points: np.ndarray) -> np.ndarray:
        return _find(self.box.to_unit(points), self.box.to_unit(self.table.matrix(self.config.inputs)))

    def _read_spare(self) -> Existing:
        if self._reuse:
            return read_reuse(self._reuse, self.config, [self.setup])[0]
        return Existing(np.empty((0, len(self.config.inputs))), np.empty((0, len(self.config.learnt))))

    def _take_spare(self, points: np.ndarray) -> None:
        twins = _find(self.box.to_unit(points), self.box.to_unit(self._spare.x))
        twins = np.unique(twins[twins >= 0])
        fresh = twins[self._rows(self._spare.x[twins]) < 0]
        self.table.propose(self._spare.x[fresh], 0, [Origin.IMPORTED] * len(fresh))
        for row, values in zip(self._rows(self._spare.x[twins]).tolist(), self._spare.y[twins], strict=True):
            if row in self.table.pending:
                self.table.borrow(row, dict(zip(self.config.learnt, values, strict=True)))

    def _simulate(self, rows: list[int]) -> None:
        table, state, done = self.table, State.INTERRUPTED, 0
        points = {row: table.point(row) for row in rows}
        untried = self._untried(rows)
        self._commit(State.RUNNING)
        committed = said = time.monotonic()
        try:
            with closing(stream_results(self._sandbox, self.setup, points, self._workers, table.settle)) as stream:
                for done in stream:
                    require_a_success(table, untried, place=lambda row: f"at {self._place(row)}")
                    if table.changed and time.monotonic() > committed + _COMMIT_EVERY:
                        self._commit(State.RUNNING)
                        committed = time.monotonic()
                    if time.monotonic() > said + _SAY_EVERY:
                        self.say(f"{done:,} of {len(points):,} simulated")
                        said = time.monotonic()
            state = State.COMPLETE
        except OnlyFailures:
            state = State.FAILED
            raise
        finally:
            self._spent += done
            self._commit(state)

    def _untried(self, rows: list[int]) -> list[int]:
        """Those that had not failed in the reused store. To fail there again is no sign of a broken solver."""
        if self._spare.failed is None:
            return rows
        known = set(self._rows(self._spare.failed).tolist())
        return [row for row in rows if row not in known]

    def _commit(self, state: State) -> None:
        status = Status(state, simulations=self.table.settled, failed=self.table.failed, budget=len(self.table))
        record = self._facts | {ANALYSIS: True, "status": asdict(status), "checkpoint": Checkpoint().to_json()}
        self._writer.commit({TABLE: self.table} if len(self.table) else {}, {}, record)

    def _restore(self) -> None:
        """A store whose solver has only failed starts afresh, so that a mended one gets another try."""
        root, marker = self._root, self._writer.marker
        stored: Any = marker.record
        self._require_no_campaign()
        last = Status(**stored.get("status", {}))
        if last.state == State.FAILED or last.simulations == last.failed:
            self._commit(State.COMPLETE)
            self._writer.attach(FILES, self.setup.files.to_bytes())
            return
        physics = changed_physics(root / FILES, stored, self._facts, self.setup.files)
        if changes := physics + changed_scope(stored, self._facts):
            raise SimjuryError(
                f"{root} holds the results of another problem ({list_changes(changes)}); undo that, or {self._advice()}"
            )
        self.table.restore({name: column.values for name, column in read_table(root, marker, TABLE).items()})
        self.table.reopen_timeouts(self.config.problem.run.timeout)

    def _require_no_campaign(self) -> None:
        record = read_marker(self._root).record if has_marker(self._root) else {}
        if INVERSE in record:
            raise SimjuryError(f"{self._root} holds an inverse model; give a new --store")
        if record and ANALYSIS not in record:
            raise SimjuryError(f"{self._root} holds a campaign; {self._advice()}")

    def _advice(self) -> str:
        return advise_new_store(self._root, self.config, [self.setup], can_import=False)


def _find(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The index of each point among the `known` ones, or -1."""
    distance, index = KDTree(known).query(points, distance_upper_bound=SAME_POINT)
    return np.where(np.isfinite(distance), index, -1)
