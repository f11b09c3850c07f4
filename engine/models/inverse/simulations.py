"""The simulations that an inverse model was trained on. It keeps them, so that it can be calibrated."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class SimulatedRows:
    """The good rows of one table, with their ids in the column `row`."""

    physics: Mapping[str, Any]  # JSON: the problem, solver, files and units that gave them
    columns: Mapping[str, np.ndarray]
