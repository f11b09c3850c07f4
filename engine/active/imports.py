"""A campaign's results from elsewhere. They train the committee once a sample of them has been simulated again."""

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.config.settings import Config
from simjury.engine.errors import SimjuryError
from simjury.engine.space.design import SAME_POINT, unseen
from simjury.engine.space.variables import Box, floors, relative_error
from simjury.engine.store.table import Origin, Table
from simjury.engine.study.checkpoint import Checkpoint
from simjury.engine.study.imported import ImportedResults

_SPOT_CHECKS = 5
_TOLERANCE_IF_NONE = 0.002
_LEAST_FLOOR = 1e-300  # so that two zeros match


class Imports:
    """The table of imported results. Spot checks become rows of the campaign's own table, `simulations`."""

    def __init__(self, config: Config, simulations: Table) -> None:
        self._config = config
        self._simulations = simulations
        self._box = Box(config.inputs.values())
        self.table = Table(config.inputs, config.learnt)

    def usable(self, checkpoint: Checkpoint) -> tuple[np.ndarray, np.ndarray]:
        """The points and the outputs of the verified rows, other than those that have been proposed since."""
        table = self.table
        rows = np.flatnonzero(table.ok[: checkpoint.verified])
        if len(rows):
            rows = rows[unseen(self._unit(table)[rows], self._unit(self._simulations))]
        return table.matrix(table.inputs)[rows], table.matrix(table.outputs)[rows]

    def adopt(self, results: ImportedResults, checkpoint: Checkpoint) -> None:
        """Add the results that are new, and propose their spot checks. Doing so twice changes nothing."""
        table = self.table
        new = self._new_among(results)
        if not len(new):
            return
        count = 0 if results.trusted else min(_SPOT_CHECKS, len(new))
        if count > max(0, self._config.campaign.budget - len(self._simulations)):
            raise SimjuryError(f"imported results need {count} simulations as spot checks; raise campaign.budget")
        rows = table.propose(results.x[new], checkpoint.round, [Origin.IMPORTED] * len(new))
        for row, values in zip(rows, results.y[new], strict=True):
            table.borrow(row, dict(zip(table.outputs, values, strict=True)))
        if count:
            self._propose_spot_checks(rows, count, checkpoint)
        if not checkpoint.spot_checks:
            checkpoint.verified = len(table)

    def verify(self, checkpoint: Checkpoint) -> None:
        """With all spot checks in, accept the rows that wait for them, or reject those rows and raise an error."""
        checks, rows = np.transpose(checkpoint.spot_checks)
        waiting = range(checkpoint.verified, len(self.table))
        checkpoint.spot_checks = ()
        checkpoint.verified = len(self.table)
        if self._simulations.ok[checks].any():
            fault = self._mismatch(checks, self.table.matrix(self.table.outputs)[rows])
        else:
            cause = self._simulations.columns["failure"][checks[0]]
            fault = f"the imported results are not used, since all their spot checks failed; the first: {cause}"
        if fault:
            self.table.reject(waiting)
            raise SimjuryError(fault)

    def _new_among(self, results: ImportedResults) -> np.ndarray:
        """The indices of the results at points that neither table has. Those at simulated points must match."""
        unit = self._box.to_unit(results.x)
        new = unseen(unit, self._unit(self.table)[self.table.ok])
        distance, twins = KDTree(self._unit(self._simulations)).query(unit[new], distance_upper_bound=SAME_POINT)
        simulated = np.isfinite(distance)
        fault = "" if results.trusted else self._mismatch(twins[simulated], results.y[new[simulated]])
        if fault:
            raise SimjuryError(fault)
        return new[~simulated]

    def _propose_spot_checks(self, rows: range, count: int, checkpoint: Checkpoint) -> None:
        """One from each part of the imported `rows`, since files are often pasted together from several studies."""
        rng = np.random.default_rng(self._config.campaign.seed)
        chosen = [int(rng.choice(part)) for part in np.array_split(rows, count)]
        points = self.table.matrix(self.table.inputs)[chosen]
        checks = self._simulations.propose(points, checkpoint.round, [Origin.SPOT_CHECK] * count)
        checkpoint.spot_checks += tuple(zip(checks, chosen, strict=True))

    def _unit(self, table: Table) -> np.ndarray:
        return self._box.to_unit(table.matrix(table.inputs))

    def _mismatch(self, rows: np.ndarray, given: np.ndarray) -> str:
        """Why the outputs `given` do not match these rows of simulations, or an empty text if they do."""
        outputs = self._config.learnt
        # Half the tolerance leaves room for the rounding of a spreadsheet.
        limit = (self._config.campaign.tolerance or _TOLERANCE_IF_NONE) / 2
        true = self._simulations.matrix(outputs)[rows]
        errors = np.nan_to_num(relative_error(given, true, floors(outputs) + _LEAST_FLOOR))
        if errors.max(initial=0) <= limit:
            return ""
        index, column = np.unravel_index(errors.argmax(), errors.shape)
        return (
            f"the imported results do not match this solver, and are not used: at "
            f"{self._simulations.describe_point(rows[index])} they give "
            f"{list(outputs)[column]} = {given[index, column]:.6g}, but it gives {true[index, column]:.6g} "
            f"(more than {100 * limit:.3g}% apart); correct them, or repeat the command without `import_=`"
        )
