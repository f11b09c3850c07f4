"""The script's parts, on a synthetic problem with the pentagon's input names."""

from dataclasses import replace

import fracture
import numpy as np
import pandas as pd
import pytest
from commands import write_problem
from liu2021 import active_learning, assessment, ellipse, figures, public_network, published
from transfers import LOW_FIDELITY, exponential, save

from simjury.engine.analysis.grids import Grids
from simjury.engine.config.loading import load_config
from simjury.engine.models.stack import Stack
from simjury.engine.space.variables import Input

# The harmonic mean of the two features, and so flat that barely trained networks qualify.
MODEL = """
from math import exp
def simulate(a_b, w_b, L0_b, L1_b):
    return {"y": 2 / (exp(-a_b / 100) + exp(-(a_b + w_b + 1) / 100))}
"""
CONFIG = """
problem.python = "model.py:simulate"
outputs.y = {}
campaign = { rule = "paper", grid = [1, 1, 1, 1], pool = [3, 3, 2, 2], tolerance = 0.05, budget = 24 }
committee = { trainer = "paper", hidden = [32, 32], steps = 100 }
[inputs]
a_b = { min = 0.0, max = 1.0 }
w_b = { min = 0.0, max = 1.0 }
L0_b = { min = 0.0, max = 1.0 }
L1_b = { min = 0.0, max = 1.0 }
"""
FIDELITY = """
[fidelities.cheap]
problem.python = "model.py:cheap"
inputs.u = { min = 0.0, max = 4.0 }
features.inner = { output = "y", at.u = "a_b / 100" }
features.outer = { output = "y", at.u = "(a_b + w_b + 1) / 100" }
"""


@pytest.fixture
def work(tmp_path, monkeypatch):
    (tmp_path / "stacked.toml").write_text(CONFIG + FIDELITY)
    monkeypatch.setattr(fracture, "PAPER", write_problem(tmp_path, MODEL, CONFIG))
    monkeypatch.setattr(fracture, "STACKED", tmp_path / "stacked.toml")
    monkeypatch.setattr(fracture, "STRIP", {})
    monkeypatch.setattr(fracture, "CHECK_INTERVALS", 2)
    monkeypatch.setattr(fracture, "SLICE_INTERVALS", 4)
    monkeypatch.setattr(published, "TABLE_1", {45: published.TABLE_1[45]})
    stand_in = exponential(load_config(fracture.PAPER).inputs, [0.01, 0.005, 0, 0], 0.005)
    save(replace(stand_in, stack=Stack(LOW_FIDELITY, {})), tmp_path / "stacked")
    options = [str(tmp_path), "--members=4", "--networks=4", "--workers=1"]
    return fracture.Reproduction(fracture.parse(options))


def ours(rows):
    return {name: value for name, _, value in rows}


@pytest.mark.slow
def test_figs_2_and_3_are_drawn_and_a_second_run_trains_nothing(work, monkeypatch):
    first = ours(work.extraction())
    rounds, queries = (pd.read_csv(work.out / f"fig3{panel}.csv") for panel in "ab")
    assert rounds["E_c"].tolist() == pytest.approx(queries.groupby("round")["true"].max().tolist())
    assert (work.out / "fig2.png").exists() and (work.out / "fig3.png").exists()
    monkeypatch.delattr(assessment, "train_separately")
    monkeypatch.delattr(active_learning, "run_fit")
    monkeypatch.setattr(figures, "save", lambda *_: None)
    assert ours(work.extraction()) == first


@pytest.mark.slow
def test_a_harmonic_mean_is_found_to_be_one(work):
    found = ours(work.transfer())
    assert (found["Fig. 5: best n for all inputs"], found["alpha at the centre"]) == (-1, "0.5000")
    assert pd.read_csv(work.out / "table1.csv")["error"].max() < 1e-12
    assert (work.out / "fig5.png").exists() and (work.out / "fig7.png").exists()


def test_a_reported_worst_error_is_the_solvers_and_not_the_stand_ins():
    inputs = {"x": Input(0, 1)}
    truth = assessment.Truth(Grids((1,), 3), inputs, lambda x: 1 + x * (1 - x), lambda x: 1 + 2 * x * (1 - x), 1)
    assert truth.worst_errors([exponential(inputs, [0.0]).ensemble])[0] == pytest.approx([0, 0.2, 0.2])


def test_the_ellipse_has_the_tabulated_values_and_eq_9_its_limits(work):
    # E(m) at m = 0, 3/4 and 1, from Abramowitz and Stegun, Table 17.1
    assert ellipse.exact(np.array([1, 2, 1e9])) == pytest.approx(1 / np.array([1.570796, 1.211056, 1]))
    assert ellipse.postulated(np.array([1, 2, 1e9])) == pytest.approx([0.636620, 0.828396, 1], rel=1e-4)
    assert list(ours(work.elliptical_crack())) == ["Eq. 9"] and (work.out / "fig8.png").exists()


def test_a_point_beyond_the_limit_is_counted(tmp_path):
    (path := tmp_path / "network.csv").write_text("kind,x,y\ncorner,1,1\nrandom,2,2.06\nrandom,3,2.85\n")
    whole = public_network.compare(path, ["x"], lambda x: x).iloc[-1]
    assert (whole["points"], whole["within_limit"], whole["greatest"]) == (3, 2, pytest.approx(1 / 19))
