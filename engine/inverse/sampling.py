"""The tables of an inverse campaign: fixed designs, in which each high-fidelity row repeats the low one of its id."""

from itertools import takewhile

import numpy as np
from scipy.stats import qmc

from simjury.engine.config.settings import Config
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.inverse.config import InverseConfig
from simjury.engine.models.inverse.simulations import SimulatedRows
from simjury.engine.models.inverse.spec import LOW_FIDELITY
from simjury.engine.space.variables import Box
from simjury.engine.store.table import NO_WORKER, Origin
from simjury.engine.study.level import Columns, Level
from simjury.engine.study.physics import Physics, changed_constants, changed_physics
from simjury.engine.study.record import LevelRecord

_TIE_BREAK = 1e-9  # so that half a simulation is always rounded up


def design(config: InverseConfig, name: str) -> np.ndarray:
    """The points of the table `name`. Each variant takes the next block of the family's Sobol sequence."""
    settings = config.spec.inverse
    fidelity, _, family = name.partition("-")
    totals = [settings.cheap_simulations] if fidelity == LOW_FIDELITY else settings.counts
    counts = [_share_of(total, config, family) for total in totals]
    varied = list(settings.variants[0])
    ranges = [span for key, span in config.levels[name].inputs.items() if key not in varied]
    sobol = qmc.Sobol(len(ranges), rng=np.random.default_rng([settings.seed, *family.encode()]))
    unit = sobol.random_base2(sum(counts).bit_length())[: sum(counts)]  # it is drawn in a power of two
    variants = np.array([[variant[key] for key in varied] for variant in settings.variants])
    variant_of_each_row = np.repeat(variants[: len(counts)], counts, axis=0)
    return np.hstack([Box(ranges).from_unit(unit), variant_of_each_row])


def _share_of(total: int, config: InverseConfig, family: str) -> int:
    """A family's whole number of simulations. Those of all families add up to `total`."""
    edges = np.cumsum([0, *config.shares.values()])
    counts = np.diff(np.round(edges * total + _TIE_BREAK))
    return int(counts[list(config.shares).index(family)])


class Sampling(Level):
    """A study that simulates `points`, each in the row of its index."""

    def __init__(self, config: Config, problem: FrozenProblem, name: str, points: np.ndarray) -> None:
        super().__init__(config, problem, name)
        self.points = points

    def propose(self) -> None:
        """Add the points that the table lacks."""
        new = self.points[len(self.table) :]
        self.table.propose(new, 0, [Origin.DESIGN] * len(new))

    def adopt(self, other: SimulatedRows) -> None:
        """Take the results of another table, as far as they hold at our points."""
        table = self.table
        names = [name for name, output in table.outputs.items() if _has(other.columns, name, output.shape)]
        for row, twin in self.twins(other).items():
            if row in table.pending:
                table.borrow(row, {name: other.columns[name][twin] for name in names})

    def twins(self, other: SimulatedRows) -> dict[int, int]:
        """For each of our points that another table of the same physics has a result for, its place in that table.

        Only the scalar outputs are needed. Arrays are not learnt, and a model file does not keep them.
        """
        inputs = self.config.inputs
        if not self._has_physics(Physics.from_json(other.physics)):
            return {}
        if not all(_has(other.columns, name, ()) for name in (*inputs, *self.config.learnt)):
            return {}
        their_points = zip(*(other.columns[name] for name in inputs), strict=True)
        places = {point: place for place, point in enumerate(their_points)}
        return {row: places[point] for row, point in enumerate(map(tuple, self.points)) if point in places}

    def changed_scope(self, stored: LevelRecord, simulations: Columns | None) -> list[str]:
        """The stored rows must be the first of ours. So a table may grow, whatever that does to its ranges."""
        if simulations is None:
            return []
        if _cell_shapes(simulations) != _cell_shapes(self.table.columns):
            return ["the inputs or outputs changed"]
        stored_points = np.column_stack([simulations[name] for name in self.config.inputs])
        if not np.array_equal(stored_points, self.points[: len(stored_points)]):
            return ["it has other points"]
        return []

    def rows_that_test_the_solver(self) -> range:
        """The rows after the last reused one. Any before it that were not reused failed in the earlier campaign too."""
        reused = np.flatnonzero(self.table.ok & (self.table.columns["worker"] == NO_WORKER))
        return range(reused.max(initial=-1) + 1, len(self.table))

    def describe_failures(self, first: int) -> str:
        return f"simulations of '{self.name}' all failed; row {first}"

    def _has_physics(self, other: Physics) -> bool:
        # A further input would make its results those of other points. The units list the inputs first.
        their_inputs = takewhile(lambda name: name not in self.config.outputs, other.units)
        if set(their_inputs) != set(self.config.inputs) or other.files != self.physics.files:
            return False
        return not (changed_physics(other, self.physics) or changed_constants(other, self.physics))


def _has(columns: Columns, name: str, shape: tuple[int, ...]) -> bool:
    """Whether there is a column `name` whose cells have this shape."""
    return name in columns and columns[name].shape[1:] == shape


def _cell_shapes(columns: Columns) -> dict[str, tuple[int, ...]]:
    return {name: values.shape[1:] for name, values in columns.items()}
