"""Drive the loop without Ray, and with a committee of planes in place of the networks."""

import numpy as np

from simjury.engine.campaign.query import find_queries
from simjury.engine.campaign.settings import CampaignSettings, Config
from simjury.engine.campaign.stages import Fit, Verdict
from simjury.engine.problem import ProblemSpec, Result
from simjury.engine.surrogate.ensemble import Ensemble
from simjury.engine.surrogate.formulas import Link
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.variables import Box, Input, Output

INPUTS = {"x1": Input(0, 1), "x2": Input(0.1, 10, "log", "mm")}


def make_config(floor=0.0, **campaign):
    return Config(ProblemSpec(python="model.py:f"), INPUTS, {"y": Output(floor)}, CampaignSettings(**campaign))


def nearly_flat(x1, x2):
    return Result({"y": 10 + x1 + np.log10(x2) + 0.05 * x1**2}, seconds=1.0)


def fit_planes(stage):
    """Least squares under random weights."""
    box, rng = Box(stage.inputs.values()), np.random.default_rng(stage.seed)
    x = np.c_[2 * box.to_unit(stage.x) - 1, np.ones(len(stage.x))]
    planes = np.array([np.linalg.lstsq(w * x, w * stage.y)[0].T for w in rng.random((4, len(x), 1))])
    one = np.ones((stage.y.shape[1], 1))
    ensemble = Ensemble((planes,), np.zeros((4, x.shape[1] - 1, 1)), "relu", Link(0 * one, 1e12 * one, 1e-12 * one))

    def disagreement(unit):
        y = ensemble.members(unit)
        return np.abs(y / y.mean(axis=0) - 1).max(axis=0).T

    queries, peak = find_queries(disagreement, box.to_unit(stage.tried), stage.queries, rng)
    return Verdict(Surrogate(stage.inputs, stage.outputs, ensemble), box.from_unit(queries), peak)


def steps(campaign, simulate=nearly_flat, fit=fit_planes, shuffle=None):
    """Run to the end, and yield after each thing that an orchestrator would commit."""
    while stage := campaign.ask():
        yield stage
        if isinstance(stage, Fit):
            campaign.tell(fit(stage))
            continue
        rows = list(stage.points)
        for part in np.array_split(shuffle.permutation(rows) if shuffle else rows, 3):
            campaign.tell({int(row): simulate(**stage.points[row]) for row in part})
            yield stage


def finish(campaign, **options):
    for _ in steps(campaign, **options):
        pass
    return campaign


def assert_same_outcome(first, second):
    assert first.status == second.status
    assert first.checkpoint == second.checkpoint
    np.testing.assert_equal(first.table.columns, second.table.columns)
    np.testing.assert_equal(first.model.ensemble.kernels, second.model.ensemble.kernels)
