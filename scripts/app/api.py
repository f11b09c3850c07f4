"""The Python twins of the commands. Imports are local, so that each call loads only what it uses."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from itertools import islice, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simjury.engine.campaign.status import DELIVERED, TABLE, State, Status, read_status
from simjury.engine.errors import SimjuryError
from simjury.engine.store.lease import wait_until_free
from simjury.engine.store.marker import FORMAT, has_marker, read_marker, require_store_or_nothing

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from simjury.engine.campaign.settings import Config
    from simjury.engine.config import Overrides
    from simjury.engine.problem import Problem
    from simjury.engine.surrogate.model import Surrogate

PathLike = str | os.PathLike[str]
_MOST_WORKERS = 1024


def run(
    config: PathLike,
    store: PathLike,
    *,
    set: Overrides = (),
    workers: int | None = None,
    progress: Callable[[Status], None] | None = None,
) -> Status:
    """Run or resume a campaign, and return its final status.

    `config` is a TOML file or a bundled name, and `set` overrides its keys: `{"campaign.budget": 500}`.
    `workers` defaults to every CPU. `progress` is called whenever the status changes.
    """
    from simjury.actors.job import Job
    from simjury.actors.local import run_locally
    from simjury.engine.config import load_config

    settings, root = load_config(config, set), Path(store).absolute()
    if workers is not None and not 1 <= workers <= _MOST_WORKERS:
        raise SimjuryError(f"--workers must lie between 1 and {_MOST_WORKERS}, not {workers}")
    problem = _load_problem_for_box(settings, config)
    require_store_or_nothing(root)
    wait_until_free(root)

    before = read_marker(root).commit if has_marker(root) else 0
    if before:
        from simjury.engine.campaign.ledger import restore

        # This refuses another campaign's store, and spares a finished one the start of Ray.
        now = restore(root, read_marker(root), settings, problem.solver).status
        if now.state != State.RUNNING and now == read_status(root):
            return now

    shown = None

    def report() -> None:
        nonlocal shown
        if progress and has_marker(root) and read_marker(root).commit > before and (now := read_status(root)) != shown:
            progress(shown := now)

    run_locally(Job(settings, problem.solver, root, workers, Path.home(), Path.cwd()), report)
    report()
    return read_status(root)


def _load_problem_for_box(settings: Config, source: PathLike) -> Problem:
    """Refuse a box with an impossible corner before anything is started."""
    try:
        problem = settings.load_problem()
        for corner in islice(product(*((bounds.min, bounds.max) for bounds in settings.inputs.values())), 4096):
            problem.check(dict(zip(settings.inputs, corner, strict=True)))
    except SimjuryError as error:
        raise SimjuryError(f"{source}: {error}") from error
    return problem


def status(store: PathLike) -> Status:
    """Where the campaign in `store` stands. It may be running."""
    return read_status(Path(store))


def simulate(config: PathLike, points: Any, *, set: Overrides = ()) -> pd.DataFrame:
    """The solver's own outputs after the input columns, at any valid points, inside the box or not.

    `points` is a CSV path, DataFrame, dict of columns or array. A failed row gets NaN, and a warning says why.
    """
    import numpy as np
    from threadpoolctl import threadpool_limits

    from simjury.engine.config import load_config
    from simjury.engine.points.table import read_points
    from simjury.engine.problem import run_simulation

    settings = load_config(config, set)
    problem = settings.load_problem()
    table = read_points(points, settings.inputs, optional=problem.solver.fixed)
    rows = table.frame.to_dict("records")
    for row, point in enumerate(rows):
        try:
            problem.check(point)
        except SimjuryError as error:
            raise SimjuryError(f"{table.name_row(row)}: {error}") from error
    columns: dict[str, list[Any]] = {name: [] for name in settings.outputs}
    with threadpool_limits(1):  # as in a worker
        for row, point in enumerate(rows):
            result = run_simulation(problem, point, settings.outputs)
            if result.failure:
                warnings.warn(f"{table.name_row(row)} failed: {result.failure}", RuntimeWarning, stacklevel=2)
            for name, column in columns.items():
                column.append(np.asarray(result.outputs.get(name, np.nan))[()])
    return table.frame.assign(**columns)


def load(model: PathLike) -> Surrogate:
    """The surrogate in a store or in a model file. From a campaign that has not finished, it is the latest."""
    from simjury.engine.store.models import read_model
    from simjury.engine.surrogate.model import Surrogate

    path = Path(model)
    if path.is_file():
        return Surrogate.read(path)
    if not path.exists():
        raise SimjuryError(f"{model}: no such store or model file; `simjury run CONFIG --store {model}` makes one")
    marker, state = read_marker(path), read_status(path)
    if DELIVERED not in marker.models:
        raise SimjuryError(f"{model} has no model yet (its state is {state.state}); let `simjury run` get further")
    surrogate = read_model(path, marker, DELIVERED)
    if not state.succeeded:
        message = f"{model} has not converged (its state is {state.state}); this model's claimed error is "
        warnings.warn(f"{message}{surrogate.claimed_error:.2%}", RuntimeWarning, stacklevel=2)
    return surrogate


def predict(model: PathLike, points: Any, *, extrapolate: bool = False) -> pd.DataFrame:
    """`load(model).predict(points)`."""
    return load(model).predict(points, extrapolate=extrapolate)


def open_store(store: PathLike, table: str = TABLE, *, pending: bool = False) -> xr.Dataset:
    """A table's committed rows, in memory, with the campaign's record as attributes.

    Proposals that have no result yet are left out unless `pending` is set.
    """
    import xarray as xr

    from simjury.engine.store.reader import read_table
    from simjury.engine.store.table import RowStatus

    root = Path(store)
    marker = read_marker(root)
    columns = read_table(root, marker, table)
    dataset = xr.Dataset({name: (c.dimensions, c.values, c.attributes) for name, c in columns.items()})
    dataset.attrs = {
        "format": FORMAT,
        "solver_version": marker.tables[table].solver_version,
        "config": marker.record.get("config"),
        "versions": marker.record.get("versions"),
        "history": marker.record.get("checkpoint", {}).get("history"),
    }
    return dataset if pending else dataset.isel(row=columns["status"].values != RowStatus.PENDING)
