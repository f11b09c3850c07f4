"""How often the claimed error covers the true worst error, on synthetic functions. It does not use Ray.

    python scripts/bench/claims.py [--seeds FIRST STOP] [FUNCTION ...]

The true worst error is the greatest at 50,000 points, faces and corners among them.
"""

import argparse
import os

os.environ.setdefault("PJRT_NPROC", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
from functions import FUNCTIONS

from simjury.engine.campaign.design import corners, scatter
from simjury.engine.campaign.fitting import run_fit
from simjury.engine.campaign.loop import Campaign
from simjury.engine.campaign.settings import CampaignSettings, Config
from simjury.engine.campaign.stages import Fit
from simjury.engine.problem import ProblemSpec, Result
from simjury.engine.variables import Input, Output, relative_error


def claims(function, seed):
    """The finished campaign, and claimed / true worst error for each round's model."""
    inputs = {f"x{i}": Input(0, 1) for i in range(function.inputs)}
    settings = CampaignSettings(function.tolerance, budget=300, seed=seed)
    campaign = Campaign(Config(ProblemSpec(), inputs, {"y": Output(function.floor)}, settings))
    rng = np.random.default_rng(2**40)
    fresh = np.vstack([scatter(function.inputs, 50_000, rng), corners(function.inputs, 256, rng)])
    truth, models = function.evaluate(fresh), {}
    while True:
        stage = campaign.ask()
        if campaign.model:
            models[campaign.checkpoint.history[-1].number] = campaign.model
        if stage is None:
            break
        if isinstance(stage, Fit):
            campaign.tell(run_fit(stage))
        else:
            values = function.evaluate(np.array([list(point.values()) for point in stage.points.values()]))
            campaign.tell({row: Result({"y": y}) for row, y in zip(stage.points, values, strict=True)})
    errors = [relative_error(model.evaluate(fresh)[:, 0], truth, function.floor).max() for model in models.values()]
    return campaign, [model.claimed_error / error for model, error in zip(models.values(), errors, strict=True)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", nargs="*", default=list(FUNCTIONS))
    parser.add_argument("--seeds", nargs=2, type=int, default=(0, 10))
    arguments = parser.parse_args()
    for name in arguments.functions:
        campaigns, ratios = zip(*(claims(FUNCTIONS[name], seed) for seed in range(*arguments.seeds)), strict=True)
        final, every = np.array([r[-1] for r in ratios]), np.concatenate(ratios)
        print(
            f"{name}: {sum(c.status.succeeded for c in campaigns)}/{len(final)} converged, median "
            f"{np.median([len(c.table) for c in campaigns]):.0f} simulations; final claims cover {np.sum(final >= 1)}, "
            f"claim/true least {final.min():.2f}, median {np.median(final):.2f}; "
            f"all rounds cover {np.sum(every >= 1)}/{len(every)}",
            flush=True,
        )
