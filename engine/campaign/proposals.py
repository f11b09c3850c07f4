"""Which points become rows: never one that is known, and not deep in a failing region."""

from collections.abc import Sequence

import numpy as np

from simjury.engine.campaign.design import fill_space, grid, unseen
from simjury.engine.campaign.stages import Verdict
from simjury.engine.store.table import Origin, Table
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.variables import Box

Planned = tuple[tuple[Origin, list[float]], ...]

_DESIGN_EVERY = 4  # every fourth point fills space, to find what all members overlook alike
_INTERIOR = 3  # the first points keep off the faces, where a working solver is most likely to fail
_MARGIN = 0.15  # of each input's range, between those points and the faces
_INTERIOR_CANDIDATES = 32  # a reused store has the first few already


class Proposer:
    def __init__(self, table: Table, imported: Table, seed: int) -> None:
        self._table, self._imported, self._seed, self._box = table, imported, seed, Box(table.inputs.values())

    def design(self, count: int) -> None:
        known = self._known()
        points = fill_space(known, count, self._seed)
        if Origin.DESIGN not in self._table.columns["origin"]:
            inside = _MARGIN + (1 - 2 * _MARGIN) * fill_space(known[:0], _INTERIOR_CANDIDATES, self._seed)
            inside = inside[unseen(inside, known)][: min(_INTERIOR, count)]
            points[: len(inside)] = inside
        self._table.propose(self._box.from_unit(points), 0, [Origin.DESIGN] * count)

    def grid(self, intervals: Sequence[int]) -> None:
        """Its first rows are spread over the box, so that a solver is not given up for failing along one edge."""
        points = np.random.default_rng(self._seed).permutation(grid(intervals))
        points = points[unseen(points, self._known())]
        self._table.propose(self._box.from_unit(points), 0, [Origin.DESIGN] * len(points))

    def queries_among(self, points: int) -> int:
        return points - points // _DESIGN_EVERY

    def plan(self, verdict: Verdict) -> Planned:
        """The queries in their order, with space-filling points among them."""
        known, region = self._known(), verdict.model.excluded
        queries = verdict.queries[unseen(self._box.to_unit(verdict.queries), known)]
        known, every = np.vstack([known, self._box.to_unit(queries)]), _DESIGN_EVERY - 1
        design = fill_space(known, len(verdict.queries) // every, self._seed, region.surrounds if region else None)
        planned = [(Origin.QUERY, point) for point in queries.tolist()]
        for number, point in enumerate(self._box.from_unit(design).tolist()):
            planned.insert(number * _DESIGN_EVERY + every, (Origin.DESIGN, point))
        return tuple(planned)

    def outside(self, planned: Planned, model: Surrogate) -> Planned:
        """Those that `model` does not exclude."""
        excluded = model.excludes(np.reshape([point for _, point in planned], (-1, len(model.inputs))))
        return tuple(entry for entry, out in zip(planned, excluded, strict=True) if not out)

    def propose(self, planned: Sequence[tuple[Origin, list[float]]], round: int) -> None:
        if planned:
            origins, points = zip(*planned, strict=True)
            self._table.propose(np.array(points), round, origins)

    def _known(self) -> np.ndarray:
        return self._box.to_unit(np.vstack([table.matrix(table.inputs) for table in (self._table, self._imported)]))
