"""`simulate`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    import pandas as pd

    from simjury.actors.job import Job
    from simjury.engine.config import Overrides
    from simjury.engine.problem import Problem, Result

_WORTH_RAY = 30.0  # seconds of work left; starting Ray and its workers takes about a third of that
_WORTH_A_MESSAGE = 0.02  # seconds a simulation


def simulate(config: PathLike, points: Any, *, set: Overrides = (), workers: int | None = None) -> pd.DataFrame:
    """The input columns and the solver's own outputs, at any valid points, inside the box or not.

    `points` is a CSV path, DataFrame, dict of columns or array. A failed row gets NaN, and a warning says why.
    A short job runs in this process, and a long one on `workers` (by default, every CPU).
    """
    import numpy as np

    from simjury.actors.job import Job
    from simjury.engine.config import load_config
    from simjury.engine.points.table import read_points

    settings = load_config(config, set)
    problem = settings.load_problem()
    table = read_points(points, settings.inputs, optional=problem.solver.fixed)
    rows = table.frame.to_dict("records")
    for row, point in enumerate(rows):
        try:
            problem.check(point)
        except SimjuryError as error:
            raise SimjuryError(f"{table.name_row(row)}: {error}") from error
    results = _simulate_all(problem, Job(settings, problem.solver, workers), rows)
    for row, result in enumerate(results):
        if result.failure:
            warnings.warn(f"{table.name_row(row)} failed: {result.failure}", RuntimeWarning, stacklevel=2)
    return table.frame.assign(
        **{name: [np.asarray(result.outputs.get(name, np.nan))[()] for result in results] for name in settings.outputs}
    )


def _simulate_all(problem: Problem, job: Job, points: list[Mapping[str, float]]) -> list[Result]:
    from threadpoolctl import threadpool_limits

    from simjury.actors.local import call_orchestrator
    from simjury.engine.campaign.stages import Sample
    from simjury.engine.problem import run_simulation

    results: list[Result] = []
    # The first call may load libraries, whose threads can only be limited once they are there.
    results += [run_simulation(problem, point, job.config.outputs) for point in points[:1]]
    with threadpool_limits(1):
        for point in points[1:]:
            left, quickest = len(points) - len(results), min(result.seconds for result in results[-2:])
            if job.workers != 1 and left > 1 and quickest > max(_WORTH_A_MESSAGE, _WORTH_RAY / left):
                rest = call_orchestrator("simulate", job, Sample(dict(enumerate(points[len(results) :]))))
                return results + [rest[row] for row in range(left)]
            results.append(run_simulation(problem, point, job.config.outputs))
    return results
