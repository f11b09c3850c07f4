"""Results that a study is given, and so need not simulate."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class ImportedResults:
    x: np.ndarray  # (rows, inputs), in the box
    y: np.ndarray  # (rows, learnt outputs)
    trusted: bool = False  # they come from a store of this very problem, and need no spot checks
    level: str = ""  # the name of the level that they are for
    failed: np.ndarray | None = None  # (points, inputs) at which that store's solver failed
