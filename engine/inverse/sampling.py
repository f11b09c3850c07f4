"""The sample stages of an inverse campaign: fixed designs, in which each dear row repeats the cheap row of its id."""

from collections.abc import Mapping

import numpy as np
from scipy.stats import qmc

from simjury.engine.campaign.stages import Sample
from simjury.engine.errors import SimjuryError
from simjury.engine.inverse.settings import CHEAP, InverseConfig
from simjury.engine.problem import Result
from simjury.engine.solver.setup import Setup
from simjury.engine.store.table import Origin, Table
from simjury.engine.variables import Box

_FIRST_FEW = 8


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
        if columns.keys() >= {*table.inputs, *table.outputs}:
            known = {tuple(point): row for row, point in enumerate(zip(*map(columns.get, table.inputs), strict=True))}
            for row in sorted(table.pending):
                if (twin := known.get(tuple(self.points[row]))) is not None:
                    outputs = {name: columns[name][twin] for name in table.outputs}
                    table.settle(row, Result(outputs, np.nan, started=np.nan, worker=-1))

    def ask(self, workers: int = 1) -> list[Sample]:
        table, asked, self._asked = self.table, self._asked, True
        if table.failed == table.settled > 0 and table.pending.isdisjoint(range(_FIRST_FEW)):
            cause = table.columns["failure"][0]
            raise SimjuryError(f"the first {table.failed} simulations of '{self.name}' all failed; row 0: {cause}")
        return [] if asked else [Sample({row: table.point(row) for row in sorted(table.pending)})]

    def tell(self, results: Mapping[int, Result]) -> None:
        for row, result in results.items():
            self.table.settle(row, result)
