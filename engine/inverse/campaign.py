"""The plan of an inverse campaign: simulate the cheap and the dear tables, and train on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from simjury.engine.campaign.identity import describe
from simjury.engine.errors import SimjuryError
from simjury.engine.inverse.model import InverseModel
from simjury.engine.inverse.networks import Fitter
from simjury.engine.inverse.rows import Sheet
from simjury.engine.inverse.sampling import Sampling, design
from simjury.engine.inverse.settings import InverseConfig
from simjury.engine.inverse.training import train_inverse
from simjury.engine.solver.setup import Setup
from simjury.engine.store.marker import Marker
from simjury.engine.store.reader import read_table
from simjury.engine.store.table import Table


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
        samplings = [Sampling(name, setup, design(self.config, name)) for name, setup in self.setups.items()]
        other = f"{root} holds a different campaign ({{}}); undo that to resume, or give a new --store"
        for name in marker.tables.keys() - self.setups.keys():
            raise SimjuryError(other.format(f"the config no longer has '{name}'"))
        for each in samplings:
            stored = read_table(root, marker, each.name) if each.name in marker.tables else {}
            if stored and (stored["status"].values == "ok").any():  # otherwise a mended solver gets another try
                for key, value in self.physics(each.name).items():
                    if marker.record["physics"][each.name][key] != value:
                        raise SimjuryError(other.format(f"the {key} of '{each.name}' changed"))
                each.table.restore({key: column.values for key, column in stored.items()})
                if not np.array_equal(each.table.matrix(each.table.inputs), each.points[: len(each.table)]):
                    raise SimjuryError(other.format(f"'{each.name}' has other points") + f", and add --reuse {root}")
                each.table.reopen_timeouts(each.setup.problem.run.timeout)
                each.restored = True
            each.propose()
            for sheet in self.reuse.values():
                if sheet.physics == self.physics(each.name):
                    each.adopt(sheet.columns)
        return samplings, {}

    def recipe(self, samplings: Sequence[Sampling], fit: Fitter) -> InverseModel:
        sheets = {}
        for each in samplings:
            table, names = each.table, ["row", *each.table.inputs, *self.config.levels[each.name].learnt]
            sheets[each.name] = Sheet(self.physics(each.name), {name: table.columns[name][table.ok] for name in names})
        return train_inverse(self.config.method, sheets, fit)
