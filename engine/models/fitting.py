"""Carry out a `Fit`. Importing this module imports JAX."""

import numpy as np

from simjury.engine.models.fit import Fit, FitResult
from simjury.engine.models.mlp.training import train_committee, train_regression
from simjury.engine.models.stack import network_inputs
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Box, floors


def run_fit(stage: Fit, threads: int = 1) -> FitResult:
    """`threads` never changes the result."""
    box = Box(stage.inputs.values())
    rng = np.random.default_rng(stage.seed)
    seed = int(rng.integers(2**31))
    if stage.weight is not None:
        unit = network_inputs(stage.x, stage.inputs, stage.stack)
        ensemble = train_regression(unit, stage.y, stage.weight, stage.committee, seed, threads)
        return FitResult(Surrogate(stage.inputs, stage.outputs, ensemble, stack=stage.stack))

    def extend(unit: np.ndarray) -> np.ndarray:
        return network_inputs(box.from_unit(unit), stage.inputs, stage.stack) if stage.stack else unit

    committee = train_committee(
        box.to_unit(stage.x),
        stage.y,
        floors(stage.outputs),
        stage.committee,
        seed,
        threads,
        extend if stage.stack else None,
    )
    model = Surrogate(stage.inputs, stage.outputs, committee.ensemble(), stack=stage.stack)
    if not stage.selector:
        return FitResult(model)
    return stage.selector.select_queries(stage, model, lambda unit: committee.disagreement(extend(unit)), rng)
