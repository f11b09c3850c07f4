"""Drive the loop without Ray, and with a committee of planes in place of the networks."""

from contextlib import contextmanager

import numpy as np

from simjury.engine.active.campaign import Campaign
from simjury.engine.active.multi_fidelity import MultiFidelityCampaign
from simjury.engine.config.settings import CampaignSettings, Config
from simjury.engine.execute.files import FrozenFiles
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.models.correlation import ErrorCorrelation
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.fit import Fit
from simjury.engine.models.formulas import Link
from simjury.engine.models.stack import network_inputs
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.models.surrogate_file import ensemble_to_stored
from simjury.engine.problem import ProblemSpec, Result, RunSettings, Solver
from simjury.engine.space.variables import Box, Input, Output
from simjury.engine.study.store import StudyStore

INPUTS = {"x1": Input(0, 1), "x2": Input(0.1, 10, "log", "mm")}


def make_config(floor=0.0, timeout=None, **campaign):
    return Config(
        ProblemSpec("python", {"python": "model.py:f"}, RunSettings(timeout=timeout)),
        INPUTS,
        {"y": Output(floor)},
        CampaignSettings(**campaign),
    )


def make_problem(config, version="v1", fixed=(), **files):
    frozen = FrozenFiles({f"{name}.py": text.encode() for name, text in files.items()})
    return FrozenProblem(config.problem, config.inputs, config.outputs, frozen, Solver(version, dict(fixed)))


def make_campaign(config, **problem):
    return Campaign(config, make_problem(config, **problem))


def nearly_flat(x1, x2):
    return Result({"y": 10 + x1 + np.log10(x2) + 0.05 * x1**2}, seconds=1.0)


def fit_planes(stage):
    """Least squares under random weights."""
    box, rng = Box(stage.inputs.values()), np.random.default_rng(stage.seed)
    x = np.c_[2 * network_inputs(stage.x, stage.inputs, stage.stack) - 1, np.ones(len(stage.x))]
    planes = np.array([np.linalg.lstsq(w * x, w * stage.y)[0].T for w in rng.random((4, len(x), 1))])
    one = np.ones((stage.y.shape[1], 1))
    ensemble = Ensemble((planes,), np.zeros((4, x.shape[1] - 1, 1)), "relu", Link(0 * one, 1e12 * one, 1e-12 * one))

    def disagreement(unit):
        y = ensemble.members(network_inputs(box.from_unit(unit), stage.inputs, stage.stack))
        return np.abs(y / y.mean(axis=0) - 1).max(axis=0).T

    model = Surrogate(stage.inputs, stage.outputs, ensemble, stack=stage.stack)
    return stage.selector.select_queries(stage, model, disagreement, ErrorCorrelation(), rng)


def steps(campaign, simulate=nearly_flat, fit=fit_planes, shuffle=None, workers=1):
    """Run to the end, and yield after each thing that an orchestrator would commit.

    With `shuffle`, any simulations or the fit may finish next.
    """
    waiting = []
    while True:
        for stage in campaign.ask(workers):
            waiting += [stage] if isinstance(stage, Fit) else stage.points.items()
        if not waiting:
            return
        yield
        for _ in range(min(len(waiting), shuffle.integers(1, 6) if shuffle else 7)):
            work = waiting.pop(shuffle.integers(len(waiting)) if shuffle else 0)
            campaign.tell(fit(work) if isinstance(work, Fit) else {work[0]: simulate(**work[1])})
        yield


def finish(campaign, **options):
    for _ in steps(campaign, **options):
        pass
    return campaign


@contextmanager
def writing(root, config, problem=None, imported=()):
    """Yield the campaign as restored from its store, and a function that commits it."""
    sequence = MultiFidelityCampaign(config, [problem or make_problem(config)], imported)
    with StudyStore.writing(root, sequence) as commit:
        yield sequence.highest, lambda: commit("")


def run_in_store(root, config, problem=None, imported=(), **options):
    with writing(root, config, problem, imported) as (campaign, commit):
        for _ in steps(campaign, **options):
            commit()
        commit()
    return campaign


def assert_same_outcome(first, second):
    assert first.status == second.status
    assert first.checkpoint == second.checkpoint
    np.testing.assert_equal(first.table.columns, second.table.columns)
    np.testing.assert_equal(ensemble_to_stored(first.model.ensemble), ensemble_to_stored(second.model.ensemble))
