"""What `imprint` returns. This module imports no array library, so that the command starts quickly."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


class Interval(NamedTuple):
    """It should hold the true value nine times in ten."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class TensileEstimate:
    columns: Mapping[str, np.ndarray] = field(repr=False)  # of `curve`
    yield_MPa: Interval  # the 0.2% proof stress
    E_GPa: Interval
    hardness_HV: Interval | None  # none from a load-depth table
    hollomon: Mapping[str, float]  # fitted to the curve
    ludwik: Mapping[str, float]
    pooled: tuple[str, ...]  # the indents that were used
    calibrated_on: tuple[str, ...]
    flags: tuple[str, ...]

    @property
    def curve(self) -> pd.DataFrame:
        """True `strain` and `stress_MPa`, and the 90% band from `lower_MPa` to `upper_MPa`."""
        import pandas as pd

        return pd.DataFrame(self.columns)
