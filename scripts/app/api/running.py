"""`run`."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice, product
from pathlib import Path
from typing import TYPE_CHECKING

from simjury.api import PathLike
from simjury.engine.campaign.status import State, Status, read_status
from simjury.engine.errors import SimjuryError
from simjury.engine.store.lease import wait_until_free
from simjury.engine.store.marker import has_marker, read_marker, require_store_or_nothing

if TYPE_CHECKING:
    from simjury.engine.campaign.settings import Config
    from simjury.engine.config import Overrides
    from simjury.engine.problem import Solver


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
    from simjury.actors.local import call_orchestrator
    from simjury.engine.config import load_config

    settings, root = load_config(config, set), Path(store).absolute()
    job = Job(settings, _check_problem(settings, config), workers)
    require_store_or_nothing(root)
    wait_until_free(root)

    before = _commits(root)
    if before:
        from simjury.engine.campaign.ledger import restore

        # This refuses another campaign's store, and spares a finished one the start of Ray.
        resumed = restore(root, read_marker(root), settings, job.solver).status
        if resumed.state != State.RUNNING and resumed == read_status(root):
            return resumed

    shown = None

    def report() -> None:
        nonlocal shown
        if progress and _commits(root) > before and (now := read_status(root)) != shown and now.budget:
            progress(shown := now)

    call_orchestrator("run", job, root, report)
    report()
    return read_status(root)


def _commits(root: Path) -> int:
    return read_marker(root).commit if has_marker(root) else 0


def _check_problem(settings: Config, source: PathLike) -> Solver:
    """Refuse a problem that cannot be loaded, or a box with an impossible corner, before anything is started."""
    corners = product(*((bounds.min, bounds.max) for bounds in settings.inputs.values()))
    try:
        problem = settings.load_problem()
        for corner in islice(corners, 4096):
            problem.check(dict(zip(settings.inputs, corner, strict=True)))
    except SimjuryError as error:
        raise SimjuryError(f"{source}: {error}") from error
    return problem.solver
