"""Carry out a `Fit`."""

from functools import partial

import numpy as np

from simjury.engine.models.fit import Fit, FitResult
from simjury.engine.models.learner import TrainingSet, load_learner
from simjury.engine.models.stack import network_inputs
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Box, floors


def run_fit(stage: Fit, threads: int = 1) -> FitResult:
    """Train the stage's model, and let its selector choose queries. `threads` never changes the result."""
    rng = np.random.default_rng(stage.seed)
    seed = int(rng.integers(2**31))
    committee = load_learner(stage.committee).train(_training_set(stage), seed, threads)
    model = Surrogate(stage.inputs, stage.outputs, committee.ensemble(), stack=stage.stack)
    if not stage.selector:
        return FitResult(model)

    def disagreement(unit: np.ndarray) -> np.ndarray:
        return committee.disagreement(_with_features(stage, unit))

    return stage.selector.select_queries(stage, model, disagreement, committee.correlation(), rng)


def _training_set(stage: Fit) -> TrainingSet:
    floor = floors(stage.outputs)
    if stage.weight is not None:
        # These rows may lie outside the ranges, so their features cannot be found by way of the unit cube.
        return TrainingSet(network_inputs(stage.x, stage.inputs, stage.stack), stage.y, floor, stage.weight)
    unit = Box(stage.inputs.values()).to_unit(stage.x)
    extend = partial(_with_features, stage) if stage.stack else None
    return TrainingSet(unit, stage.y, floor, extend=extend, scores=stage.scores)


def _with_features(stage: Fit, unit: np.ndarray) -> np.ndarray:
    """Points of the unit cube, and beside them the features of the stage's lower fidelity, if it has one."""
    if not stage.stack:
        return unit
    return network_inputs(Box(stage.inputs.values()).from_unit(unit), stage.inputs, stage.stack)
