"""Fig. 3: the paper's campaign, driven here so that every round's committee can be kept."""

import numpy as np
import pandas as pd

from simjury.api.destination import write_atomically
from simjury.engine.campaign.fitting import run_fit
from simjury.engine.campaign.ledger import Ledger
from simjury.engine.campaign.stages import Fit
from simjury.engine.problem import Result
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.variables import Box


def run_campaign(folder, config, setup, simulate, say):
    """Run or resume it in `folder`, with the results that `simulate` gives."""
    with Ledger(folder / "store", config, setup) as ledger:
        campaign = ledger.campaign
        work = campaign.ask()
        while work:
            if isinstance(stage := work.pop(), Fit):
                say(f"training {config.committee.members} members; {campaign.status.progress}")
                verdict = run_fit(stage)
                write_atomically(_committee(folder, campaign.checkpoint.round + 1), verdict.model.to_bytes())
                campaign.tell(verdict)
            else:
                y = simulate(np.array([list(point.values()) for point in stage.points.values()]))[:, 0]
                campaign.tell({row: Result({"y": value}) for row, value in zip(stage.points, y, strict=True)})
            work += campaign.ask()
            ledger.commit()
    return campaign


def tabulate(folder, campaign, truth):
    """A row for each round (Fig. 3A), and one for each query with its Eqs. 3b and 3a (Fig. 3B)."""
    table, history = campaign.table, campaign.checkpoint.history
    committees = [Surrogate.read(_committee(folder, each.number)).ensemble for each in history]
    unit, queries = Box(table.inputs.values()).to_unit(table.matrix(table.inputs)), []
    for each, committee in zip(history, committees, strict=True):
        own = table.columns["round"] == each.number
        members = committee.members(unit[own])[:, 0]
        estimated, true = (np.abs(members / y - 1).max(axis=0) for y in (members.mean(axis=0), table.columns["y"][own]))
        queries.append(pd.DataFrame({"round": each.number, "estimated": estimated, "true": true}))
    rounds = pd.DataFrame(
        (each.number, each.trained_on, each.members, each.checks, each.claimed_error) for each in history
    ).set_axis(["round", "trained_on", "members", "queries", "E_c"], axis="columns")
    return rounds.assign(on_finest_grid=truth.worst_errors(committees)[:, -1]), pd.concat(queries)


def _committee(folder, round):
    return folder / f"round{round}.npz"
