"""An inverse campaign: simulate a table of each fidelity for each family, and train an inverse model on them."""

from collections.abc import Mapping, Sequence
from typing import Any

from simjury.engine.errors import prefixing_errors
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.inverse.config import InverseConfig
from simjury.engine.inverse.fits import FitSequence
from simjury.engine.inverse.networks import Fitter
from simjury.engine.inverse.sampling import Sampling, design
from simjury.engine.inverse.training import train_inverse
from simjury.engine.models.inverse.model import InverseModel
from simjury.engine.models.inverse.simulations import SimulatedRows
from simjury.engine.store.table import RowStatus
from simjury.engine.study.checks import check_problem
from simjury.engine.study.names import SIMULATIONS, Kind
from simjury.engine.study.physics import as_json
from simjury.engine.study.store import StudyStore


class InverseCampaign(FitSequence):
    """Simulates the tables of `config`, and then trains an inverse model on them.

    Args:
        config: What to simulate and what to learn.
        problems: The problem of each of `config.levels`.
        reuse: Earlier results, which are taken wherever the physics and the point are the same.
    """

    kind = Kind.INVERSE
    level_noun = "table"
    levels: list[Sampling]

    def __init__(
        self, config: InverseConfig, problems: Mapping[str, FrozenProblem], reuse: Sequence[SimulatedRows] = ()
    ) -> None:
        super().__init__()
        self.config = config
        for name, own_config in config.levels.items():
            self.levels.append(Sampling(own_config, problems[name], name, design(config, name)))
        self.reuse = reuse

    @classmethod
    def checked(cls, config: InverseConfig) -> "InverseCampaign":
        """Load every table's problem, and refuse what cannot work."""
        problems = {}
        for name, own_config in config.levels.items():
            with prefixing_errors(f"for '{name}'"):
                problems[name] = check_problem(own_config)
        return cls(config, problems)

    def facts(self) -> dict[str, Any]:
        physics = {level.name: level.physics for level in self.levels}
        return {"method": self.config.spec, "shares": self.config.shares, "physics": physics}

    def recipe(self, fit: Fitter) -> InverseModel:
        simulations = {}
        for level in self.levels:
            table = level.table
            scalars = ["row", *table.inputs, *level.config.learnt]
            columns = {name: table.columns[name][table.ok] for name in scalars}
            simulations[level.name] = SimulatedRows(as_json(level.physics), columns)
        return train_inverse(self.config.spec, simulations, fit)

    def resume(self, store: StudyStore) -> None:
        for level in self.levels:
            level.propose()
            for rows in self.reuse:
                level.adopt(rows)
        super().resume(store)

    def can_reuse(self, simulations: Sequence[SimulatedRows]) -> bool:
        """Whether they would spare any of this campaign's simulations."""
        return any(level.twins(rows) for level in self.levels for rows in simulations)

    def advise_new_store(self, store: StudyStore) -> str:
        advice = super().advise_new_store(store)
        if self.can_reuse(stored_simulations(store)):
            advice += f", and add `reuse={store.root}`"
        return advice


def stored_simulations(store: StudyStore) -> list[SimulatedRows]:
    """The good rows of each level in a store, finished or not, with their arrays."""
    if not store.record:
        return []
    found = []
    for name, record in store.record.levels.items():
        columns = store.read_tables(name).get(SIMULATIONS)
        if columns:
            good = columns["status"] == RowStatus.OK
            good_columns = {key: values[good] for key, values in columns.items()}
            found.append(SimulatedRows(as_json(record.physics), good_columns))
    return found
