import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from surrogates import mixed_surrogate, points_in, random_surrogate, stacked_surrogate, with_region

from simjury.engine.models.export.onnx_export import to_onnx
from simjury.engine.models.region import FailingRegion
from simjury.engine.space.variables import Box, Input, Output, floors, relative_error

MODELS = {
    "silu": random_surrogate(),
    "relu in float32": random_surrogate(activation="relu", dtype=np.float32),
    "one of each": random_surrogate({"x": Input(0, 1)}, {"y": Output()}, members=1, hidden=()),
    "with a region": with_region(random_surrogate()),
    "mixed": mixed_surrogate(),
    "stacked": with_region(stacked_surrogate()),
}


def run(model, points):
    session = onnxruntime.InferenceSession(to_onnx(model))
    return session.run(["outputs", "outside", "excluded"], {"inputs": points})


@pytest.mark.filterwarnings("ignore:.*where the solver fails")
@pytest.mark.parametrize("kind", MODELS)
def test_a_valid_graph_agrees_with_predict(kind):
    model = MODELS[kind]
    onnx.checker.check_model(onnx.load_from_string(to_onnx(model)), full_check=True)
    points = points_in(model, 1500)
    expected = model.predict(points)
    outputs, outside, excluded = run(model, points)
    assert relative_error(outputs, expected[list(model.outputs)].to_numpy(), floors(model.outputs)).max() < 1e-9
    assert not outside.any()
    np.testing.assert_array_equal(excluded, expected.get("excluded", False))
    assert excluded.any() == bool(model.excluded)


@pytest.mark.parametrize("rows", [0, 1, 511, 512, 513, 1024])
def test_any_number_of_rows_comes_back_in_order(rows):
    model = MODELS["with a region"]
    points = points_in(model, rows)
    outputs, outside, excluded = run(model, points)
    assert (outputs.shape, outside.shape, excluded.shape) == ((rows, 4), (rows,), (rows,))
    np.testing.assert_allclose(outputs, model.evaluate(points), rtol=1e-8)


def test_rows_are_flagged_outside_as_predict_refuses_them_and_are_still_extrapolated():
    model, x = MODELS["silu"], [-1.2, -1 - 2e-12, -1 - 5e-13, 2 + 1e-12, 2 + 4e-12, 2.2]
    points = np.array([[value, 1, 1e9] for value in x])
    outputs, outside, _ = run(model, points)
    assert outside.tolist() == Box(model.inputs.values()).outside(points).any(axis=1).tolist() == [1, 1, 0, 0, 1, 1]
    np.testing.assert_allclose(outputs, model.predict(points, extrapolate=True)[list(model.outputs)], rtol=1e-8)


def test_a_row_that_is_not_a_number_is_flagged_and_spoils_no_other():
    points = np.array([[np.nan, 1, 1e9], [0, -1, 1e9], [0, 1, 1e9]])
    outputs, outside, _ = run(MODELS["with a region"], points)
    assert outside.tolist() == [True, True, False]
    np.testing.assert_allclose(outputs[2:], MODELS["silu"].evaluate(points[2:]), rtol=1e-8)


def test_a_failed_point_is_excluded_even_with_a_success_right_beside_it():
    model = random_surrogate({"a": Input(0, 1), "b": Input(0, 1)})
    failed = np.random.default_rng(0).random((50, 2))
    model = replace(model, excluded=FailingRegion(np.array([0.7, 0.3]), failed, failed + 1e-10))
    assert run(model, failed)[2].all()
    assert not run(model, failed + 1e-10)[2].any()


def test_the_file_states_its_ranges_units_claim_and_caveats():
    model = replace(MODELS["with a region"], state="budget-spent")
    exported = onnx.load_from_string(to_onnx(model))
    stated = {entry.key: json.loads(entry.value) for entry in exported.metadata_props}
    assert stated["inputs"][1] == {"name": "rate", "min": 1e-9, "max": 1e3, "scale": "log", "unit": "1/s"}
    assert stated["outputs"][0] == {"name": "steep", "floor": 0, "unit": "MPa"}
    assert (stated["claim"]["error"], stated["state"], stated["fixed"]) == (0.0123, "budget-spent", {"nu": 0.3})
    assert stated["caveats"] == model.caveats
    for words in ("at most 1.23%", "has not converged", "claim excludes", "x: -1 to 2 mm", "steep (MPa)", "nu = 0.3"):
        assert words in exported.doc_string


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory_does_not_grow_with_rows_times_members_or_known_points(tmp_path):
    """Untiled, one layer of all members would take 200 MB, and the distances 2 GB."""
    model = with_region(random_surrogate(members=8, hidden=(32,)), known=3000)
    (tmp_path / "m.onnx").write_bytes(to_onnx(model))
    np.save(tmp_path / "x.npy", points_in(model, 100_000))
    script = """
import re, numpy, onnxruntime
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
session, x = onnxruntime.InferenceSession("m.onnx"), numpy.load("x.npy")
before = peak()
session.run(None, {"inputs": x})
print(peak() - before)
"""
    kilobytes = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True).stdout
    assert int(kilobytes) < 80_000
