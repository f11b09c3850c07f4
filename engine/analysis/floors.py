"""When an output needs a floor: the least denominator of its relative differences."""

import math

import numpy as np


def is_valid_floor(floor: float) -> bool:
    """Zero, which stands for no floor, is valid too."""
    return 0 <= floor < math.inf


def lacks_floor(values: np.ndarray, floor: float) -> bool:
    """Whether an output crosses or touches zero and has no floor, so that its relative differences have no bound."""
    return bool(not floor and values.min() <= 0 <= values.max())
