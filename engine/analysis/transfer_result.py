"""What `analyse_transfer` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from simjury.engine.analysis.feature_pair import FeaturePair
from simjury.engine.analysis.kernels import Kernel
from simjury.engine.analysis.power_mean import ExponentSearch
from simjury.engine.errors import SimjuryError
from simjury.engine.tables.points import read_points

_ROUND_OFF = 1e-9  # the relative distance by which a point may lie outside the box


@dataclass(frozen=True)
class CheckedKernel:
    """A kernel, and how it fared against the solver."""

    kernel: Kernel
    fitted_on: int  # the number of results that it took, beyond those that gave the exponent
    checks: int
    observed_error: float  # the worst among the checks, which is no bound


@dataclass(frozen=True, eq=False)
class Transfer:
    """A high-fidelity output as a power mean of two low-fidelity features, with each kernel that was asked for.

    Attributes:
        output: The output's name.
        pair: The two features.
        search: The harm that each exponent does. `exponents` gives it as a table.
        checked: Each kernel and its error, by name. `kernels` gives them as a table.

    Example:
        >>> found = simjury.analyse_transfer("pentagon-stacked", "cantilever2d", "runs/grids", kernels="constant")
        >>> found.predict({"a_b": 0.3, "w_b": 2, "L0_b": 0.2, "L1_b": 4}).columns.tolist()
        ['a_b', 'w_b', 'L0_b', 'L1_b', 'y_constant']
    """

    output: str
    pair: FeaturePair = field(repr=False)
    search: ExponentSearch = field(repr=False)
    checked: Mapping[str, CheckedKernel] = field(repr=False)

    @property
    def exponents(self) -> pd.DataFrame:
        """For each `exponent`, the worst error of neglecting how alpha depends on one input, and on all.

        The columns are `neglecting_INPUT` and `constant_alpha`.
        """
        by_input = zip(self.pair.inputs, self.search.alone.T, strict=True)
        alone = {f"neglecting_{name}": column for name, column in by_input}
        return pd.DataFrame({"exponent": self.search.exponents, **alone, "constant_alpha": self.search.together})

    @property
    def kernels(self) -> pd.DataFrame:
        """A row for each kernel, with its `observed_error`. `alpha` is its value at the centre of the box."""
        names = list(self.pair.inputs)
        centre = np.full((1, len(names)), 0.5)
        return pd.DataFrame(
            {
                "kernel": name,
                "exponent": checked.kernel.exponent,
                "alpha": checked.kernel.alpha(centre)[0],
                "inputs": "+".join(names[column] for column in checked.kernel.columns),
                "fitted_on": checked.fitted_on,
                "checks": checked.checks,
                "observed_error": checked.observed_error,
            }
            for name, checked in self.checked.items()
        )

    def predict(self, points: Any) -> pd.DataFrame:
        """Evaluate the power mean with each kernel.

        Args:
            points: A table's path, a DataFrame, a dict of columns or an array. They must lie inside the config's box.

        Returns:
            The input columns, and then `OUTPUT_KERNEL` for each kernel.
        """
        table = read_points(points, self.pair.inputs, optional=self.pair.stack.constants)
        for name, column in table.frame.items():
            low, high, in_words = self._checked_range(name)
            outside = ~np.isclose(column, column.clip(low, high), rtol=_ROUND_OFF, atol=0)
            if outside.any():
                raise SimjuryError(
                    f"{table.name_row(int(outside.argmax()))}: {name} = {column[outside].iloc[0]:g}, but the transfer "
                    f"was checked only {in_words}; change that in the config"
                )
        frame = table.frame[list(self.pair.inputs)]
        predicted = self.pair.predict([checked.kernel for checked in self.checked.values()], frame.to_numpy())
        return frame.assign(**{f"{self.output}_{name}": y for name, y in zip(self.checked, predicted, strict=True)})

    def _checked_range(self, name: str) -> tuple[float, float, str]:
        """The least and the greatest value of an input or a constant, and the two in words."""
        if name in self.pair.inputs:
            span = self.pair.inputs[name]
            return span.min, span.max, f"from {span.min:g} to {span.max:g}"
        value = self.pair.stack.constants[name]
        return value, value, f"at {value:g}"
