"""The loop with the local executor: real solvers in sandboxes, and no Ray."""

import numpy as np
import pytest
from campaigns import assert_same_outcome, finish, fit_planes
from commands import write_problem

import simjury
from simjury.engine.active.multi_fidelity import MultiFidelityCampaign
from simjury.engine.config.loading import load_config
from simjury.engine.execute.local import LocalExecutor
from simjury.engine.models import fitting
from simjury.engine.problem import Result
from simjury.engine.study.drive import run_in_store

MODEL = """
import os, time

def simulate(x1, x2):
    while x1 > 0.9 and os.path.exists({gate!r}):
        time.sleep(0.02)
    return {{"y": 10 + x1 + 0.001 * x2}}
"""


@pytest.fixture
def new_campaign(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "run_fit", lambda stage, threads: fit_planes(stage))
    config = load_config(write_problem(tmp_path, MODEL.format(gate=str(tmp_path / "gate"))), {"campaign.budget": 50})
    problem = MultiFidelityCampaign.checked(config).highest.problem
    return lambda: MultiFidelityCampaign(config, [problem])


@pytest.mark.slow
def test_ctrl_c_keeps_what_has_finished_and_the_campaign_resumes_to_the_same_end(tmp_path, new_campaign):
    class Interrupted(LocalExecutor):
        def collect(self):
            while not self._arrived.qsize():
                pass
            raise KeyboardInterrupt

    (tmp_path / "gate").touch()
    with pytest.raises(KeyboardInterrupt):
        run_in_store(new_campaign(), tmp_path / "store", Interrupted(2))
    status = simjury.status(tmp_path / "store")
    assert status.state == "interrupted"
    assert status.simulations > 0
    (tmp_path / "gate").unlink()
    run_in_store(resumed := new_campaign(), tmp_path / "store", LocalExecutor(2))
    by_hand = finish(new_campaign().highest, simulate=lambda x1, x2: Result({"y": 10 + x1 + 0.001 * x2}))
    for campaign in (resumed.highest, by_hand):
        for timing in ("seconds", "started", "worker"):
            del campaign.table.columns[timing]
    assert_same_outcome(resumed.highest, by_hand)
    assert simjury.status(tmp_path / "store") == by_hand.status
    assert np.isfinite(simjury.open_store(tmp_path / "store")["started"]).all()
