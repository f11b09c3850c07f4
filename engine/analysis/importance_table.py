"""The importance of each input to each output, from results on a grid: simulated, or in a user's own table."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from simjury.engine.analysis.checked_outputs import simulate_checked
from simjury.engine.analysis.importance import Neighbours, feature_importance

if TYPE_CHECKING:
    from simjury.engine.analysis.stored_solver import StoredSolver


@dataclass(frozen=True, eq=False)
class GridResults:
    """A problem's outputs at the points of a grid, which may have holes."""

    x: np.ndarray  # (points, inputs), in any units
    y: np.ndarray  # (points, outputs), and NaN where a run failed
    outputs: Sequence[str]
    floors: Sequence[float]  # of each output

    @classmethod
    def simulate(cls, solver: StoredSolver, unit: np.ndarray) -> GridResults:
        """All scalar outputs of the solver's config, at points of the unit cube."""
        outputs = solver.config.learnt
        y = simulate_checked(solver, solver.box.from_unit(unit), outputs)
        return cls(unit, y, list(outputs), [output.floor for output in outputs.values()])


def importance_table(results: GridResults, groups: Mapping[str, Sequence[int]]) -> pd.DataFrame:
    """A column for each output, and a row for each of the `groups` of input columns that are neglected at once."""
    rows = []
    for label, varied in groups.items():
        neighbours = Neighbours(results.x, varied)
        by_output = zip(results.y.T, results.floors, strict=True)
        importances = [feature_importance(neighbours, y, floor) for y, floor in by_output]
        if any(map(math.isnan, importances)):
            message = f"no two results differ only in {label}, so its importance is unknown; they must lie on a grid"
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        rows.append([label, *importances])
    return pd.DataFrame(rows, columns=["neglected", *results.outputs])
