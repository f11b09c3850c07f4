"""Carry out a `Fit` stage. This is the only module of the loop that imports JAX."""

import numpy as np

from simjury.engine.campaign.query import cross_examine
from simjury.engine.campaign.stages import Fit, Verdict
from simjury.engine.committee.training import train_committee
from simjury.engine.variables import Box, floors


def run_fit(stage: Fit, threads: int = 1) -> Verdict:
    box, rng = Box(stage.inputs.values()), np.random.default_rng(stage.seed)
    committee = train_committee(
        box.to_unit(stage.x),
        stage.y,
        floors(stage.outputs),
        stage.committee,
        int(rng.integers(2**31)),
        threads,
    )
    return cross_examine(stage, committee.ensemble(), committee.disagreement, rng)
