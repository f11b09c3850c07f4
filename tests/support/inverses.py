"""A small inverse problem: two strengths from a size and two shapes, which an unknown `grip` disturbs."""

import dataclasses
import functools
import tomllib
from pathlib import Path

import numpy as np

from simjury import Specimen
from simjury.engine.inverse.config import build_inverse
from simjury.engine.inverse.sampling import design
from simjury.engine.inverse.training import train_inverse
from simjury.engine.models.fit import FitResult
from simjury.engine.models.fitting import run_fit
from simjury.engine.models.inverse.simulations import SimulatedRows
from simjury.engine.study.store import StudyStore

SOLVERS = """
import numpy as np

def dear(first, second, grip, **_):
    ratio = np.log(second / first)
    size = first * np.exp(0.5 * ratio + 0.1 * ratio**2 + 0.3 * (grip - 0.2))
    return {"size": size, "bend": np.tanh(ratio) + 0.5 * (grip - 0.2), "lip": 0.3 * ratio**2 - (grip - 0.2)}

def cheap(**point):
    true = dear(**point)
    return {"size": 1.1 * true["size"], "bend": 0.8 * true["bend"] + 0.3, "lip": true["lip"] + 0.1 * true["bend"] ** 2}
"""
CONFIG = """
[problem]
python = "model.py:dear"
[cheap]
python = "model.py:cheap"
[families.wide]
share = 3
inputs.first = { min = 1.0, max = 3.0, scale = "log" }
inputs.second = { min = 1.0, max = 3.0, scale = "log" }
[families.narrow]
inputs.first = { min = 1.5, max = 2.0 }
inputs.second = { min = 1.5, max = 2.0 }
inputs.idle = { min = 1.0, max = 2.0 }
[outputs]
size = { unit = "N" }
bend = {}
lip = {}
[inverse]
cheap_simulations = 500
simulations = 60
further_simulations = 30
variants = [{ grip = 0.2 }, { grip = 0.1 }, { grip = 0.3 }, { grip = 0.4 }]
[features]
size = { scale = "log", proportional = true }
bend = {}
lip = {}
[targets]
first = { scale = "log", proportional = true }
second = { scale = "log", proportional = true }
[noise]
size = 0.005
bend = 0.01
lip = 0.01
[bias]
gauge = { size = 0.05 }
[committee]
members = 2
hidden = [12, 12]
soap_steps = 600
"""
exec(SOLVERS, _solvers := {})


def configured(change=lambda document: None):
    change(document := tomllib.loads(CONFIG))
    return build_inverse(document, Path("config.toml"))


def train(name, stage):
    return run_fit(stage).model


def run_fits(root, sequence, train):
    """Run a sequence that only trains, with `train(stage)` in place of an executor."""

    def drive(study):
        commit("")
        for stage in study.ask():
            study.tell(FitResult(train(stage)))
        commit("")

    with StudyStore.writing(root, sequence) as commit:
        sequence.run(drive)
        commit("")


def simulated(config):
    simulations = {}
    for name, level in config.levels.items():
        points = dict(zip(level.inputs, design(config, name).T, strict=True))
        columns = {"row": np.arange(len(points["grip"])), **points, **_solvers[name.partition("-")[0]](**points)}
        simulations[name] = SimulatedRows(
            {"problem": {"name": "python"}, "units": {"size": "N", "bend": "", "lip": ""}}, columns
        )
    return simulations


@functools.cache
def trained():
    config = configured()
    return train_inverse(config.spec, simulated(config), train)


@dataclasses.dataclass
class Lab:
    grip: float
    gauge: float = 1.0
    seed: int = 0

    def __post_init__(self):
        self.random = np.random.default_rng(self.seed)

    def targets(self, count):
        return np.exp(self.random.uniform(0, np.log(3), (count, 2)))

    def measure(self, targets):
        features = np.column_stack(list(_solvers["dear"](*targets.T, self.grip).values()))
        noise = self.random.standard_normal(features.shape) * [0.005, 0.01, 0.01]
        return np.c_[features[:, 0] * self.gauge * np.exp(noise[:, 0]), features[:, 1:] + noise[:, 1:]]


def specimens(lab, count=2):
    return [
        Specimen(f"m{number}", lab.measure(np.tile(true, (3, 1))), true)
        for number, true in enumerate(lab.targets(count))
    ]
