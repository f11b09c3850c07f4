"""Fig. 2: single networks, trained on the coarsest grid and assessed on finer ones."""

from dataclasses import replace

import numpy as np
import pandas as pd

from simjury.api.destination import write_atomically
from simjury.engine.analysis.networks import train_separately
from simjury.engine.models.loading import read_model
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Box, floors


class Truth:
    """The output on the finest of `grids`. Its first `simulated` levels come from the solver, the rest from `stand_in`.

    A point at which a model's error peaks is always simulated, so the stand-in only says where to look.
    """

    def __init__(self, grids, inputs, simulate, stand_in, simulated):
        self.grids = grids
        self.unit = grids.points()
        self._simulate = simulate
        self.points = Box(inputs.values()).from_unit(self.unit)
        self.y = stand_in(self.points)[:, 0]
        self.solved = np.zeros(len(self.unit), bool)
        self._solve(grids.rows(simulated - 1))

    def worst_errors(self, ensembles):
        """Eq. 2 as (ensembles, levels), for the worst member of each."""
        extremes = [self._extremes(ensemble) for ensemble in ensembles]
        while True:
            found = [self.grids.worst(np.abs(each / self.y - 1).max(axis=0)) for each in extremes]
            rows = np.unique([worst.row for levels in found for worst in levels])
            if self.solved[rows].all():
                return np.array([[worst.error for worst in levels] for levels in found])
            self._solve(rows)

    def _extremes(self, ensemble):
        chunks = (ensemble.members(part)[:, 0] for part in np.array_split(self.unit, len(self.unit) // 128 + 1))
        return np.hstack([[chunk.min(axis=0), chunk.max(axis=0)] for chunk in chunks])

    def _solve(self, rows):
        self.y[rows] = self._simulate(self.points[rows])[:, 0]
        self.solved[rows] = True


def assess_networks(folder, config, truth, widths, count):
    """A row for each network and level. Trained networks are kept in `folder`."""
    folder.mkdir(exist_ok=True)
    rows, coarsest = [], truth.grids.rows(0)
    for width in widths:
        paths = [folder / f"{width}-{number}.npz" for number in range(count)]
        if not all(path.exists() for path in paths):
            settings = replace(config.committee, members=count, hidden=(width, width))
            data = truth.unit[coarsest], truth.y[coarsest, None], floors(config.learnt)
            for path, network in zip(paths, train_separately(*data, settings, config.campaign.seed)[0], strict=True):
                write_atomically(path, Surrogate(config.inputs, config.learnt, network).to_bytes())
        errors = truth.worst_errors([read_model(path).ensemble for path in paths])
        shape = f"{len(config.inputs)}/{width}/{width}/1"
        rows += [
            (shape, number, level, len(truth.grids.rows(level)), error)
            for (number, level), error in np.ndenumerate(errors)
        ]
    return pd.DataFrame(rows, columns=["shape", "network", "level", "points", "error"])
