"""How an analysis gets its simulations."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from simjury.api import PathLike
from simjury.engine.errors import SimjuryError

if TYPE_CHECKING:
    from simjury.engine.analysis.stored_solver import StoredSolver
    from simjury.engine.config.settings import Config


class Running(TypedDict, total=False):
    """The keyword arguments that every analysis takes."""

    budget: int | None  # the most new simulations; by default, the config's campaign.budget
    workers: int | None  # the most at once; by default they fill the CPUs
    address: str | None  # HOST:PORT of a Ray cluster to simulate on; by default they run on this machine, with no Ray
    reuse: PathLike | None  # another store of the same physics
    progress: Callable[[str], None] | None  # is told how many will be run, and how far that has got


def open_stored_solver(
    config: Config,
    store: PathLike | None,
    budget: int | None = None,
    workers: int | None = None,
    address: str | None = None,
    reuse: PathLike | None = None,
    progress: Callable[[str], None] | None = None,
) -> StoredSolver:
    """The config's solver, with its results kept in `store`. The other arguments are those of `Running`."""
    from simjury.actors.launch import RayLaunch
    from simjury.engine.analysis.stored_solver import StoredSolver
    from simjury.engine.execute.workers import require_workers

    if store is None:
        raise SimjuryError("give `store=DIR`, a folder in which the simulations are kept")
    if budget is not None and budget < 0:
        raise SimjuryError(f"`budget=` must not be negative, but is {budget}")
    require_workers(workers)
    launch = RayLaunch(workers, address) if address else None
    return StoredSolver(config, Path(store), budget, workers, None if reuse is None else Path(reuse), progress, launch)
