"""The parts of Fig. 4 that need no simulation."""

import numpy as np
import pandas as pd
import pytest
from chen2023 import uniqueness
from matplotlib.figure import Figure

import simjury
from simjury.engine.config.loading import load_config
from simjury.engine.space.variables import Box


def test_the_sets_are_made_of_the_shipped_models_thirteen_features():
    assert [len(set(names)) for names in uniqueness.SETS.values()] == [4, 4, 10, 12]
    assert set().union(*uniqueness.SETS.values()) == set(load_config(uniqueness.NAME).learnt)


def test_the_gap_in_flow_stress_ignores_the_modulus_and_follows_both_stresses():
    pair = {"at_sy_MPa": 100, "at_K_MPa": 300, "at_n": 0.5, "sibling_n": 0.5}
    pairs = pd.DataFrame(pair | {"sibling_sy_MPa": [100, 110], "sibling_K_MPa": [300, 330], "sibling_E_GPa": [1, 2]})
    assert uniqueness.flow_gap(pairs).tolist() == pytest.approx([0, 0.1])


def test_the_forward_panel_finds_an_error_in_the_feature_that_has_it():
    model, axes = simjury.load(uniqueness.NAME), Figure().subplots()
    x = Box(model.inputs.values()).from_unit(np.random.default_rng(0).random((5, 4)))
    true = model.predict(x)[list(model.outputs)]
    true["S_GPa"] /= 1.03
    quoted = uniqueness.forward(axes, model, x, true, {"peak": 0.01})
    assert quoted["4A: MAPE of S_GPa"] == quoted["4A: worst MAPE"] == pytest.approx(0.03)
    assert quoted["4A: MAPE of peak"] == 0
    assert "force: 3.00%" in axes.get_legend_handles_labels()[1]


def test_the_load_curve_leaves_siblings_that_the_pile_up_tells_apart():
    metal = {"E_GPa": 95, "sy_MPa": 316, "n": 0.5, "K_MPa": 946}
    pairs = simjury.analyse_siblings(uniqueness.NAME, outputs=uniqueness.SETS, points=metal).pairs
    force, _, pile_up, _ = pairs["ratio"]
    assert 5 * force < pile_up
