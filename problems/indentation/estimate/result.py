"""What `imprint` returns. This module imports no array library, so that the command starts quickly."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


class Interval(NamedTuple):
    """A best estimate, and a range that should hold the true value nine times in ten."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class TensileEstimate:
    """The tensile properties of one metal, as its indents imply them.

    Attributes:
        columns: The columns of `curve`, as arrays.
        yield_MPa: The 0.2% proof stress.
        E_GPa: Young's modulus.
        hardness_HV: The Vickers hardness. A load-depth table gives none.
        hollomon: The parameters of Hollomon's law, fitted to the curve.
        ludwik: The parameters of Ludwik's law, fitted to the curve.
        pooled: The labels of the indents that were used.
        calibrated_on: The names of the model's reference materials, if it is calibrated.
        flags: What the user should know about these indents, in sentences.
    """

    columns: Mapping[str, np.ndarray] = field(repr=False)
    yield_MPa: Interval
    E_GPa: Interval
    hardness_HV: Interval | None
    hollomon: Mapping[str, float]
    ludwik: Mapping[str, float]
    pooled: tuple[str, ...]
    calibrated_on: tuple[str, ...]
    flags: tuple[str, ...]

    @property
    def curve(self) -> pd.DataFrame:
        """True `strain` and `stress_MPa`, and the 90% band from `lower_MPa` to `upper_MPa`."""
        import pandas as pd

        return pd.DataFrame(self.columns)
