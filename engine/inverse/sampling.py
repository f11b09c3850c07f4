"""The sample stages of an inverse campaign: fixed designs, in which each dear row repeats the cheap row of its id."""

from collections.abc import Mapping

import numpy as np
from scipy.stats import qmc

from simjury.engine.campaign.first_runs import require_a_success
from simjury.engine.campaign.stages import Sample
from simjury.engine.inverse.settings import CHEAP, InverseConfig
from simjury.engine.problem import Result
from simjury.engine.solver.setup import Setup
from simjury.engine.store.table import NO_WORKER, Origin, RowStatus, Table
from simjury.engine.variables import Box


def design(config: InverseConfig, name: str) -> np.ndarray:
    """The points of one table. Each variant takes the next block of the family's Sobol sequence."""
    settings, inputs, (level, _, family) = config.method.inverse, config.levels[name].inputs, name.partition("-")
    edges, place = np.cumsum([0, *config.shares.values()]), list(config.shares).index(family)
    totals = [settings.cheap_simulations] if level == CHEAP else settings.counts
    counts = [int(np.diff(np.round(edges * total + 1e-9))[place]) for total in totals]
    own = [span for key, span in inputs.items() if key not in settings.variants[0]]
    sobol = qmc.Sobol(len(own), rng=np.random.default_rng([settings.seed, *family.encode()]))
    unit = sobol.random_base2(sum(counts).bit_length())[: sum(counts)]
    variants = np.array([[variant[key] for key in settings.variants[0]] for variant in settings.variants])
    return np.hstack([Box(own).from_unit(unit), np.repeat(variants[: len(counts)], counts, axis=0)])


class Sampling:
    """Asks once for all of a table's rows that have no result."""

    def __init__(self, name: str, setup: Setup, points: np.ndarray) -> None:
        self.name, self.setup, self.points = name, setup, points
        self.table = Table(setup.inputs, setup.outputs, setup.solver.version if setup.solver else "")
        self.restored = self._asked = False

    def propose(self) -> None:
        new = self.points[len(self.table) :]
        self.table.propose(new, 0, [Origin.DESIGN] * len(new))

    def adopt(self, columns: Mapping[str, np.ndarray]) -> None:
        """Take the good results of another table of the same physics, where its points are ours."""
        table = self.table
        names = [name for name, output in table.outputs.items() if _has(columns, name, output.shape)]
        for row, twin in self.twins(columns).items():
            if row in table.pending:
                table.borrow(row, {name: columns[name][twin] for name in names})

    def twins(self, columns: Mapping[str, np.ndarray]) -> dict[int, int]:
        """For each of our points that another table has a result for, its place in that table.

        Only the scalar outputs are needed. Arrays are not learnt, and a model file does not keep them.
        """
        inputs = self.table.inputs
        scalars = [name for name, output in self.table.outputs.items() if not output.shape]
        if not all(_has(columns, name, ()) for name in (*inputs, *scalars)):
            return {}
        known = {point: place for place, point in enumerate(zip(*(columns[name] for name in inputs), strict=True))}
        return {row: known[point] for row, point in enumerate(map(tuple, self.points)) if point in known}

    def ask(self, workers: int = 1) -> list[Sample]:
        table = self.table
        if table.failed:
            require_a_success(table, untried_rows(table.columns), self.name)
        if self._asked:
            return []
        self._asked = True
        return [Sample({row: table.point(row) for row in sorted(table.pending)})]

    def tell(self, results: Mapping[int, Result]) -> None:
        for row, result in results.items():
            self.table.settle(row, result)


def untried_rows(columns: Mapping[str, np.ndarray]) -> range:
    """The rows after the last that was reused. A gap before it is a point that failed in the earlier campaign too."""
    idle = np.flatnonzero(columns["worker"] == NO_WORKER)
    reused = idle[columns["status"][idle] == RowStatus.OK]
    return range(reused.max(initial=-1) + 1, len(columns["row"]))


def _has(columns: Mapping[str, np.ndarray], name: str, shape: tuple[int, ...]) -> bool:
    return name in columns and columns[name].shape[1:] == shape
