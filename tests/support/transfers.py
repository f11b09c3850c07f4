"""For the analyses: a synthetic pair of fidelities whose connection is known, and a solver that logs its calls."""

import io

import numpy as np
import pandas as pd
from commands import write_problem
from typer.testing import CliRunner

from simjury.cli import app
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.formulas import Link
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Input, Output

CONFIG = """
[problem]
python = "model.py:simulate"
[inputs]
a = { min = 0.0, max = 1.0 }
b = { min = 0.0, max = 2.0 }
c = { min = 0.0, max = 1.0, unit = "mm" }
[outputs]
y = {}
[campaign]
budget = 130
[fidelities.cheap]
problem.python = "model.py:cheap"
inputs.u = { min = 0.0, max = 4.0 }
features.low = { output = "y", at.u = "a + b / 2" }
features.high = { output = "y", at.u = "a + b + 0.5 + c / 2" }
"""

MODEL = """
import os, time
from math import exp
def simulate(a, b, c):
    with open({log!r}, "a") as log:
        print(a, b, c, file=log)
    {before}
    alpha = {alpha}
    return {{"y": (alpha * exp(a + b + 0.5 + c / 2) ** -2 + (1 - alpha) * exp(a + b / 2) ** -2) ** -0.5}}
"""


def write_dear(folder, alpha="0.3", before="pass"):
    """y is the power mean of exponent -2 between the features `low` and `high`."""
    return write_problem(folder, MODEL.format(log=str(folder / "calls"), alpha=alpha, before=before), CONFIG)


def calls(folder):
    path = folder / "calls"
    return path.read_text().splitlines() if path.exists() else []


def printed(*arguments, **options):
    """The table that `simjury analyse` prints."""
    finished = CliRunner().invoke(app, ["analyse", *map(str, arguments)], catch_exceptions=False, **options)
    assert finished.exit_code == 0, finished.stderr
    return pd.read_csv(io.StringIO(finished.stdout))


def dear(a, b, c, alpha=0.3):
    return (alpha * np.exp(a + b + 0.5 + c / 2) ** -2 + (1 - alpha) * np.exp(a + b / 2) ** -2) ** -0.5


def exponential(inputs, slopes, intercept=0.0):
    """The surrogate y = exp(slopes . x + intercept), exactly."""
    low, high = np.transpose([(span.min, span.max) for span in inputs.values()])
    kernel = np.r_[slopes * (high - low) / 2, np.dot(slopes, high + low) / 2 + intercept]
    ensemble = Ensemble((kernel[None, None],), np.zeros((1, len(inputs), 1)), "relu", Link(*np.ones((3, 1, 1))))
    return Surrogate(inputs, {"y": Output()}, ensemble, state="converged")


def save(model, path):
    path.write_bytes(model.to_bytes())
    return path


LOW_FIDELITY = exponential({"u": Input(0, 4)}, [1.0])
