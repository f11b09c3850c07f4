"""The two kinds of work that a campaign asks for. Both are plain values, so any process can carry them out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from simjury.engine.committee.settings import CommitteeSettings
from simjury.engine.store.table import Table
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.variables import Input, Output


@dataclass(frozen=True)
class Sample:
    """Simulate these proposals. Tell their results by row id, in any order and in any number of parts."""

    points: Mapping[int, Mapping[str, float]]


@dataclass(frozen=True, eq=False)
class Fit:
    """Train a committee from some columns to others, and say where it disagrees. Tell the `Verdict`."""

    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    x: np.ndarray  # (good rows, inputs)
    y: np.ndarray  # (good rows, outputs)
    tried: np.ndarray  # the points of all rows, the failed ones included
    committee: CommitteeSettings
    seed: tuple[int, ...]
    queries: int

    @classmethod
    def on(
        cls,
        tables: Iterable[Table],
        inputs: Mapping[str, Input],
        outputs: Mapping[str, Output],
        committee: CommitteeSettings,
        seed: tuple[int, ...],
        queries: int = 0,
    ) -> "Fit":
        parts = [(table.matrix(inputs), table.matrix(outputs), table.ok) for table in tables]
        x, y, ok = map(np.concatenate, zip(*parts, strict=True))
        return cls(inputs, outputs, x[ok], y[ok], x, committee, seed, queries)


@dataclass(frozen=True, eq=False)
class Verdict:
    model: Surrogate  # with no claim yet
    queries: np.ndarray  # new points, the most telling first
    disagreement: np.ndarray  # for each output, the greatest that was found in the box
