"""`run`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simjury.api import PathLike
from simjury.api.load import load_inverse
from simjury.engine.errors import SimjuryError, prefixing_errors

if TYPE_CHECKING:
    from simjury.engine.active.multi_fidelity import MultiFidelityCampaign
    from simjury.engine.config.document import Overrides
    from simjury.engine.inverse.campaign import InverseCampaign
    from simjury.engine.study.status import Status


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
    """Run a campaign, or resume it. It may have several fidelities, or be an inverse campaign.

    Args:
        config: A TOML file, or a bundled name such as "pentagon".
        store: The folder in which the results and the model are kept.
        set: Overrides of the config's keys, such as `{"campaign.budget": 500}`.
        workers: The most simulations at once. By default they fill the CPUs of this machine, or of the cluster.
        address: HOST:PORT of a Ray cluster to join. By default a private Ray instance is started.
        import_: A table or a store of existing results. They are trained on if they pass a few spot checks.
            An inverse campaign takes none.
        reuse: A store of the same physics, whose results need no checks. For an inverse campaign it may be a model.
        progress: Is called with the status whenever that changes.

    Returns:
        The final status. Its `succeeded` is false if the budget was spent before the tolerance was met.

    Raises:
        SimjuryError: The config, the solver or the store is at fault. Nothing that was stored is lost.

    Example:
        >>> status = simjury.run("pentagon", "runs/pentagon", set={"campaign.tolerance": 0.01})
        >>> status.claimed_error <= 0.01
        True
    """
    from simjury.actors.launch import RayLaunch
    from simjury.engine.config.loading import is_inverse
    from simjury.engine.execute.workers import require_workers
    from simjury.engine.store.marker import require_store_or_nothing
    from simjury.engine.study.drive import run_to_end

    require_workers(workers)
    require_store_or_nothing(Path(store).absolute())
    plan = _inverse_campaign if is_inverse(config) else _campaign
    sequence = plan(config, set, import_, reuse)
    return run_to_end(sequence, Path(store), RayLaunch(workers, address), progress)


def _campaign(source: PathLike, overrides: Overrides, import_: Any, reuse: PathLike | None) -> MultiFidelityCampaign:
    from simjury.engine.active.multi_fidelity import MultiFidelityCampaign
    from simjury.engine.config.loading import load_config

    config = load_config(source, overrides)
    with prefixing_errors(str(source)):
        campaign = MultiFidelityCampaign.checked(config)
    campaign.read_results(None if reuse is None else Path(reuse), import_)
    return campaign


def _inverse_campaign(source: PathLike, overrides: Overrides, import_: Any, reuse: PathLike | None) -> InverseCampaign:
    from simjury.engine.config.loading import load_with
    from simjury.engine.inverse.campaign import InverseCampaign, stored_simulations
    from simjury.engine.inverse.config import build_inverse
    from simjury.engine.study.store import StudyStore

    if import_ is not None:
        raise SimjuryError("an inverse campaign takes no `import_=`; `reuse=` takes another's simulations")
    config = load_with(build_inverse, source, overrides)
    with prefixing_errors(str(source)):
        campaign = InverseCampaign.checked(config)
    if reuse is not None:
        campaign.reuse = stored_simulations(StudyStore(Path(reuse))) or list(load_inverse(reuse).simulations.values())
        if not campaign.can_reuse(campaign.reuse):
            raise SimjuryError(
                f"`reuse={reuse}`: it holds no simulations of this problem with these points and outputs; leave it out"
            )
    return campaign
