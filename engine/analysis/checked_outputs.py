"""Simulated outputs that are fit to be compared by their relative differences."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from simjury.engine.space.variables import Output, require_floors

if TYPE_CHECKING:
    from simjury.engine.analysis.stored_solver import StoredSolver


def simulate_checked(solver: StoredSolver, points: np.ndarray, outputs: Mapping[str, Output]) -> np.ndarray:
    """These `outputs` at (points, inputs), and NaN where the solver fails.

    It warns of failures, and refuses an output that reaches zero and has no floor.
    """
    columns = [list(solver.config.learnt).index(name) for name in outputs]
    y = solver.results(points)[:, columns]
    failed = np.isnan(y).any(axis=1)
    if failed.any():
        first = solver.explain_failure(points[failed][0])
        message = f"{failed.sum():,} of {len(y):,} points failed, and are left out; the first at {first}"
        warnings.warn(message, RuntimeWarning, stacklevel=4)
    if not failed.all():
        require_floors(outputs, y[~failed])
    return y
