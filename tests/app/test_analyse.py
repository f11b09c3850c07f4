import signal
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from commands import COMMAND, wait_for
from transfers import calls, dear, exponential, printed, save, write_dear

import simjury
from simjury.engine.config.loading import load_config
from simjury.engine.models.region import FailingRegion
from simjury.engine.space.design import grid

TABLE = "A study\n\nrun;T (K);p;stress (MPa)\n1;300;0,5;10\n2;400;0,5;15\n3;300;1;20\n4;400;1;\n5;400;1;40\n"


@pytest.fixture
def config(tmp_path):
    return write_dear(tmp_path)


def rough(config):
    """Its error peaks inside the box."""
    return exponential(load_config(config).inputs, [1.0, 0.52, 0.02], 0.09)


def test_importances_from_a_config_equal_those_from_its_table(config, tmp_path):
    found = printed("importance", config, "--store", tmp_path / "store", "--together", "a,b", "--intervals", 1)
    assert found["neglected"].tolist() == ["a", "b", "c", "a+b"]
    assert found["y"][0] == pytest.approx(np.e - 1)
    table = simjury.open_store(tmp_path / "store").to_dataframe()
    again = simjury.analyse_importance(table, inputs=["a", "b", "c"], outputs="y", together=[("a", "b")])
    pd.testing.assert_frame_equal(found, again)


def test_an_input_whose_effect_peaks_between_the_corners_is_important_by_default(tmp_path):
    config = write_dear(tmp_path, before="return {'y': 1 + 4 * a * (1 - a)}")
    assert simjury.analyse_importance(config, tmp_path / "store", workers=1)["y"].tolist() == [1, 0, 0]


def test_a_folder_does_not_hide_the_bundled_config_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pentagon").mkdir()
    with pytest.raises(simjury.SimjuryError, match="give `store="):
        simjury.analyse_importance("pentagon")


def test_the_store_has_a_report(config, tmp_path):
    simjury.analyse_importance(config, tmp_path / "store", workers=1)
    assert "15 of 15" in simjury.report(tmp_path / "store", tmp_path).read_text()


def test_a_spreadsheets_table_with_units_and_a_repeated_run_is_read():
    found = printed("importance", "-", "--inputs", "T (K),p", "--outputs", "stress", input=TABLE)
    assert found["stress"].tolist() == pytest.approx([1, 40 / 15 - 1])


def test_a_heading_that_looks_like_a_formula_is_printed_as_text():
    found = printed("importance", "-", "--inputs", "=x", "--outputs", "@y", input="=x,@y\n0,1\n1,3\n")
    assert found.to_dict("list") == {"neglected": ["'=x"], "'@y": [2.0]}


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ((), {"inputs": ""}, "name its columns"),
        ((), {"inputs": "T,q"}, "no column 'q'"),
        ((), {"outputs": "strain"}, "no column 'strain'"),
        ((), {"inputs": "T"}, r"row 1 \(line 4\): another row has the same inputs and a different stress"),
        ((), {"inputs": "T,stress"}, "both `inputs=` and `outputs=`"),
        ((), {"together": ["T,q"]}, "`together=`: there is no 'q'"),
        ((), {"intervals": 2}, "are for a config"),
        ((";10", ";-10"), {}, "crosses or touches zero.*`floor=`"),
    ],
)
def test_a_table_that_would_mislead_is_refused(tmp_path, change, options, message):
    (path := tmp_path / "results.csv").write_text(TABLE.replace(*change) if change else TABLE)
    with pytest.raises(simjury.SimjuryError, match=message):
        simjury.analyse_importance(path, **{"inputs": "T,p", "outputs": "stress"} | options)


def test_a_floor_bounds_the_change_and_an_input_that_never_varies_alone_is_unknown():
    table = {"x": [0, 1], "z": [5, 5], "y": [0, 1]}
    with pytest.warns(RuntimeWarning, match="no two results differ only in z"):
        found = simjury.analyse_importance(table, inputs="x,z", outputs="y", floor=0.5)
    np.testing.assert_equal(found["y"].to_numpy(), [2, np.nan])


def test_a_grid_with_holes_gives_a_warning():
    with pytest.warns(RuntimeWarning, match="y is known at 3 of the grid's 2 x 2 points"):
        simjury.analyse_importance({"x": [0, 1, 0], "z": [0, 0, 1], "y": [1, 2, 3]}, inputs="x,z", outputs="y")


def test_failed_points_are_left_out_with_a_warning(tmp_path):
    config = write_dear(tmp_path, before="1 / (a + b + c)")
    with pytest.warns(RuntimeWarning, match="1 of 15 points failed.* at a = 0, b = 0, c = 0: ZeroDivisionError"):
        found = simjury.analyse_importance(config, tmp_path / "store", workers=1)
    assert found["y"][0] == pytest.approx(np.e - 1)


def test_each_level_has_its_worst_error_and_where_it_lies(config, tmp_path):
    model = rough(config)
    found = printed("grid", config, save(model, tmp_path / "m.npz"), "--store", tmp_path / "store", "--workers", 1)
    assert found["points"].tolist() == [8, 27, 125] and len(calls(tmp_path)) == 125
    for intervals, (_, row) in zip((1, 2, 4), found.iterrows(), strict=True):
        x = grid([intervals] * 3) * [1, 2, 1]
        errors = np.abs(model.evaluate(x)[:, 0] / dear(*x.T) - 1)
        assert row["error"] == pytest.approx(errors.max())
        assert row[["at_b", "at_c"]].tolist() == x[errors.argmax(), 1:].tolist()


def test_a_models_failing_region_is_not_simulated(config, tmp_path):
    region = FailingRegion(np.array([1.0, 0, 0]), np.ones((1, 3)), np.zeros((1, 3)))
    path = save(replace(rough(config), excluded=region), tmp_path / "m.npz")
    with pytest.warns(RuntimeWarning, match="the claim excludes"):
        found = simjury.analyse_grid(config, path, tmp_path / "store", levels=1, workers=1)
    assert found["left_out"].tolist() == [4] and len(calls(tmp_path)) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": 4}, "up to 729 new simulations, and the budget is 130; give `budget=729`"),
        ({"set": ["inputs.a.max=2"]}, "the model covers a from 0 to 1"),
        ({"set": ["inputs.c.unit=m"]}, "the unit of c is 'm' in the config, but 'mm' in the model"),
    ],
)
def test_an_assessment_that_cannot_hold_costs_no_simulation(config, tmp_path, options, message):
    with pytest.raises(simjury.SimjuryError, match=message):
        simjury.analyse_grid(config, save(rough(config), tmp_path / "m.npz"), tmp_path / "store", **options)
    assert not calls(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 75), (signal.SIGKILL, -9)])
def test_a_signal_loses_no_finished_simulation(tmp_path, number, code):
    (hold := tmp_path / "hold").touch()
    stall = f"os.path.exists({str(hold)!r}) and len(open(log.name).readlines()) == 6 and time.sleep(600)"
    config, store = write_dear(tmp_path, before=stall), tmp_path / "store"
    with subprocess.Popen([*COMMAND, "analyse", "importance", config, "--store", store, "--workers", "1"]) as process:
        wait_for(lambda: len(calls(tmp_path)) == 6 and (code > 0 or simjury.status(store).simulations == 5))
        process.send_signal(number)
    assert (process.returncode, simjury.status(store).state) == (code, "interrupted")
    hold.unlink()
    assert simjury.analyse_importance(config, store, budget=10, workers=1)["y"][0] == pytest.approx(np.e - 1)
