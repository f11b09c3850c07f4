"""The kinds of work that a campaign asks for. All are plain values, so any process can carry them out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from simjury.engine.committee.settings import CommitteeSettings
from simjury.engine.problem import Point
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.surrogate.stack import Stack
from simjury.engine.variables import Input, Output


@dataclass(frozen=True)
class Sample:
    """Simulate these proposals. Tell their results by row id, in any order and in any number of parts."""

    points: Mapping[int, Point]


@dataclass(frozen=True)
class Pool:
    intervals: tuple[int, ...]  # of a grid, along each input
    threshold: float  # of disagreement, below which a maximum is not worth a simulation


@dataclass(frozen=True, eq=False)
class Fit:
    """Train a committee from some columns to others, and say where it disagrees. Tell the `Verdict`."""

    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    x: np.ndarray  # (good rows, inputs)
    y: np.ndarray  # (good rows, outputs)
    failed: np.ndarray  # points where the solver gave nothing
    pending: np.ndarray  # points whose results come later
    committee: CommitteeSettings
    seed: tuple[int, ...]
    queries: int  # with a `pool`, the most
    stack: Stack | None = None  # its features are further inputs
    pool: Pool | None = None  # where the paper's rule looks for queries


@dataclass(frozen=True, eq=False)
class Regression:
    """Train on weighted absolute errors, and ask for nothing. The inputs' ranges only scale them."""

    inputs: Mapping[str, Input]
    outputs: tuple[str, ...]
    x: np.ndarray  # (rows, inputs)
    y: np.ndarray  # (rows, outputs), NaN where it is not known
    weight: np.ndarray  # like `y`
    committee: CommitteeSettings
    seed: tuple[int, ...]
    stack: Stack | None = None


@dataclass(frozen=True, eq=False)
class Verdict:
    model: Surrogate  # with no claim yet
    queries: np.ndarray  # new points, the most telling first
    disagreement: np.ndarray  # for each output, the greatest that was found outside the failing region
