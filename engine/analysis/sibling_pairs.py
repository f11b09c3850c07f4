"""The siblings of a surrogate's points, for several sets of outputs, and their confirmation by the solver."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simjury.engine.analysis.checked_outputs import simulate_checked
from simjury.engine.analysis.floors import lacks_floor
from simjury.engine.analysis.grids import Grids
from simjury.engine.analysis.matching import model_points
from simjury.engine.analysis.siblings import distinguishing_ratio, find_siblings, non_unique_ratio, spread_sample
from simjury.engine.errors import SimjuryError
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Box, Output, floors
from simjury.engine.throttle import Throttle

if TYPE_CHECKING:
    from simjury.engine.analysis.stored_solver import StoredSolver

MOST_POINTS = 100_000
_USUAL_INTERVALS = 4
_USUAL_RATIOS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.08, 0.1, 0.15, 0.2, 0.3, 0.5)

Say = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Siblings:
    """What `analyse_siblings` returns: for each point, the distant one whose outputs are most like its own.

    Attributes:
        pairs: A row for each set of outputs and each point. Its columns are `set`, `at_INPUT`, `sibling_INPUT` and
            `ratio`, the largest relative difference between the two points' outputs. With a config, the pairs that
            were simulated also have a `simulated_ratio`.

    Example:
        >>> found = simjury.analyse_siblings("pentagon", intervals=1)
        >>> len(found.pairs)
        16
    """

    pairs: pd.DataFrame

    def non_unique(self, ratios: Sequence[float] = _USUAL_RATIOS) -> pd.DataFrame:
        """The share of the points that a measurement of limited resolution cannot tell from their siblings.

        Args:
            ratios: The relative differences that a measurement can resolve. By default they run from 0.001 to 0.5.

        Returns:
            A row for each `set` and `ratio`, whose `non_unique` is the share of the points with a sibling within it.

        Example:
            >>> simjury.analyse_siblings("pentagon", intervals=1).non_unique([0.01, 0.1]).columns.tolist()
            ['set', 'ratio', 'non_unique']
        """
        limits = np.asarray(ratios, float)
        tables = [
            pd.DataFrame({"set": name, "ratio": limits, "non_unique": non_unique_ratio(found.to_numpy(), limits)})
            for name, found in self.pairs.groupby("set", sort=False)["ratio"]
        ]
        return pd.concat(tables, ignore_index=True)


def choose_points(model: Surrogate, intervals: int | Sequence[int] | None, table: Any) -> np.ndarray:
    """The rows of `table`, or else a grid of so many `intervals`, without those in the model's failing region."""
    if table is None:
        grids = Grids.of(_USUAL_INTERVALS if intervals is None else intervals, len(model.inputs))
        x = Box(model.inputs.values()).from_unit(grids.points())
    elif intervals is None:
        x = replace(model, excluded=None).predict(table)[list(model.inputs)].to_numpy()
    else:
        raise SimjuryError("`intervals=` and `points=` each give the points; use one")
    if not 0 < len(x) <= MOST_POINTS:
        raise SimjuryError(
            f"siblings are sought for 1 to {MOST_POINTS:,} points, not {len(x):,}; change `intervals=` or `points=`"
        )
    excluded = model.excludes(x)
    if excluded.all():
        raise SimjuryError("all the points lie where the solver fails, outside the model's claim")
    if excluded.any():
        message = f"{excluded.sum():,} of {len(x):,} points lie where the solver fails, and are left out"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return x[~excluded]


@dataclass(frozen=True, eq=False)
class SiblingSearch:
    """Whose siblings are wanted, and what counts as one."""

    model: Surrogate
    points: np.ndarray  # (points, inputs), in the model's units
    sets: Mapping[str, Mapping[str, Output]]  # the outputs to compare, by the name of each set
    separation: float  # the least difference in an input, as a share of its range
    apart: Sequence[int]  # the columns of the inputs whose difference counts

    @property
    def outputs(self) -> dict[str, Output]:
        """The outputs of all sets together."""
        return {name: output for outputs in self.sets.values() for name, output in outputs.items()}

    def find(self, say: Say | None = None) -> Siblings:
        """Search the model alone. `say` is told now and then how far that has got."""
        return Siblings(pd.concat([self._pairs_of(label, say) for label in self.sets], ignore_index=True))

    def find_and_confirm(self, solver: StoredSolver, count: int) -> Siblings:
        """Search the model, and simulate `count` pairs of each set, from the most alike to the least."""
        points = pd.DataFrame(self.points, columns=list(self.model.inputs))
        model_points(points.assign(**solver.solver.fixed), self.model)  # refuses other constants than the model's
        pairs = self.find(solver.say).pairs
        by_set = pairs.groupby("set", sort=False)
        sample = pd.concat([table.iloc[spread_sample(table["ratio"].to_numpy(), count)] for _, table in by_set])
        ratios = pd.Series(np.nan, sample.index)
        if len(sample):
            ends = [sample[[f"{end}_{name}" for name in solver.config.inputs]] for end in ("sibling", "at")]
            y = simulate_checked(solver, np.vstack(ends), self.outputs)  # all at once, so the budget is checked once
            y = y.reshape(len(ends), len(sample), -1)
            for label, outputs in self.sets.items():
                rows = (sample["set"] == label).to_numpy()
                columns = [list(self.outputs).index(name) for name in outputs]
                at_sibling, at_point = y[:, rows][..., columns]
                ratios[rows] = distinguishing_ratio(at_sibling, at_point, floors(outputs))
        return Siblings(pairs.assign(simulated_ratio=ratios))

    def _pairs_of(self, label: str, say: Say | None) -> pd.DataFrame:
        model = self.model
        outputs = self.sets[label]
        columns = [list(model.outputs).index(name) for name in outputs]
        throttle = Throttle()

        def report(done: int) -> None:
            if say and throttle.is_due():
                say(f"{label}: {done:,} of {len(self.points):,} points searched")

        _require_floors(outputs, model.evaluate(self.points)[:, columns])
        box = Box(model.inputs.values())
        one_member = replace(model, ensemble=model.ensemble.first(1))
        siblings, ratios = find_siblings(
            partial(_claimed_outputs, model, columns),
            box.to_unit(self.points).clip(0, 1),
            floors(outputs),
            self.separation,
            self.apart,
            rough=partial(_claimed_outputs, one_member, columns),
            report=report,
        )
        places = {}
        for end, values in (("at", self.points), ("sibling", box.from_unit(siblings))):
            for name, column in zip(model.inputs, values.T, strict=True):
                places[f"{end}_{name}"] = column
        return pd.DataFrame({"set": label, **places, "ratio": ratios})


def _require_floors(outputs: Mapping[str, Output], values: np.ndarray) -> None:
    for (name, output), column in zip(outputs.items(), values.T, strict=True):
        if lacks_floor(column, output.floor):
            raise SimjuryError(f"{name} crosses or touches zero, where a ratio has no bound; give `floors={name}=X`")


def _claimed_outputs(model: Surrogate, columns: list[int], unit: np.ndarray) -> np.ndarray:
    """These columns of the prediction at points of the unit cube, and NaN in the failing region."""
    y = model.evaluate_unit(unit)[:, columns]
    if model.excluded:
        return np.where(model.excluded.contains(unit)[:, None], np.nan, y)
    return y
