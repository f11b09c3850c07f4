"""What a calibration is given about one reference specimen. Importing this module does not import NumPy."""

from dataclasses import dataclass
from typing import Any

from simjury.engine.errors import SimjuryError


@dataclass(eq=False)
class Specimen:
    """A specimen whose targets are known, and the features that one laboratory measured on it.

    Columns are in the order of the inverse campaign's config. Each array may be given as nested lists.

    Attributes:
        name: What messages and the calibrated model call it.
        repeats: The features, as (measurements, features).
        targets: A value for every target, since simulating needs all. One that only some families have may be NaN.
        measured: For each target, whether its value is more than a guess. Only those are fitted. By default all are.
        uncertainty_modes: The errors of `targets` as (modes, targets). Each mode is one normal variable, and holds the
            standard deviations by which it moves them: relative ones for log-scaled targets. By default there is none.

    Example:
        >>> steel = simjury.Specimen("steel", repeats=[[2.1, 0.31], [2.0, 0.33]], targets=[1.4, 1.9])
    """

    name: str
    repeats: Any
    targets: Any
    measured: Any = None
    uncertainty_modes: Any = None

    def __post_init__(self) -> None:
        import numpy as np

        try:
            self.repeats = np.atleast_2d(np.asarray(self.repeats, float))
            self.targets = np.atleast_1d(np.asarray(self.targets, float))
            if self.measured is None:
                self.measured = np.ones(len(self.targets), bool)
            if self.uncertainty_modes is None:
                self.uncertainty_modes = np.zeros((0, len(self.targets)))
            self.measured = np.asarray(self.measured, bool)
            self.uncertainty_modes = np.atleast_2d(np.asarray(self.uncertainty_modes, float))
        except (TypeError, ValueError) as error:
            raise SimjuryError(f"the specimen '{self.name}' must be given as arrays of numbers: {error}") from error
