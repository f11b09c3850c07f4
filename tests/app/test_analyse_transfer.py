from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from transfers import LOW_FIDELITY, calls, dear, exponential, printed, save, write_dear

import simjury
from simjury.engine.models.stack import Stack
from simjury.engine.space.variables import Input

POINTS = pd.DataFrame(np.random.default_rng(0).random((200, 3)) * [1, 2, 1], columns=["a", "b", "c"])


def analyse(folder, model=LOW_FIDELITY, **options):
    path = save(model, folder / "cheap.npz")
    return simjury.analyse_transfer(folder / "config.toml", path, folder / "store", workers=1, **options)


def test_a_true_power_mean_is_recovered_from_the_corners_and_the_centre(tmp_path):
    write_dear(tmp_path)
    found = analyse(tmp_path, kernels="constant,harmonic", intervals=1, budget=9)
    constant, harmonic = found.kernels.to_dict("records")
    assert (constant["exponent"], constant["alpha"], constant["checks"]) == (-2, pytest.approx(0.3), 8)
    assert constant["observed_error"] < 1e-12 < 0.1 < harmonic["observed_error"]
    predicted, (a, b, c) = found.predict(POINTS), POINTS.to_numpy().T
    assert predicted["y_constant"].to_numpy() == pytest.approx(dear(a, b, c))
    assert predicted["y_harmonic"].to_numpy() == pytest.approx(2 / (np.exp(-a - b / 2) + np.exp(-a - b - 0.5 - c / 2)))
    with pytest.raises(simjury.SimjuryError, match=r"row 1: b = 3, but the transfer was checked only from 0 to 2"):
        found.predict({"a": 0, "b": 3, "c": 0})


@pytest.mark.slow
def test_the_network_takes_the_inputs_that_alpha_depends_on(tmp_path):
    write_dear(tmp_path, alpha="0.2 + 0.3 * a + 0.2 * c * c")
    found = analyse(tmp_path, exponent=-2, progress=(said := []).append)
    kernels = found.kernels.set_index("kernel")
    assert kernels.loc["network", ["inputs", "fitted_on"]].tolist() == ["a+c", 25]
    assert kernels["observed_error"]["network"] < 0.1 * kernels["observed_error"]["constant"]
    true = dear(*POINTS.to_numpy().T, alpha=0.2 + 0.3 * POINTS["a"] + 0.2 * POINTS["c"] ** 2)
    assert found.predict(POINTS)["y_network"].to_numpy() == pytest.approx(true.to_numpy(), rel=0.02)
    assert said[0].startswith("up to 51 simulations") and len(calls(tmp_path)) == 43


def test_a_stacked_model_serves_and_alpha_weights_the_second_feature(tmp_path):
    write_dear(tmp_path)
    stacked = replace(exponential({"a": Input(0, 1)}, [0.0]), stack=Stack(LOW_FIDELITY, {}))
    found = analyse(tmp_path, stacked, between="high,low", kernels=["constant"], intervals=1)
    assert found.kernels["alpha"][0] == pytest.approx(0.7)


@pytest.mark.slow
def test_the_command_prints_the_search_or_predictions_from_the_same_simulations(tmp_path):
    config, model = write_dear(tmp_path), save(LOW_FIDELITY, tmp_path / "cheap.npz")
    arguments = "transfer", config, model, "--store", tmp_path / "store", "--kernel", "constant"
    search = printed(*arguments, "--search", "--workers", 1).set_index("exponent")
    assert search[["neglecting_b", "neglecting_c", "constant_alpha"]].idxmin().tolist() == [-2, -2, -2]
    predicted = printed(*arguments, "--predict", "-", "--budget", 0, input="a,b,c\n1,1,0.2\n")
    assert predicted["y_constant"].tolist() == pytest.approx([dear(1, 1, 0.2)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"set": {"fidelities": {}}}, "lists no cheaper problem"),
        ({"between": "low"}, "two features, not 1"),
        ({"kernels": "netwrok"}, "did you mean 'network'"),
        ({"output": "z"}, "`output=`: there is no 'z'"),
        ({"exponent": float("nan")}, "`exponent=`"),
        ({"budget": 50}, "up to 51 new simulations"),
        ({"model": exponential({"v": Input(0, 4)}, [1.0])}, "gives y from u, but the model gives y from v"),
        ({"model": exponential({"u": Input(0, 3)}, [1.0])}, "asks for u from 0.5 to 4"),
        ({"set": ["fidelities.cheap.features.low.times=-1"]}, "low and high to have one sign"),
    ],
)
def test_a_transfer_that_cannot_work_costs_no_simulation(tmp_path, options, message):
    write_dear(tmp_path)
    with pytest.raises(simjury.SimjuryError, match=message):
        analyse(tmp_path, **options)
    assert not calls(tmp_path)
