"""A model against a solver, on the levels of a grid."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from simjury.engine.analysis.checked_outputs import simulate_checked
from simjury.engine.analysis.grids import Grids, WorstOfLevel
from simjury.engine.analysis.matching import model_points
from simjury.engine.analysis.stored_solver import StoredSolver
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Output, floors, relative_error


def worst_errors(model: Surrogate, solver: StoredSolver, grids: Grids, outputs: Mapping[str, Output]) -> pd.DataFrame:
    """A row for each output and level, with the model's worst error and where it lies.

    Points in the model's failing region are not simulated. They are left out, as are those where the solver fails.
    """
    points = pd.DataFrame(solver.box.from_unit(grids.points()), columns=list(solver.config.inputs))
    x = model_points(points.assign(**solver.solver.fixed), model)
    claimed = ~model.excludes(x)
    simulated = simulate_checked(solver, points.to_numpy()[claimed], outputs)
    predicted = model.evaluate(x[claimed])[:, [list(model.outputs).index(name) for name in outputs]]
    errors = np.full((len(points), len(outputs)), np.nan)
    errors[claimed] = relative_error(np.nan_to_num(predicted, nan=np.inf), simulated, floors(outputs))
    rows = []
    for name, column in zip(outputs, errors.T, strict=True):
        for level, worst in enumerate(grids.worst(column)):
            rows.append(_row(name, level, worst, points))
    return pd.DataFrame(rows)


def _row(output: str, level: int, worst: WorstOfLevel, points: pd.DataFrame) -> dict[str, object]:
    place = {f"at_{name}": math.nan if worst.row is None else points[name][worst.row] for name in points}
    return {
        "output": output,
        "level": level,
        "intervals": "x".join(map(str, worst.intervals)),
        "points": worst.points,
        "left_out": worst.left_out,
        "error": worst.error,
        **place,
    }
