"""Carry out a `Fit` stage. This is the only module of the loop that imports JAX."""

import numpy as np

from simjury.engine.campaign.query import cross_examine
from simjury.engine.campaign.stages import Fit, Verdict
from simjury.engine.committee.training import train_committee
from simjury.engine.surrogate.stack import network_inputs
from simjury.engine.variables import Box, floors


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
