"""What a calibration is given about one reference specimen."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Specimen:
    name: str
    repeats: np.ndarray  # (measurements, features)
    targets: np.ndarray  # all of them, since simulating needs all; NaN for those of one family
    measured: np.ndarray  # which of those are more than a guess; only they are fitted
    doubts: np.ndarray  # (modes, targets): their errors, in `Coordinates`
