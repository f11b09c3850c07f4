"""What a trained committee knows of how much one simulation tells about other points. Points are in the unit cube."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np


class Conditioning(Protocol):
    """The uncertainty at some candidate points, as it falls when they are chosen one by one."""

    def choose(self, index: int) -> np.ndarray:
        """Take a candidate as simulated. Returns the share of each candidate's uncertainty that this leaves."""


class Conditionable(Protocol):
    """A kind of member that knows the covariance of its errors."""

    def conditioning(self, candidates: np.ndarray) -> Conditioning: ...


@dataclass(frozen=True, eq=False)
class ErrorCorrelation:
    """With the defaults nothing is known, and only distance says that two points tell the same."""

    kinds: Sequence[tuple[Conditionable, np.ndarray]] = ()  # each with its weight in each output
    relevance: np.ndarray | None = None  # of each input, from 0 if it has no effect to 1 if it counts in full

    def shares(self, importance: np.ndarray) -> list[float]:
        """The weight of each of `kinds`, as a mean over the outputs by their `importance`."""
        importance = importance + np.finfo(float).tiny
        return [float(np.average(weight, weights=importance)) for _, weight in self.kinds]
