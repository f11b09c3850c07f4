"""The interface of the part that chooses where to simulate next, and how a `Fit` calls it."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from simjury.engine.active.failures import learn_region
from simjury.engine.active.maxima import find_queries
from simjury.engine.models.correlation import ErrorCorrelation
from simjury.engine.models.fit import Disagreement, Fit, FitResult
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.design import Avoid
from simjury.engine.space.variables import Box


@dataclass(frozen=True, eq=False)
class QuerySearch:
    """What an acquisition may use. All points are rows in the unit cube."""

    model: Surrogate
    disagreement: Disagreement
    known: np.ndarray  # simulated already, with success or without
    pending: np.ndarray  # being simulated
    avoid: Avoid | None  # says which points lie where the solver fails
    count: int  # of the queries that are wanted
    rng: np.random.Generator  # the only source of chance, so that a resumed campaign repeats
    correlation: ErrorCorrelation = field(default_factory=ErrorCorrelation)


@dataclass(frozen=True, eq=False)
class Queries:
    points: np.ndarray  # in the unit cube, the most telling first
    # Each output's greatest disagreement outside the failing region, if the acquisition has searched for it anyway.
    greatest_disagreement: np.ndarray | None = None


class Acquisition(Protocol):
    """It is sent to the process that trains the committee, so it holds plain values."""

    def choose(self, search: QuerySearch) -> Queries:
        """Up to `search.count` new points."""


@dataclass(frozen=True, eq=False)
class QueryRequest:
    """A campaign's wish for queries from the model of one `Fit`. Points are in the inputs' own units."""

    acquisition: Acquisition
    count: int
    failed: np.ndarray  # points where the solver gave nothing
    pending: np.ndarray  # points whose results come later

    def select_queries(
        self,
        stage: Fit,
        model: Surrogate,
        disagreement: Disagreement,
        correlation: ErrorCorrelation,
        rng: np.random.Generator,
    ) -> FitResult:
        """The model with its failing region, and the acquisition's queries."""
        box = Box(stage.inputs.values())
        succeeded = box.to_unit(stage.x)
        failed = box.to_unit(self.failed)
        region = learn_region(failed, succeeded)
        model = replace(model, excluded=region)
        known = np.vstack([succeeded, failed])
        avoid = region.contains if region else None
        pending = box.to_unit(self.pending)
        search = QuerySearch(model, disagreement, known, pending, avoid, self.count, rng, correlation)
        queries = self.acquisition.choose(search)
        greatest = queries.greatest_disagreement
        if greatest is None:  # the claim needs it, wherever the queries go
            _, greatest = find_queries(disagreement, known, 1, rng, avoid=avoid)
        return FitResult(model, box.from_unit(queries.points[: self.count]), greatest)
