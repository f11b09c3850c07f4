"""`run`."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.api.reading import load_inverse
from simjury.engine.campaign.status import State, Status, read_status
from simjury.engine.errors import SimjuryError, naming_fidelity
from simjury.engine.store.lease import wait_until_free
from simjury.engine.store.marker import count_commits, read_marker, require_store_or_nothing

if TYPE_CHECKING:
    from simjury.actors.job import Job
    from simjury.engine.campaign.imports import Existing
    from simjury.engine.campaign.settings import Config
    from simjury.engine.config import Overrides
    from simjury.engine.inverse.campaign import InverseCampaign
    from simjury.engine.inverse.course import Plan
    from simjury.engine.solver.setup import Setup


def run(
    config: PathLike,
    store: PathLike,
    *,
    set: Overrides = (),
    workers: int | None = None,
    address: str | None = None,
    import_: Any = None,
    reuse: PathLike | None = None,
    progress: Callable[[Status], None] | None = None,
) -> Status:
    """Run or resume a campaign, and return its final status.

    `config` is a TOML file or a bundled name, and `set` overrides its keys: `{"campaign.budget": 500}`.
    `workers` defaults to as many as fill the CPUs: this machine's, or those of the Ray cluster at `address`.
    `import_` is a table or store of existing results, to be spot-checked. `reuse` is a store of the same physics.
    A config with `[inverse]` takes no `import_`, and its `reuse` may be a model.
    `progress` is called whenever the status changes.
    """
    from simjury.actors.isolation import reach
    from simjury.actors.job import Job
    from simjury.engine.config import is_inverse, load_config
    from simjury.engine.solver.parallel import require_workers

    require_workers(workers)
    if is_inverse(config):
        if import_ is not None:
            raise SimjuryError("an inverse campaign takes no --import; --reuse takes another's simulations")
        plan = _plan_inverse(config, set, reuse)
        return run_course(plan, tuple(plan.setups.values()), store, workers, address, progress)
    settings, root = load_config(config, set), Path(store).absolute()
    require_store_or_nothing(root)
    setups = _check_levels(settings, config)
    counts = _count_workers(setups, workers, address)
    job = Job(settings, setups, root, counts, address, _read_existing(import_, reuse, settings, setups))
    wait_until_free(root)

    if count_commits(root) and (final := _final_status(settings, job)):
        return final
    if address:
        reach(address)
    _warn_of_idle_workers(settings, counts[-1] or 0)
    return _follow(job, progress)


def _final_status(settings: Config, job: Job) -> Status | None:
    """This refuses another campaign's store, and spares a finished one the start of Ray."""
    from simjury.engine.campaign.ledger import restore
    from simjury.engine.fidelity.ladder import Ladder

    restore(
        job.store, read_marker(job.store), ladder := Ladder(settings, job.setups[-1], job.setups[:-1]), job.existing
    )
    return ladder.status if ladder.status.state != State.RUNNING and ladder.status == read_status(job.store) else None


def run_course(
    plan: Plan,
    setups: tuple[Setup, ...],
    store: PathLike,
    workers: int | None = None,
    address: str | None = None,
    progress: Callable[[Status], None] | None = None,
) -> Status:
    """Run or resume an inverse campaign or a calibration."""
    from simjury.actors.isolation import reach
    from simjury.actors.job import Job
    from simjury.engine.inverse.course import fingerprint, has_sound_models, open_plan

    require_store_or_nothing(root := Path(store).absolute())
    wait_until_free(root)
    if count_commits(root):
        samplings, _ = open_plan(root, marker := read_marker(root), plan)
        same = marker.record.get("fingerprint") == fingerprint(plan)
        status = read_status(root)
        finished = same and status.succeeded and not any(each.table.pending for each in samplings)
        if finished and has_sound_models(root, marker):
            return status
    if address:
        reach(address)
    return _follow(Job(plan, setups, root, _count_workers(setups, workers, address), address), progress)


def _plan_inverse(source: PathLike, overrides: Overrides, reuse: PathLike | None) -> InverseCampaign:
    from simjury.engine.config import load_with
    from simjury.engine.inverse.campaign import InverseCampaign
    from simjury.engine.inverse.config import build_inverse
    from simjury.engine.inverse.reuse import stored_sheets

    config, setups = load_with(build_inverse, source, overrides), {}
    for name, level in config.levels.items():
        try:
            setups[name] = _check_problem(level)
        except SimjuryError as error:
            raise SimjuryError(f"{source}: for '{name}': {error}") from error
    if reuse is None:
        return InverseCampaign(config, setups)
    plan = InverseCampaign(config, setups, stored_sheets(Path(reuse)) or load_inverse(reuse).sheets)
    if not plan.count_reusable(plan.reuse):
        raise SimjuryError(
            f"--reuse {reuse}: it holds no simulations of this problem with these points and outputs; leave it out"
        )
    return plan


def _count_workers(setups: tuple[Setup, ...], workers: int | None, address: str | None) -> tuple[int | None, ...]:
    from simjury.engine.solver.parallel import count_workers

    return tuple(workers if address else count_workers(setup.problem.run, workers) for setup in setups)


def _follow(job: Job, progress: Callable[[Status], None] | None) -> Status:
    from simjury.actors.launch import run_job

    before, shown = count_commits(job.store), None

    def report() -> None:
        nonlocal shown
        if (
            progress
            and count_commits(job.store) > before
            and (now := read_status(job.store)) != shown
            and now.budget is not None
        ):
            progress(shown := now)

    try:
        run_job(job, report)
    finally:
        with suppress(SimjuryError):  # on a cluster, the orchestrator outlives the driver by a moment
            wait_until_free(job.store, patience=3)
    report()
    return read_status(job.store)


def _check_levels(settings: Config, source: PathLike) -> tuple[Setup, ...]:
    """Refuse what cannot work at any level, before Ray is started. Returns the setups, from cheap to dear."""
    try:
        if not settings.fidelities:
            return (_check_problem(settings),)
        from simjury.engine.fidelity.stacking import check_features

        setups = []
        for name, own in settings.levels.items():
            with naming_fidelity(name):
                setups.append(_check_problem(own))
        for (name, fidelity), dearer in zip(settings.fidelities.items(), setups[1:], strict=True):
            check_features(name, fidelity, dearer.inputs, dearer.solver.fixed if dearer.solver else {})
        return tuple(setups)
    except SimjuryError as error:
        raise SimjuryError(f"{source}: {error}") from error


def _check_problem(settings: Config) -> Setup:
    """The problem must load, and no corner of its box may be impossible."""
    from simjury.engine.solver.sandbox import Sandbox

    corners = islice(product(*((bounds.min, bounds.max) for bounds in settings.inputs.values())), 4096)
    with Sandbox(setup := settings.freeze()) as sandbox:
        if invalid := sandbox.first_invalid([dict(zip(settings.inputs, c, strict=True)) for c in corners]):
            raise SimjuryError(invalid[1])
        return replace(setup, solver=sandbox.start())


def _read_existing(
    table: Any, store: PathLike | None, settings: Config, setups: tuple[Setup, ...]
) -> tuple[Existing, ...]:
    if table is None and store is None:
        return ()
    from simjury.engine.campaign.sources import read_import, read_reuse

    reused = () if store is None else tuple(read_reuse(Path(store), settings, setups))
    return reused if table is None else (*reused, read_import(table, settings, setups[-1]))


def _warn_of_idle_workers(config: Config, workers: int) -> None:
    from simjury.engine.campaign.schedule import USUAL_BATCH

    campaign = config.campaign
    if workers >= USUAL_BATCH and campaign.lag is None and (campaign.order, campaign.rule) == ("repeatable", "default"):
        remedy = f"--set campaign.lag={4 * workers}, or --set campaign.order=arrival if the run need not repeat exactly"
        warnings.warn(
            f"some of {workers} workers will idle; to spend more simulations in less time, {remedy}", stacklevel=3
        )
