"""Which points become rows: never one that is known, and not deep in a failing region.

Queries stay outside the failing region. Space-filling points stay out only where two failures are nearer than any
success, so the hole around a chance failure shrinks.
"""

from collections.abc import Sequence

import numpy as np

from simjury.engine.models.fit import FitResult
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.design import fill_space, grid, unseen
from simjury.engine.space.variables import Box
from simjury.engine.store.table import Origin, Table
from simjury.engine.study.checkpoint import PlannedPoints

_DESIGN_EVERY = 6  # every sixth point fills space, to find what all members overlook alike
INTERIOR_POINTS = 3  # the first points keep off the faces, where a working solver is most likely to fail
_INTERIOR_MARGIN = 0.15  # of each input's range, between those points and the faces
_INTERIOR_CANDIDATES = 32  # a reused store has the first few already


def queries_among(points: int) -> int:
    """How many of so many planned points are queries. The others fill space."""
    return points - points // _DESIGN_EVERY


class Proposer:
    """Adds rows to a campaign's `table`. Points of the table of `imported` results count as known too."""

    def __init__(self, table: Table, imported: Table, seed: int) -> None:
        self._table = table
        self._imported = imported
        self._seed = seed
        self._box = Box(table.inputs.values())

    def design(self, count: int, uniform: bool = True) -> None:
        """Propose the next `count` space-filling points, as of round 0. Unless `uniform`, many lie on faces."""
        known = self._known()
        points = fill_space(known, count, self._seed, uniform=uniform)
        if Origin.DESIGN not in self._table.columns["origin"]:
            candidates = fill_space(known[:0], _INTERIOR_CANDIDATES, self._seed, uniform=False)
            interior = _INTERIOR_MARGIN + (1 - 2 * _INTERIOR_MARGIN) * candidates
            interior = interior[unseen(interior, known)][: min(INTERIOR_POINTS, count)]
            points[: len(interior)] = interior
        self._propose_design(points)

    def grid(self, intervals: Sequence[int]) -> None:
        """Propose a grid, for round 0. It is shuffled, so that a solver is not given up for failing along one edge."""
        points = np.random.default_rng(self._seed).permutation(grid(intervals))
        self._propose_design(points[unseen(points, self._known())])

    def plan(self, result: FitResult) -> PlannedPoints:
        """A model's new queries in their order, with space-filling points among them."""
        known = self._known()
        queries = result.queries[unseen(self._box.to_unit(result.queries), known)]
        known = np.vstack([known, self._box.to_unit(queries)])
        queries_between = _DESIGN_EVERY - 1
        region = result.model.excluded
        avoid = region.surrounds if region else None
        design = fill_space(known, len(result.queries) // queries_between, self._seed, avoid)
        planned = [(Origin.QUERY, point) for point in queries.tolist()]
        for number, point in enumerate(self._box.from_unit(design).tolist()):
            planned.insert(number * _DESIGN_EVERY + queries_between, (Origin.DESIGN, point))
        return tuple(planned)

    def outside(self, planned: PlannedPoints, model: Surrogate) -> PlannedPoints:
        """The planned points that lie outside the failing region of `model`."""
        points = np.reshape([point for _, point in planned], (-1, len(model.inputs)))
        return tuple(entry for entry, excluded in zip(planned, model.excludes(points), strict=True) if not excluded)

    def propose(self, planned: Sequence[tuple[Origin, list[float]]], round: int) -> None:
        """Propose planned points, as chosen by the model of this round."""
        if planned:
            origins, points = zip(*planned, strict=True)
            self._table.propose(np.array(points), round, origins)

    def _propose_design(self, unit: np.ndarray) -> None:
        self._table.propose(self._box.from_unit(unit), 0, [Origin.DESIGN] * len(unit))

    def _known(self) -> np.ndarray:
        return self._box.to_unit(np.vstack([table.matrix(table.inputs) for table in (self._table, self._imported)]))
