"""The plan of an inverse campaign: simulate the cheap and the dear tables, and train on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from simjury.engine.campaign.first_runs import only_failures
from simjury.engine.campaign.identity import describe
from simjury.engine.errors import SimjuryError
from simjury.engine.inverse.model import InverseModel
from simjury.engine.inverse.networks import Fitter
from simjury.engine.inverse.reuse import changed_physics, has_the_same_inputs, stored_sheets
from simjury.engine.inverse.rows import Sheet
from simjury.engine.inverse.sampling import Sampling, design, untried_rows
from simjury.engine.inverse.settings import InverseConfig
from simjury.engine.inverse.training import train_inverse
from simjury.engine.solver.setup import Setup
from simjury.engine.store.marker import Marker
from simjury.engine.store.reader import read_table
from simjury.engine.store.table import RowStatus, Table


@dataclass(frozen=True)
class InverseCampaign:
    config: InverseConfig
    setups: Mapping[str, Setup]  # for each of its levels
    reuse: Mapping[str, Sheet] = field(default_factory=dict)
    kind: str = "inverse campaign"

    def facts(self) -> dict[str, Any]:
        physics = {name: self.physics(name) for name in self.setups}
        return {"method": self.config.method, "shares": self.config.shares, "physics": physics}

    def physics(self, name: str) -> dict[str, Any]:
        """What must be the same for a result at the same point to hold."""
        config = self.config.levels[name]
        facts = describe(config, self.setups[name])
        units = {key: column.unit for key, column in config.inputs.items()}
        units |= {key: column.unit for key, column in config.outputs.items()}
        return {
            "problem": facts["config"]["problem"],
            "solver": facts["solver"],
            "files": facts["files"],
            "units": units,
        }

    def open(self, root: Path, marker: Marker) -> tuple[Sequence[Sampling], Mapping[str, Table]]:
        samplings = self._new_samplings()
        for name in marker.tables.keys() - self.setups.keys():
            raise self._refusal(root, f"the config no longer has '{name}'")
        for each in samplings:
            if each.name in marker.tables:
                self._restore(root, marker, each)
            each.propose()
            for sheet in self._alike(each.name, self.reuse):
                each.adopt(sheet.columns)
        return samplings, {}

    def count_reusable(self, sheets: Mapping[str, Sheet]) -> int:
        """How many of this campaign's simulations `sheets` would spare."""
        count = 0
        for each in self._new_samplings():
            count += len({row for sheet in self._alike(each.name, sheets) for row in each.twins(sheet.columns)})
        return count

    def recipe(self, samplings: Sequence[Sampling], fit: Fitter) -> InverseModel:
        sheets = {}
        for each in samplings:
            table, names = each.table, ["row", *each.table.inputs, *self.config.levels[each.name].learnt]
            sheets[each.name] = Sheet(self.physics(each.name), {name: table.columns[name][table.ok] for name in names})
        return train_inverse(self.config.method, sheets, fit)

    def _new_samplings(self) -> list[Sampling]:
        return [Sampling(name, setup, design(self.config, name)) for name, setup in self.setups.items()]

    def _alike(self, name: str, sheets: Mapping[str, Sheet]) -> list[Sheet]:
        """Those whose results hold for the table `name`."""
        physics = self.physics(name)
        level = self.config.levels[name]
        return [
            sheet
            for sheet in sheets.values()
            if not changed_physics(sheet.physics, physics) and has_the_same_inputs(sheet, level)
        ]

    def _restore(self, root: Path, marker: Marker, sampling: Sampling) -> None:
        """A table whose solver has only failed starts afresh, so that a mended one gets another try."""
        name = sampling.name
        table = sampling.table
        stored = {key: column.values for key, column in read_table(root, marker, name).items()}
        if RowStatus.OK not in stored["status"] or only_failures(stored, untried_rows(stored)):
            return
        for key in changed_physics(marker.record["physics"][name], self.physics(name)):
            raise self._refusal(root, f"the {key} of '{name}' changed")
        if _shapes(stored) != _shapes(table.columns):
            raise self._refusal(root, f"the inputs or outputs of '{name}' changed")
        table.restore(stored)
        if not np.array_equal(table.matrix(table.inputs), sampling.points[: len(table)]):
            raise self._refusal(root, f"'{name}' has other points")
        table.reopen_timeouts(sampling.setup.problem.run.timeout)
        sampling.restored = True

    def _refusal(self, root: Path, change: str) -> SimjuryError:
        remedy = "give a new --store"
        if self.count_reusable(stored_sheets(root)):
            remedy += f", and add --reuse {root}"
        return SimjuryError(f"{root} holds a different campaign ({change}); undo that to resume, or {remedy}")


def _shapes(columns: Mapping[str, np.ndarray]) -> dict[str, tuple[int, ...]]:
    return {name: values.shape[1:] for name, values in columns.items()}
