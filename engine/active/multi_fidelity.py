"""A campaign for each fidelity, run from low to high. A config without fidelities has just one."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from simjury.engine.active.campaign import Campaign
from simjury.engine.active.stacking import check_features, stack_on
from simjury.engine.config.settings import Config
from simjury.engine.errors import SimjuryError, naming_fidelity
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.models.stack import Stack
from simjury.engine.study.checks import check_problem
from simjury.engine.study.imported import ImportedResults
from simjury.engine.study.names import Kind
from simjury.engine.study.protocols import Drive, SequenceState, StudySequence
from simjury.engine.study.status import State, Status
from simjury.engine.study.store import StudyStore

_LARGE_POOL = 16  # workers, which the usual batch and lag cannot keep busy
_LAG_PER_WORKER = 4  # rows, which keep a large pool busy


class MultiFidelityCampaign(StudySequence):
    """Each campaign's model takes the predictions of the one before it as further inputs.

    A fidelity that spent its budget serves all the same: the next one's claim is checked against its own solver.

    Args:
        config: The campaign of the highest fidelity, which lists the others.
        problems: One for each of `config.levels`.
        imported: Results to add, if the store lacks them.
    """

    kind = Kind.CAMPAIGN
    levels: list[Campaign]

    def __init__(
        self, config: Config, problems: Sequence[FrozenProblem], imported: Sequence[ImportedResults] = ()
    ) -> None:
        self.levels = []
        for (name, own_config), problem in zip(config.levels.items(), problems, strict=True):
            with naming_fidelity(name):
                self.levels.append(Campaign(own_config, problem, name))
        for campaign, fidelity in zip(self.levels, config.fidelities.values(), strict=False):
            campaign.features = fidelity.features
        self.highest = self.levels[-1]
        self.imported = list(imported)

    @classmethod
    def checked(cls, config: Config) -> "MultiFidelityCampaign":
        """Load every fidelity's problem, and refuse what cannot work."""
        problems = []
        for name, own_config in config.levels.items():
            with naming_fidelity(name):
                problems.append(check_problem(own_config))
        for (name, fidelity), higher in zip(config.fidelities.items(), problems[1:], strict=True):
            check_features(name, fidelity, higher.inputs, higher.known_solver.fixed)
        return cls(config, problems)

    @property
    def status(self) -> Status:
        """That of the highest fidelity. Its message says which lower one it waits for."""
        lower = {campaign.name: campaign.status for campaign in self.levels[:-1]}
        status = replace(self.highest.status, fidelities={name: each.simulations for name, each in lower.items()})
        for name, each in lower.items():
            if each.state == State.RUNNING:
                return replace(status, state=State.RUNNING, message=f"fidelity '{name}' is at {each.progress}")
        return status

    def read_results(self, reuse: Path | None, table: Any) -> None:
        """Import the results in the store `reuse`, which are trusted, and in `table`, which are spot-checked."""
        if reuse is None and table is None:
            return
        from simjury.engine.study.sources import read_import, read_reuse  # other runs are spared pandas

        if reuse is not None:
            self.imported += read_reuse(reuse, self.levels)
        if table is not None:
            self.imported.append(read_import(table, self.highest))

    def resume(self, store: StudyStore) -> None:
        campaigns = {campaign.name: campaign for campaign in self.levels}
        for results in self.imported:
            campaign = campaigns[results.level]
            campaign.imports.adopt(results, campaign.checkpoint)

    def run(self, drive: Drive) -> None:
        for index, campaign in enumerate(self.levels):
            if index:
                campaign.stack = _stack(self.levels[index - 1], campaign)
            with naming_fidelity(campaign.name):
                drive(campaign)

    def state(self) -> SequenceState:
        return SequenceState(self.status)

    def warn_of_idle_workers(self, workers: int) -> None:
        settings = self.highest.settings
        has_usual_schedule = settings.lag is None and settings.order == "repeatable" and settings.rule == "default"
        if has_usual_schedule and workers >= _LARGE_POOL:
            message = (
                f"some of {workers} workers will idle; to spend more simulations in less time, "
                f"`set=campaign.lag={_LAG_PER_WORKER * workers}`, or `set=campaign.order=arrival` "
                "if the run need not repeat exactly"
            )
            warnings.warn(message, stacklevel=2)

    def advise_new_store(self, store: StudyStore) -> str:
        from simjury.engine.study.sources import advise_new_store

        return advise_new_store(store, self.levels, can_import=True)


def _stack(lower: Campaign, higher: Campaign) -> Stack:
    if not lower.model:
        raise SimjuryError(f"fidelity '{lower.name}' gave no model; raise fidelities.{lower.name}.campaign.budget")
    return stack_on(lower.model, lower.features, higher.config.inputs, higher.physics.solver.fixed)
