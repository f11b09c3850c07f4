"""Stores and models that simjury 0.1.0 wrote must open whole, predict the same and resume.

They are in format-1.tar.xz, beside what that version read from them. `write_released.py` made it.
These tests use only the public API and the formats in docs/store.md, so no change of the internals is a reason to
change them.
"""

import importlib
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import simjury

# Failed points and unfinished campaigns give warnings, and the archive has them on purpose.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

ARCHIVE = Path(__file__).with_name("format-1.tar.xz")
ROUND_OFF = 1e-9
INTERVALS = 4  # of the analyses' grid
PROPOSAL_COLUMNS = ["row", "round", "origin", "x1", "x2", "first", "second", "idle", "grip"]  # a pending row has these

FINISHED_CAMPAIGNS = ["campaign", "paper", "fidelities"]
CAMPAIGNS = [*FINISHED_CAMPAIGNS, "campaign-killed", "fidelities-killed-low", "fidelities-killed-high"]
ANALYSES = ["analysis", "analysis-killed"]
INVERSE_CAMPAIGNS = ["inverse", "inverse-killed-sampling", "inverse-killed-fitting"]
STORES = [*CAMPAIGNS, *ANALYSES, *INVERSE_CAMPAIGNS, "calibration", "calibration-killed"]

FORWARD_MODELS = [
    "stores/campaign",
    "stores/campaign-killed",
    "stores/paper",
    "stores/fidelities",
    "models/forward.npz",
    "models/stacked.npz",
]
MODELS = [*FORWARD_MODELS, "stores/inverse", "stores/calibration", "models/inverse.npz", "models/calibrated.npz"]

DOCUMENTED_NAMES = {
    "simjury": [
        "RunInterrupted",
        "SimjuryError",
        "Status",
        "analyse_grid",
        "analyse_importance",
        "analyse_siblings",
        "analyse_transfer",
        "calibrate",
        "export",
        "imprint",
        "load",
        "new",
        "open_store",
        "predict",
        "report",
        "run",
        "simulate",
        "status",
        "toughness",
        "toughness_template",
    ],
    "simjury.problems.indentation.features": ["measure"],
    "simjury.problems.indentation.scan.measuring": ["measure_scan"],
    "simjury.problems.indentation.scan.reading": ["HeightMap", "read_scan"],
    "simjury.problems.indentation.surface": ["Surface", "average_strips"],
    "simjury.problems.indentation.tensile": ["read_tensile"],
}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(autouse=True)
def workspace(unpacked, tmp_path, monkeypatch):
    """Each test has a folder with the problems, in which `released` is the whole archive, only to be read."""
    (tmp_path / "released").symlink_to(unpacked)
    shutil.copytree(unpacked / "problems", tmp_path / "problems")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOLVER_CALLS", str(tmp_path / "calls"))
    (tmp_path / "calls").touch()


def copy_store(name):
    """Give the test its own copy of a store, at `stores/NAME`."""
    shutil.copytree(f"released/stores/{name}", f"stores/{name}")


def solver_calls():
    """The name of the solver, for each simulation that this test has run."""
    return Path("calls").read_text().split()


def recorded(source):
    """What the released code read from `stores/NAME` or `models/NAME.npz`."""
    return json.loads(Path("released/recorded", source).with_suffix(".json").read_text())


def recorded_table(name, table="simulations"):
    columns = recorded(f"stores/{name}")["tables"][table]["columns"]
    return {key: np.array(column["values"], column["dtype"]) for key, column in columns.items()}


def good_results(table):
    rows = np.column_stack([table[column] for column in ("x1", "x2", "y", "z")])
    return set(map(tuple, rows[np.asarray(table["status"] == "ok")].tolist()))


def marker(name):
    return Path("stores", name, "zarr.json").read_bytes()


def model_files(name):
    files = json.loads(marker(name))["attributes"]["models"]
    return {model: Path("stores", name, file) for model, file in files.items()}


def first_layer(file, prefix=""):
    with np.load(file) as entries:
        return entries[f"{prefix}kernel0"]


def mark_model(file):
    """Nudge a stored model's first layer, and return that. Training it again could give the weights that it had."""
    with np.load(file) as stored:
        entries = dict(stored)
    entries["kernel0"] = entries["kernel0"] * 1.00001
    np.savez(file, **entries)
    return entries["kernel0"]


def repeat_command(name, **options):
    """Repeat what began the store of this name."""
    config = f"problems/{name}.toml"
    store = f"stores/{name}"
    if name in ANALYSES:
        return simjury.analyse_importance(config, store, intervals=INTERVALS, workers=1, **options)
    if name in ("campaign", "campaign-killed"):
        options["import_"] = "problems/earlier.csv"
    return simjury.run(config, store, workers=1, **options)


def assert_holds(found, expected, where):
    """Equal as JSON, except that a later version may add keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{where} has lost '{key}'"
            assert_holds(found[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for index, value in enumerate(expected):
            assert_holds(found[index], value, f"{where}[{index}]")
    else:
        assert found == expected, where


def assert_same_frame(frame, expected):
    pd.testing.assert_frame_equal(frame.reset_index(drop=True), pd.DataFrame(expected), rtol=ROUND_OFF, atol=1e-12)


def assert_same_model(source, expected):
    assert_same_frame(simjury.predict(source, expected["points"]), expected["predictions"])
    if "claim" in expected:
        model = simjury.load(source)
        assert model.state == expected["state"]
        assert {key: getattr(model.claim, key) for key in expected["claim"]} == expected["claim"]


def assert_rows_are_kept(name):
    """Every settled row is as it was, down to when it started, and every proposal has been settled at its point."""
    for table in recorded(f"stores/{name}")["tables"]:
        before = recorded_table(name, table)
        after = simjury.open_store(f"stores/{name}", table, pending=True)
        assert "pending" not in after["status"].values
        settled = before["status"] != "pending"
        for column, values in before.items():
            rows = np.flatnonzero(settled | (column in PROPOSAL_COLUMNS))
            np.testing.assert_array_equal(after[column].values[rows], values[rows], err_msg=f"{table}: {column}")


@pytest.mark.parametrize("module", DOCUMENTED_NAMES)
def test_the_import_paths_of_the_released_docs_still_import(module):
    imported = importlib.import_module(module)
    assert [name for name in DOCUMENTED_NAMES[module] if not hasattr(imported, name)] == []


def test_every_store_and_model_in_the_archive_is_tested():
    stores = [f"stores/{path.name}" for path in Path("released/stores").iterdir()]
    assert sorted(stores) == sorted(f"stores/{name}" for name in STORES)
    sources = stores + [f"models/{path.name}" for path in Path("released/models").iterdir()]
    assert sorted(source for source in sources if "model" in recorded(source)) == sorted(MODELS)


@pytest.mark.parametrize("name", STORES)
def test_a_store_gives_the_status_and_the_tables_that_it_gave(name):
    store = f"released/stores/{name}"
    expected = recorded(f"stores/{name}")
    status = simjury.status(store)
    assert {key: getattr(status, key) for key in expected["status"]} == expected["status"]
    for table, stored in expected["tables"].items():
        found = simjury.open_store(store, table, pending=True)
        assert_holds(found.attrs, stored["attrs"], table)
        assert set(found.variables) == set(stored["columns"])
        columns = recorded_table(name, table)
        for key, column in stored["columns"].items():
            assert list(found[key].dims) == column["dims"]
            assert found[key].attrs == column["attrs"]
            np.testing.assert_array_equal(found[key].values, columns[key], err_msg=f"{table}: {key}", strict=True)
        settled = columns["row"][columns["status"] != "pending"]
        np.testing.assert_array_equal(simjury.open_store(store, table)["row"], settled)


@pytest.mark.parametrize("source", MODELS)
def test_a_model_predicts_what_it_did_and_so_does_its_export(source):
    expected = recorded(source)["model"]
    assert_same_model(f"released/{source}", expected)
    assert_same_model(simjury.export(f"released/{source}", "npz", "again.npz"), expected)


@pytest.mark.parametrize("source", FORWARD_MODELS)
def test_a_forward_model_exports_to_onnx_and_html(source):
    expected = recorded(source)["model"]["predictions"]
    model = simjury.load(f"released/{source}")
    session = onnxruntime.InferenceSession(simjury.export(f"released/{source}", "onnx", "model.onnx"))
    points = np.column_stack([expected[name] for name in model.inputs])
    outputs, outside, excluded = session.run(None, {"inputs": points})
    documented_agreement = 1e-5
    np.testing.assert_allclose(outputs.T, [expected[name] for name in model.outputs], rtol=documented_agreement)
    assert not outside.any()
    assert excluded.tolist() == expected.get("excluded", [False] * len(points))

    page = simjury.export(f"released/{source}", "html", "model.html").read_text()
    assert "<script" in page
    assert all(name in page for name in model.inputs)


@pytest.mark.parametrize("name", STORES)
def test_a_store_of_any_kind_has_a_report(name):
    copy_store(name)
    before = marker(name)
    page = simjury.report(f"stores/{name}").read_text()
    assert ("features." if name.startswith("calibration") else "model.py") in page
    if recorded(f"stores/{name}")["status"]["failed"]:
        assert "the mesh is inverted" in page
    assert marker(name) == before


@pytest.mark.parametrize("name", [*FINISHED_CAMPAIGNS, "inverse"])
def test_repeating_a_finished_run_changes_nothing_and_simulates_nothing(name):
    copy_store(name)
    before = marker(name)
    assert repeat_command(name).state == recorded(f"stores/{name}")["status"]["state"]
    assert marker(name) == before
    assert solver_calls() == []


def test_repeating_a_finished_analysis_gives_the_same_answer_and_changes_nothing():
    copy_store("analysis")
    before = marker("analysis")
    assert_same_frame(repeat_command("analysis"), recorded("stores/analysis")["importance"])
    assert marker("analysis") == before
    assert solver_calls() == []


@pytest.mark.parametrize("name", ["campaign", "fidelities-killed-low", "analysis-killed", "inverse-killed-sampling"])
def test_an_edited_solver_is_refused_and_the_store_is_left_alone(name):
    copy_store(name)
    solvers = Path("problems/model.py")
    solvers.write_text(solvers.read_text().replace("math.log", "2 * math.log"))
    before = marker(name)
    with pytest.raises(simjury.SimjuryError, match=r"undo that"):
        repeat_command(name)
    assert marker(name) == before
    assert solver_calls() == []


@pytest.mark.parametrize("name", ["analysis", "inverse", "calibration"])
def test_a_campaign_is_refused_a_store_of_another_kind(name):
    copy_store(name)
    before = marker(name)
    with pytest.raises(simjury.SimjuryError, match="give a new `store=`"):
        simjury.run("problems/campaign.toml", f"stores/{name}", workers=1)
    assert marker(name) == before


def test_a_calibration_still_reads_scans_and_other_references_do_not_replace_it():
    copy_store("calibration")
    lab = simjury.imprint_example("lab")
    found = simjury.imprint(lab / "unknown-1.txt", "HV1", model="stores/calibration")
    assert found.calibrated_on == ("aluminium", "steel")
    _, lower, upper = recorded("stores/calibration")["yield_MPa"]
    assert lower < found.yield_MPa.value < upper  # not to round-off, since the measuring of scans may improve

    before = marker("calibration")
    (lab / "one.csv").write_text("scan,load,tensile,E (GPa)\nsteel-1.txt,HV1,steel-tensile.csv,205\n")
    with pytest.raises(simjury.SimjuryError, match="other measurements"):
        simjury.calibrate(lab / "one.csv", "stores/calibration")
    assert marker("calibration") == before


def test_a_killed_analysis_simulates_only_its_pending_rows_and_gives_the_undisturbed_answer():
    copy_store("analysis-killed")
    assert_same_frame(repeat_command("analysis-killed"), recorded("stores/analysis")["importance"])
    assert simjury.status("stores/analysis-killed").state == "complete"
    assert_rows_are_kept("analysis-killed")
    assert len(solver_calls()) == np.sum(recorded_table("analysis-killed")["status"] == "pending") > 0


def test_an_analysis_reuses_the_rows_of_a_store():
    importance = simjury.analyse_importance(
        "problems/analysis.toml", "new", intervals=INTERVALS, workers=1, reuse="released/stores/analysis"
    )
    assert_same_frame(importance, recorded("stores/analysis")["importance"])
    assert len(solver_calls()) == recorded("stores/analysis")["status"]["failed"]  # failures are not reused


@pytest.mark.slow
def test_a_killed_campaign_resumes_with_its_rows_its_history_and_its_candidate_models():
    name = "campaign-killed"
    copy_store(name)
    before = recorded(f"stores/{name}")
    candidates = [int(model.removeprefix("candidate")) for model in model_files(name) if model != "surrogate"]
    assert len(candidates) == 2

    status = repeat_command(name)

    assert (status.state, status.simulations, status.imported) == ("complete", 80, 12)
    assert_rows_are_kept(name)
    assert len(solver_calls()) == 80 - before["status"]["simulations"]
    history = simjury.open_store(f"stores/{name}").attrs["history"]
    earlier = before["tables"]["simulations"]["attrs"]["history"]
    assert_holds(history[: len(earlier)], earlier, "history")
    assert min(candidates) in [each["number"] for each in history[len(earlier) :]]


@pytest.mark.slow
def test_a_killed_multi_fidelity_campaign_checks_and_delivers_the_models_that_it_had_trained():
    name = "fidelities-killed-high"
    copy_store(name)
    before = recorded(f"stores/{name}")["status"]
    low = mark_model(model_files(name)["coarse.surrogate"])
    high = mark_model(model_files(name)["candidate1"])

    status = repeat_command(name)

    assert (status.state, status.simulations, status.fidelities) == ("complete", 24, before["fidelities"])
    assert_rows_are_kept(name)
    assert solver_calls() == ["fine"] * (24 - before["simulations"])
    np.testing.assert_array_equal(first_layer(model_files(name)["coarse.surrogate"]), low)
    np.testing.assert_array_equal(first_layer(model_files(name)["surrogate"]), high)


@pytest.mark.slow
def test_a_finished_campaign_goes_on_with_a_larger_budget_and_the_rows_of_another_store():
    name = "fidelities"
    copy_store(name)
    before = recorded(f"stores/{name}")["status"]
    low = mark_model(model_files(name)["coarse.surrogate"])

    status = repeat_command(name, set={"campaign.budget": 32}, reuse="released/stores/campaign-killed")

    assert (status.state, status.simulations, status.fidelities) == ("complete", 32, before["fidelities"])
    assert status.round > before["round"]
    assert_rows_are_kept(name)
    assert solver_calls() == ["fine"] * (32 - before["simulations"])
    np.testing.assert_array_equal(first_layer(simjury.export(f"stores/{name}", "npz"), "below."), low)

    own = good_results(recorded_table(name))
    offered = good_results(recorded_table("campaign-killed"))
    offered |= good_results(recorded_table("campaign-killed", "imported"))
    taken = simjury.open_store(f"stores/{name}", "imported")
    assert good_results(taken) == offered - own != set()


@pytest.mark.slow
def test_an_inverse_campaign_killed_while_sampling_simulates_only_what_neither_it_nor_a_reused_store_has():
    name = "inverse-killed-sampling"
    copy_store(name)

    status = repeat_command(name, reuse="released/stores/inverse")

    assert (status.state, status.simulations) == ("complete", recorded(f"stores/{name}")["status"]["budget"])
    assert_rows_are_kept(name)
    assert solver_calls() == ["rough"] * (status.simulations - recorded("stores/inverse")["status"]["simulations"])
    for table in recorded("stores/inverse")["tables"]:
        reused = recorded_table("inverse", table)["size"]
        np.testing.assert_array_equal(simjury.open_store(f"stores/{name}", table)["size"][: len(reused)], reused)


@pytest.mark.slow
def test_an_inverse_campaign_killed_between_fits_keeps_them_and_simulates_nothing():
    name = "inverse-killed-fitting"
    copy_store(name)
    fits = {fit: mark_model(file) for fit, file in model_files(name).items()}
    assert fits.keys() >= {"y1", "lift"}

    status = repeat_command(name)

    assert (status.state, status.round) == ("complete", recorded("stores/inverse")["status"]["round"])
    assert_rows_are_kept(name)
    assert solver_calls() == []
    for fit, layer in fits.items():
        np.testing.assert_array_equal(first_layer(model_files(name)[fit]), layer, err_msg=fit)
    found = simjury.predict(f"stores/{name}", recorded("stores/inverse")["model"]["points"])
    assert (found["first_lower"] < found["first_upper"]).all()


@pytest.mark.slow
def test_a_calibration_killed_between_fits_keeps_them():
    name = "calibration-killed"
    copy_store(name)
    first_member = mark_model(model_files(name)["y3-1"])
    measured = recorded_table(name, "measurements")
    repeats = np.column_stack([measured[feature] for feature in ("size", "bend", "lip")])
    specimen = simjury.Specimen("reference", repeats, [1.5, 2.0])

    calibrated = simjury.boost("released/stores/inverse", [specimen], f"stores/{name}")

    assert simjury.status(f"stores/{name}").state == "complete"
    assert_rows_are_kept(name)
    np.testing.assert_array_equal(first_layer(model_files(name)["y3-1"]), first_member)
    np.testing.assert_allclose(calibrated.evaluate(repeats).value, [[1.5, 2.0]] * 2, rtol=0.1)
