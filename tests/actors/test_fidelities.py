"""Two fidelities through the command line and a real Ray instance."""

import json
import subprocess

import commands
import numpy as np
import pytest
from commands import COMMAND, wait_for, write_problem

import simjury

pytestmark = pytest.mark.slow

# The cheap solver takes both CPUs, so the dear one can only start if the cheap workers have gone.
CONFIG = """
[problem]
python = "model.py:fine"
[inputs]
x = { min = 0.0, max = 1.0 }
[outputs]
y = { floor = 1.0 }
[campaign]
tolerance = 0.03  # the cheap model's error comes through doubled, and against a smaller value
budget = 32
[committee]
members = 4

[fidelities.coarse]
problem = { python = "model.py:coarse", cores = 2 }
campaign = { budget = 64, initial = 48, tolerance = 0.002 }
committee = { members = 4 }
"""
# Forrester, Sobester and Keane's (2007) pair of functions.
MODEL = """
import math, pathlib, time

def fine(x):
    return {"y": (6 * x - 2) ** 2 * math.sin(12 * x - 4)}

def coarse(x):
    while x > 0.9 and pathlib.Path(GATE).exists():
        time.sleep(0.02)
    return {"y": 0.5 * fine(x)["y"] + 10 * (x - 0.5) - 5}
"""


def test_a_run_killed_at_the_cheap_level_resumes_and_its_claim_covers_the_stack(tmp_path):
    (gate := tmp_path / "gate").touch()
    config, store = write_problem(tmp_path, f"{MODEL}\nGATE = {str(gate)!r}", CONFIG), tmp_path / "store"
    run = ["run", config, "--store", store, "--workers", "1"]
    with subprocess.Popen([*COMMAND, *run], stderr=subprocess.DEVNULL) as first:
        try:
            wait_for(lambda: (store / "zarr.json").exists() and simjury.status(store).fidelities.get("coarse"))
        finally:
            first.kill()
    early = simjury.open_store(store, "coarse.simulations")
    gate.unlink()
    finished = commands.simjury(*run)
    assert finished.returncode == 0, finished.stderr
    assert "fidelity 'coarse' is at round" in finished.stderr

    late = simjury.open_store(store, "coarse.simulations")
    np.testing.assert_equal(late["started"].sel(row=early["row"]).values, early["started"].values)
    status = json.loads(commands.simjury("status", store, "--json").stdout)
    assert (status["state"], status["fidelities"]) == ("converged", {"coarse": late.sizes["row"]})
    x = np.linspace(0, 1, 2001)
    true = (6 * x - 2) ** 2 * np.sin(12 * x - 4)
    error = np.abs(simjury.predict(store, {"x": x})["y"] - true) / np.maximum(np.abs(true), 1)
    assert error.max() <= status["claimed_error"]
