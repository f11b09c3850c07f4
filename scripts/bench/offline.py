"""Drive a campaign on a test function in this process, with no Ray and no store, and judge its models."""

import numpy as np

from simjury.engine.active.campaign import Campaign
from simjury.engine.config.settings import CampaignSettings, Config
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.models.fit import Fit
from simjury.engine.models.fitting import run_fit
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.problem import ProblemSpec, Result
from simjury.engine.space.design import corners, scatter
from simjury.engine.space.variables import Input, Output, relative_error


def campaign_on(function, members=None, trainer="default", **settings):
    inputs = {f"x{i}": Input(0, 1) for i in range(function.inputs)}
    outputs = {f"y{i}": Output(function.floor) for i in range(function.outputs)}
    committee = CommitteeSettings(trainer, members)
    config = Config(ProblemSpec(), inputs, outputs, CampaignSettings(**settings), committee)
    return Campaign(config, FrozenProblem(config.problem, inputs, outputs))


def models_of(campaign, function, fit=run_fit):
    """Run it, and yield each model as it gets its claim. NaN is a failure."""
    work = campaign.ask()
    last = None
    while work:
        stage = work.pop(0)
        if isinstance(stage, Fit):
            campaign.tell(fit(stage))
        else:
            values = function.table(np.array([list(point.values()) for point in stage.points.values()]))
            for row, y in zip(stage.points, values, strict=True):
                outputs = dict(zip(campaign.table.outputs, y, strict=True))
                campaign.tell({row: Result({}, failure="NaN") if np.isnan(y).any() else Result(outputs)})
        work += campaign.ask()
        if campaign.model is not last:
            last = campaign.model
            yield last


def judge(function, points=50_000):
    """A function that gives a predictor's worst error at fresh points, faces and corners among them."""
    rng = np.random.default_rng(2**40)
    fresh = np.vstack([scatter(function.inputs, points, rng), corners(function.inputs, 256, rng)])
    truth = function.table(fresh)

    def true_error(predict, excludes=None):
        errors = relative_error(predict(fresh), truth, function.floor)
        return float(np.nanmax(errors[~excludes(fresh)] if excludes else errors))

    return true_error
