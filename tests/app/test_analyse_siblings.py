from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from commands import simjury as command
from commands import write_problem
from surrogates import MARKUP, stacked_surrogate, with_region
from transfers import calls, printed, save

import simjury
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.formulas import Link
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.space.variables import Box, Input, Output

# The inputs are in another order than the model's, and the product is not quite the model's either.
CONFIG = """
[problem]
python = "model.py:simulate"
[inputs]
b = { min = 1.0, max = 16.0, scale = "log" }
a = { min = 1.0, max = 16.0, scale = "log" }
[outputs]
quotient = {}
product = {}
"""
SOLVER = """
def simulate(a, b):
    with open({log!r}, "a") as log:
        print(a, b, file=log)
    return {{"product": a**1.1 * b, "quotient": a / b}}
"""
HALF = np.log(4)
EXACT = Surrogate(
    {"a": Input(1, 16, "log"), "b": Input(1, 16, "log")},
    {"product": Output(), "quotient": Output()},
    Ensemble((HALF * np.array([[[1, 1, 2], [1, -1, 0]]]),), np.zeros((1, 2, 1)), "relu", Link(*np.ones((3, 2, 1)))),
    state="converged",
)
CENTRE = {"a": 4, "b": 4}


@pytest.fixture
def model(tmp_path):
    return save(EXACT, tmp_path / "model.npz")


@pytest.fixture
def config(tmp_path):
    return write_problem(tmp_path, SOLVER.format(log=str(tmp_path / "calls")), CONFIG)


def test_a_product_leaves_all_but_two_corners_non_unique_and_a_quotient_beside_it_none(model):
    found = printed("siblings", model, "--outputs", "product", "--outputs", "both=product,quotient", "--summary")
    at_one_percent = found[found["ratio"] == 0.01]
    assert at_one_percent[["set", "non_unique"]].to_numpy().tolist() == [["product", 23 / 25], ["both", 0]]


def test_a_separation_is_a_share_of_the_logarithmic_range_of_the_chosen_input(model):
    pair = printed("siblings", model, "--points", "-", "--inputs", "b", "--separation", 0.5, input="b;a\n1;4\n")
    assert pair.columns.tolist() == ["set", "at_a", "at_b", "sibling_a", "sibling_b", "ratio"]
    # With b four times as great, the product is 4 a' / a times the point's, and the quotient a' / 4 a times.
    # Both are 15 / 17 off at a' / a = 8 / 17.
    assert pair.loc[0, ["at_a", "at_b", "sibling_b"]].tolist() == pytest.approx([4, 1, 4])
    assert pair["ratio"][0] == pytest.approx(15 / 17, rel=0.002)


def test_a_floor_replaces_the_models(model):
    found = simjury.analyse_siblings(model, points={"a": 1, "b": 1}, outputs="product", floors={"product": 10})
    assert found.pairs["ratio"].tolist() == pytest.approx([0.1])


@pytest.mark.slow
def test_the_solver_judges_a_sample_and_a_larger_sample_repeats_no_simulation(model, config, tmp_path):
    def confirmed(count, **options):
        sets = {"one": "product", "two": ["quotient", "product"]}
        return simjury.analyse_siblings(
            model, config, tmp_path / "store", outputs=sets, confirm=count, workers=1, **options
        ).pairs.dropna()

    with pytest.raises(simjury.SimjuryError, match="give `budget="):
        confirmed(2, budget=1)
    assert not calls(tmp_path)
    few, more = confirmed(2), confirmed(5, plot=tmp_path / "plot.svg")
    assert more["set"].tolist() == 5 * ["one"] + 5 * ["two"]
    pd.testing.assert_frame_equal(few, more.loc[few.index])
    assert len(calls(tmp_path)) == len(set(calls(tmp_path))) == simjury.status(tmp_path / "store").simulations
    a, b = more["sibling_a"] / more["at_a"], more["sibling_b"] / more["at_b"]
    expected = np.maximum(abs(a**1.1 * b - 1), abs(a / b - 1) * (more["set"] == "two"))
    np.testing.assert_allclose(more["simulated_ratio"], expected, atol=1e-6)
    assert "a simulated pair" in (tmp_path / "plot.svg").read_text()


def test_a_stacked_models_siblings_avoid_its_failing_region(tmp_path):
    model = with_region(stacked_surrogate())
    with pytest.warns(RuntimeWarning, match="claim excludes"), pytest.warns(RuntimeWarning, match="of 8 points lie"):
        pairs = simjury.analyse_siblings(save(model, tmp_path / "model.npz"), intervals=1, outputs="steep").pairs
    at, sibling = (pairs.filter(like=kind).to_numpy() for kind in ("at_", "sibling_"))
    assert len(at) and not model.excludes(np.vstack([at, sibling])).any()
    assert np.abs(np.subtract(*map(Box(model.inputs.values()).to_unit, (at, sibling)))).max(axis=1).min() > 0.2499
    np.testing.assert_allclose(pairs["ratio"], abs(model.evaluate(sibling) / model.evaluate(at) - 1)[:, 0], atol=1e-6)


def test_a_sets_name_stays_text(model, tmp_path):
    assert printed("siblings", model, "--outputs", "@x=product", "--intervals", 1)["set"][0] == "'@x"
    sets = {MARKUP: "product", "_mine": "quotient"}
    simjury.analyse_siblings(model, outputs=sets, points=CENTRE, plot=tmp_path / "plot.svg")
    assert "_mine" in (drawn := (tmp_path / "plot.svg").read_text()) and "</script>" not in drawn


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outputs": "prodcut"}, "`outputs=`: there is no 'prodcut'.*product"),
        ({"outputs": {"x": ""}}, "the set 'x' is empty"),
        ({"inputs": "c"}, "`inputs=`: there is no 'c'"),
        ({"separation": 0}, "`separation=` is a share"),
        ({"separation": 25}, "`separation=` is a share"),
        ({"floors": {"y": 1}}, "`floors=`: there is no 'y'"),
        ({"floors": {"product": np.nan}}, "a positive number"),
        ({"intervals": 400}, "1 to 100,000 points, not 160,801"),
        ({"intervals": 2, "points": CENTRE}, "use one"),
        ({"points": {"a": 20, "b": 1}}, "row 1: a = 20 is outside"),
        ({"store": "store"}, "give `config=`"),
        ({"config": "config.toml"}, "give `store="),
        ({"config": "config.toml", "confirm": 0}, "at least 1"),
        ({"config": "config.toml", "set": {"inputs.a.max": 8.0}}, "a from 1 to 16, beyond the config's range"),
        ({"config": "config.toml", "set": {"inputs.c": {"min": 0.0, "max": 1.0}}}, "the config takes b, a, c"),
        ({"config": "config.toml", "set": {"outputs": {"product": {}}}}, "no output 'quotient'"),
        ({"plot": "plot.txt"}, "must end in"),
    ],
)
def test_a_request_that_would_mislead_is_refused(model, config, monkeypatch, options, message):
    monkeypatch.chdir(config.parent)
    with pytest.raises(simjury.SimjuryError, match=message):
        simjury.analyse_siblings(model, **options)


def test_an_output_that_crosses_zero_needs_a_floor(tmp_path):
    shifted = replace(EXACT.ensemble, link=Link(np.zeros((2, 1)), *np.ones((2, 2, 1))))
    with pytest.raises(simjury.SimjuryError, match="give `floors=quotient="):
        simjury.analyse_siblings(save(replace(EXACT, ensemble=shifted), tmp_path / "model.npz"), outputs="quotient")


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--floor", "0.1"], "as in y=0.1"), (["--outputs", "x=product", "--outputs", "x=quotient"], "two sets are")],
)
def test_a_mistyped_option_ends_the_command_with_its_cause(model, options, message):
    finished = command("analyse", "siblings", model, *options)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert message in finished.stderr
