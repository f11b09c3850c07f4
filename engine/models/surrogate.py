"""The surrogate that a campaign delivers."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.models.archive import write_archive
from simjury.engine.models.base_ensemble import BaseEnsemble
from simjury.engine.models.mixture import Mixture
from simjury.engine.models.region import FailingRegion
from simjury.engine.models.stack import Stack, network_inputs
from simjury.engine.percent import percent_at_most
from simjury.engine.space.variables import Box, Input, Output

if TYPE_CHECKING:
    import pandas as pd

FLAG = "excluded"  # the column that marks predictions in the failing region
_MOST_PREDICTIONS = 500_000_000  # rows x outputs: 4 GB
_FIXED_TOLERANCE = 1e-6  # relative; a column may repeat a fixed quantity to this accuracy


@dataclass(frozen=True)
class Claim:
    """A bound on the model's worst relative error, over the box and over all outputs. Errors are fractions."""

    error: float
    observed_error: float  # the worst among the checks
    checks: int  # simulations that the model had not seen
    margin: float = 1.0  # the factor in `error` that allows for how few they are
    rule: str = "default"  # or "paper": `error` is then the worst member's at the checks
    unseen: float | None = None  # the largest share of the box that the simulations could well have missed
    noise: float | None = None  # the standard deviation of the solver's results, if probes found it to be noisy


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A fast stand-in for a solver: the mean of a committee's members, with a claim on its worst error."""

    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    ensemble: BaseEnsemble | Mixture = field(repr=False)
    fixed: Mapping[str, float] = field(default_factory=dict)  # quantities that the campaign held constant
    claim: Claim | None = None
    excluded: FailingRegion | None = None  # where the claim does not hold
    state: str = "running"  # of its campaign, when the model was taken from the store
    tolerance: float | None = None
    stack: Stack | None = field(default=None, repr=False)  # the lower fidelities

    @property
    def claimed_error(self) -> float | None:
        """The claim's bound on the relative error, as a fraction, or None if no simulations have checked the model."""
        return self.claim.error if self.claim else None

    @property
    def levels(self) -> list["Surrogate"]:
        """The model of each fidelity, from the lowest to the highest, which is this one."""
        lower = self.stack.below.levels if self.stack else []
        return [*lower, self]

    @property
    def work(self) -> int:
        """About how many multiplications one prediction takes, with those of the lower fidelities."""
        if not self.stack:
            return self.ensemble.work
        places = set(self.stack.places.values())
        return self.ensemble.work + len(places) * self.stack.below.work

    @property
    def caveats(self) -> list[str]:
        """What a user must know beside the claimed error, as sentences without the full stop."""
        found = []
        if self.state not in ("converged", "complete"):
            claim = f"its claimed error is {percent_at_most(self.claim.error)}" if self.claim else "it has no claim"
            found.append(f"this model has not converged (its campaign's state is {self.state}); {claim}")
        if self.excluded:
            found.append(
                f"the claim excludes {100 * self.excluded.share:.2g}% of the box, "
                f"around {len(self.excluded.failed)} failed simulations"
            )
        return found

    def predict(self, points: Any, *, extrapolate: bool = False) -> "pd.DataFrame":
        """Evaluate the model at each row of a table, whose columns, units and ranges are checked.

        Args:
            points: A table's path, a DataFrame, a dict of columns or an array, with a column for each input.
            extrapolate: Whether to accept points outside the inputs' ranges, where the claim does not hold.

        Returns:
            The input columns, and then the outputs. Nor does the claim hold where the solver fails, so a model that
            knows such a region adds the column `excluded`, and warns if it is true anywhere.

        Example:
            >>> model = simjury.load("pentagon")
            >>> model.predict({"a_b": [0.3, 0.4], "w_b": 2, "L0_b": 0.2, "L1_b": 4}).columns.tolist()
            ['a_b', 'w_b', 'L0_b', 'L1_b', 'y']
        """
        from simjury.engine.tables.points import read_points

        table = read_points(points, self.inputs, optional=self.fixed)
        most_rows = _MOST_PREDICTIONS // len(self.outputs)
        if len(table.frame) > most_rows:
            raise SimjuryError(
                f"a model of {len(self.outputs)} outputs predicts {most_rows:,} rows at once; split the table"
            )
        self._require_fixed_values(table.frame, table.name_row)
        table = replace(table, frame=table.frame[list(self.inputs)])
        values = table.frame.to_numpy()
        self._require_within_ranges(values, extrapolate, table.name_row)
        frame = table.with_columns(self.evaluate(values), self.outputs)
        if self.excluded:
            flags = self.excludes(values)
            frame[FLAG] = flags
            if flags.any():
                message = f"{flags.sum()} of {len(flags)} points lie where the solver fails, outside the claim"
                first = table.name_row(int(flags.argmax()))
                warnings.warn(f"{message} (first: {first}); see the column '{FLAG}'", RuntimeWarning, stacklevel=2)
        return frame

    def evaluate(self, points: np.ndarray) -> np.ndarray:
        """Evaluate the model with no checks and no table, as an optimiser's inner loop wants it.

        Args:
            points: (points, inputs), with the columns in the order of `inputs` and in their units.

        Returns:
            (points, outputs), with the columns in the order of `outputs`.

        Example:
            >>> simjury.load("pentagon").evaluate(np.array([[0.3, 2, 0.2, 4]])).shape
            (1, 1)
        """
        return self.ensemble.mean(network_inputs(points, self.inputs, self.stack))

    def evaluate_unit(self, unit: np.ndarray) -> np.ndarray:
        """`evaluate`, at points of the unit cube.

        Args:
            unit: (points, inputs), from 0 at each input's `min` to 1 at its `max`, on the input's own scale.

        Returns:
            (points, outputs), in the outputs' own units.

        Example:
            >>> simjury.load("pentagon").evaluate_unit(np.full((1, 4), 0.5)).shape
            (1, 1)
        """
        if self.stack:
            return self.evaluate(Box(self.inputs.values()).from_unit(unit))
        return self.ensemble.mean(unit)

    def excludes(self, points: np.ndarray) -> np.ndarray:
        """Find the points where the solver fails, which the claim leaves out.

        Args:
            points: (points, inputs), as for `evaluate`.

        Returns:
            A Boolean for each point. All are false if the model knows no failing region.

        Example:
            >>> simjury.load("pentagon").excludes(np.array([[0.3, 2, 0.2, 4]])).tolist()
            [False]
        """
        if not self.excluded:
            return np.zeros(len(points), bool)
        return self.excluded.contains(Box(self.inputs.values()).to_unit(points))

    def to_bytes(self) -> bytes:
        """The model as the content of a file, which `simjury.load` opens.

        Returns:
            An `.npz` archive of numbers and JSON texts. It holds no code.

        Example:
            >>> size = Path("copy.npz").write_bytes(simjury.load("pentagon").to_bytes())
        """
        from simjury.engine.models.surrogate_file import surrogate_to_entries  # it imports this module

        return write_archive(surrogate_to_entries(self))

    def _require_fixed_values(self, frame: "pd.DataFrame", name_row: Callable[[int], str]) -> None:
        """Refuse a column that contradicts a quantity which the campaign held constant."""
        for name, value in self.fixed.items():
            if name not in frame:
                continue
            differs = ~np.isclose(frame[name], value, rtol=_FIXED_TOLERANCE, atol=0)
            if differs.any():
                row = int(differs.argmax())
                raise SimjuryError(
                    f"{name_row(row)}: {name} = {frame[name].iloc[row]:g}, but this model holds only "
                    f"for {name} = {value:g}; run a campaign with that value, or with {name} as an input"
                )

    def _require_within_ranges(self, values: np.ndarray, extrapolate: bool, name_row: Callable[[int], str]) -> None:
        box = Box(self.inputs.values())
        if extrapolate:
            refused = box.log & (values <= 0)
            remedy = "a log-scaled input must be positive"
        else:
            refused = box.outside(values)
            remedy = "use `extrapolate=True` to predict there"
        if refused.any():
            row, column = np.argwhere(refused)[0]
            raise SimjuryError(
                f"{name_row(row)}: {list(self.inputs)[column]} = {values[row, column]:.12g} is outside the "
                f"model's range, {box.low[column]:.12g} to {box.high[column]:.12g}; {remedy}"
            )
