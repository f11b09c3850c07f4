"""Carry out a `Fit` or a `Regression` stage. This is the only module of the loop that imports JAX."""

import numpy as np

from simjury.engine.campaign.query import cross_examine
from simjury.engine.campaign.stages import Fit, Regression, Verdict
from simjury.engine.committee.training import train_committee, train_regression
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.surrogate.stack import network_inputs
from simjury.engine.variables import Box, Output, floors


def run_fit(stage: Fit, threads: int = 1) -> Verdict:
    box, rng = Box(stage.inputs.values()), np.random.default_rng(stage.seed)

    def extend(unit: np.ndarray) -> np.ndarray:
        return network_inputs(box.from_unit(unit), stage.inputs, stage.stack) if stage.stack else unit

    committee = train_committee(
        box.to_unit(stage.x),
        stage.y,
        floors(stage.outputs),
        stage.committee,
        int(rng.integers(2**31)),
        threads,
        extend if stage.stack else None,
    )
    return cross_examine(stage, committee.ensemble(), lambda unit: committee.disagreement(extend(unit)), rng)


def run_regression(stage: Regression, threads: int = 1) -> Surrogate:
    unit, seed = network_inputs(stage.x, stage.inputs, stage.stack), np.random.default_rng(stage.seed).integers(2**31)
    ensemble = train_regression(unit, stage.y, stage.weight, stage.committee, int(seed), threads)
    return Surrogate(stage.inputs, dict.fromkeys(stage.outputs, Output()), ensemble, stack=stage.stack)
