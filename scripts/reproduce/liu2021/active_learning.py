"""Fig. 3: the paper's campaign, driven here so that every round's committee can be kept."""

import numpy as np
import pandas as pd

from simjury.api.destination import write_atomically
from simjury.engine.active.multi_fidelity import MultiFidelityCampaign
from simjury.engine.models.fit import Fit
from simjury.engine.models.fitting import run_fit
from simjury.engine.models.loading import read_model
from simjury.engine.problem import Result
from simjury.engine.space.variables import Box
from simjury.engine.study.store import StudyStore


def run_campaign(folder, config, problem, simulate, say):
    """Run or resume it in `folder`, with the results that `simulate` gives."""
    sequence = MultiFidelityCampaign(config, [problem])
    with StudyStore.writing(folder / "store", sequence) as commit:
        campaign = sequence.highest
        work = campaign.ask()
        while work:
            stage = work.pop()
            if isinstance(stage, Fit):
                say(f"training {config.committee.members} members; {campaign.status.progress}")
                result = run_fit(stage)
                write_atomically(_committee(folder, campaign.checkpoint.round + 1), result.model.to_bytes())
                campaign.tell(result)
            else:
                y = simulate(np.array([list(point.values()) for point in stage.points.values()]))[:, 0]
                campaign.tell({row: Result({"y": value}) for row, value in zip(stage.points, y, strict=True)})
            work += campaign.ask()
            commit("")
    return campaign


def tabulate(folder, campaign, truth):
    """A row for each round (Fig. 3A), and one for each query with its Eqs. 3b and 3a (Fig. 3B)."""
    table = campaign.table
    history = campaign.checkpoint.history
    committees = [read_model(_committee(folder, each.number)).ensemble for each in history]
    unit = Box(table.inputs.values()).to_unit(table.matrix(table.inputs))
    queries = []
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
