"""Results from elsewhere. They train the committee once a sample of them has been simulated again."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from simjury.engine.campaign.checkpoint import Checkpoint
from simjury.engine.campaign.design import SAME_POINT, unseen
from simjury.engine.campaign.settings import Config
from simjury.engine.errors import SimjuryError
from simjury.engine.store.table import Origin, Table
from simjury.engine.variables import Box, floors, relative_error

_SPOT_CHECKS = 5


@dataclass(frozen=True, eq=False)
class Existing:
    """Points in the box, and the learnt outputs there."""

    x: np.ndarray
    y: np.ndarray
    trusted: bool = False  # it comes from a store of this very problem
    level: str = ""  # the fidelity that it is for, if not the config's own problem
    failed: np.ndarray | None = None  # the points at which that store's solver failed


class Imports:
    def __init__(self, config: Config, simulations: Table) -> None:
        self._config, self._simulations, self._box = config, simulations, Box(config.inputs.values())
        self.table = Table(config.inputs, config.learnt)

    def usable(self, checkpoint: Checkpoint) -> tuple[np.ndarray, np.ndarray]:
        """Points and outputs of the verified rows, other than those that have been proposed since."""
        rows = np.flatnonzero(self.table.ok[: checkpoint.verified])
        if len(rows):
            rows = rows[unseen(self._unit(self.table)[rows], self._unit(self._simulations))]
        return self.table.matrix(self.table.inputs)[rows], self.table.matrix(self.table.outputs)[rows]

    def adopt(self, existing: Existing, checkpoint: Checkpoint) -> Checkpoint:
        """Add the rows that are new, and propose their spot checks. Doing so twice changes nothing."""
        simulations, table, unit = self._simulations, self.table, self._box.to_unit(existing.x)
        new = unseen(unit, self._unit(table)[table.ok])
        distance, twins = KDTree(self._unit(simulations)).query(unit[new], distance_upper_bound=SAME_POINT)
        known = np.isfinite(distance)
        if not existing.trusted and (fault := self._mismatch(twins[known], existing.y[new[known]])):
            raise SimjuryError(fault)
        if not len(new := new[~known]):
            return checkpoint
        count = 0 if existing.trusted else min(_SPOT_CHECKS, len(new))
        if count > max(0, self._config.campaign.budget - len(simulations)):
            raise SimjuryError(f"imported results need {count} simulations as spot checks; raise campaign.budget")
        rows = table.propose(existing.x[new], checkpoint.round, [Origin.IMPORTED] * len(new))
        for row, values in zip(rows, existing.y[new], strict=True):
            table.borrow(row, dict(zip(table.outputs, values, strict=True)))
        # One from each part of the file, since files are often pasted together from several studies.
        rng = np.random.default_rng(self._config.campaign.seed)
        chosen = [int(rng.choice(part)) for part in np.array_split(rows, count)] if count else []
        checks = simulations.propose(table.matrix(table.inputs)[chosen], checkpoint.round, [Origin.SPOT_CHECK] * count)
        spot_checks = (*checkpoint.spot_checks, *zip(checks, chosen, strict=True))
        return replace(checkpoint, spot_checks=spot_checks, verified=checkpoint.verified if spot_checks else len(table))

    def verify(self, checkpoint: Checkpoint) -> tuple[Checkpoint, str]:
        """With all spot checks in, accept the rows that wait for them, or reject them and say why."""
        checks, rows = np.transpose(checkpoint.spot_checks)
        fault = self._mismatch(checks, self.table.matrix(self.table.outputs)[rows])
        if not self._simulations.ok[checks].any():
            cause = self._simulations.columns["failure"][checks[0]]
            fault = f"the imported results are not used, since all their spot checks failed; the first: {cause}"
        if fault:
            self.table.reject(range(checkpoint.verified, len(self.table)))
        return replace(checkpoint, spot_checks=(), verified=len(self.table)), fault

    def _unit(self, table: Table) -> np.ndarray:
        return self._box.to_unit(table.matrix(table.inputs))

    def _mismatch(self, rows: np.ndarray, given: np.ndarray) -> str:
        """Half the tolerance leaves room for the rounding of a spreadsheet."""
        outputs, limit = self._config.learnt, (self._config.campaign.tolerance or 0.002) / 2
        true = self._simulations.matrix(outputs)[rows]
        errors = np.nan_to_num(relative_error(given, true, floors(outputs) + 1e-300))
        if errors.max(initial=0) <= limit:
            return ""
        index, column = np.unravel_index(errors.argmax(), errors.shape)
        point = ", ".join(f"{name} = {value:.6g}" for name, value in self._simulations.point(rows[index]).items())
        return (
            f"the imported results do not match this solver, and are not used: at {point} they give "
            f"{list(outputs)[column]} = {given[index, column]:.6g}, but it gives {true[index, column]:.6g} "
            f"(more than {100 * limit:.3g}% apart); correct them, or repeat the command without --import"
        )
