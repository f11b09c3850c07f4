"""Synthetic problems, models and finished campaigns of any size, written directly and with no training."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from simjury.engine.active.failures import learn_region
from simjury.engine.active.multi_fidelity import MultiFidelityCampaign
from simjury.engine.active.stacking import stack_on
from simjury.engine.config.loading import load_config
from simjury.engine.execute.sandbox import Sandbox
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.formulas import Link
from simjury.engine.models.stack import Feature
from simjury.engine.models.surrogate import Claim, Surrogate
from simjury.engine.space.variables import Input, Output
from simjury.engine.store.table import Origin
from simjury.engine.study.checkpoint import Checkpoint, Round, RowSet
from simjury.engine.study.names import SURROGATE
from simjury.engine.study.store import StudyStore

CHECKS = 32
SOLVER = 'def simulate(**x):\n    return {{f"y{{n}}": 3 + n * x["x0"] + sum(x.values()) for n in range({outputs})}}\n'


def write_problem(folder, inputs, outputs, budget=400):
    """A solver that takes no time. Returns the path of its config."""
    folder.mkdir()
    (folder / "model.py").write_text(SOLVER.format(outputs=outputs))
    lines = ['problem.python = "model.py:simulate"', f"campaign.budget = {budget}"]
    lines += [f"inputs.x{n} = {{ min = 0, max = 1 }}" for n in range(inputs)]
    path = folder / "config.toml"
    path.write_text("\n".join([*lines, *(f"outputs.y{n} = {{}}" for n in range(outputs))]))
    return path


def random_model(inputs, outputs, below=None):
    """Random weights, in the largest committee that the defaults give: 32 members with three layers of 32."""
    ranges = {f"x{n}": Input(0, 1) for n in range(inputs)}
    results = {f"y{n}": Output() for n in range(outputs)}
    stack = below and stack_on(below, {name: Feature(name) for name in below.outputs}, ranges, {})
    rng = np.random.default_rng(0)
    widths = (inputs + len(stack.features if stack else ()), 32, 32, 32, outputs)
    kernels = tuple(rng.normal(0, a**-0.5, (32, b, a + 1)) for a, b in pairwise(widths))
    link = Link(*np.tile([3.0, 1.0, 0.5], (outputs, 1)).T[..., None])
    ensemble = Ensemble(kernels, rng.uniform(-0.5, 0.5, (32, widths[0], 1)), "silu", link)
    return Surrogate(ranges, results, ensemble, claim=Claim(0.01, 0.004, CHECKS), state="complete", stack=stack)


def write_store(folder, inputs, outputs, rows, failing=False):
    """A config and its finished store. If `failing`, the solver failed in an eighth of the box."""
    path = write_problem(folder, inputs, outputs, rows)
    config = load_config(path)
    model = random_model(inputs, outputs)
    rng = np.random.default_rng(1)
    x = rng.random((rows, inputs))
    failed = failing & (x[:, 0] + x[:, 1] > 1.5)
    y = np.where(failed[:, None], np.nan, replace(model, ensemble=model.ensemble.first(2)).evaluate(x))
    problem = config.freeze()
    with Sandbox(problem) as sandbox:
        problem = replace(problem, solver=sandbox.start())
    sequence = MultiFidelityCampaign(config, [problem])
    with StudyStore.writing(folder / "store", sequence) as commit:
        campaign = sequence.highest
        row = np.arange(rows)
        campaign.table.propose(x, 0, [Origin.DESIGN] * rows)
        results = dict(zip(model.outputs, y.T, strict=True)) | {
            "status": np.where(failed, "failed", "ok"),
            "failure": np.where(failed, "diverged", ""),
            "seconds": rng.uniform(6, 10, rows),
            "started": 1.7e9 + 10.0 * (row // 16),
            "worker": row % 16,
        }
        campaign.table.restore(campaign.table.columns | results)
        checked = tuple(row[~failed][-CHECKS:].tolist())
        history = (Round(1, rows - CHECKS, 32, CHECKS, 0.004, 0.01, True),)
        campaign.checkpoint = Checkpoint(1, rows, history=history, trained=RowSet(checked[0]), checked=checked)
        campaign.models[SURROGATE] = replace(model, excluded=learn_region(x[failed], x[~failed]))
        commit("")
    return path, folder / "store"
