import json
import sys
from dataclasses import replace
from pathlib import Path

import campaigns
import numpy as np
import onnxruntime
import pytest
from browser import in_browser, needs_browser
from campaigns import make_config, nearly_flat, run_in_store
from surrogates import points_in

import simjury
from simjury.engine.models import members
from simjury.engine.models.archive import METADATA, write_archive
from simjury.engine.models.fitting import run_fit
from simjury.engine.models.settings import CommitteeSettings

pytestmark = pytest.mark.slow


@pytest.fixture
def store(tmp_path, monkeypatch):
    """A finished campaign whose members come from one more file in `members/`."""
    folder = Path(campaigns.__file__).parent / "plugins" / "members"
    monkeypatch.setattr(members, "__path__", [*members.__path__, str(folder)])
    config = replace(make_config(tolerance=0.005), committee=CommitteeSettings("waves", members=6))
    run_in_store(tmp_path / "store", config, fit=run_fit)
    yield tmp_path / "store"
    sys.modules.pop(f"{members.__name__}.waves", None)


def test_a_member_in_one_new_file_runs_a_campaign_and_reaches_npz_and_onnx(store, tmp_path):
    model = simjury.load(store)
    points = points_in(model, 2000)
    expected = model.evaluate(points)
    assert type(model.ensemble).__name__ == "Waves"
    assert simjury.status(store).state == "converged"
    assert np.abs(expected[:, 0] / nearly_flat(*points.T).outputs["y"] - 1).max() <= model.claimed_error

    copy = simjury.load(simjury.export(store, "npz", tmp_path))
    np.testing.assert_array_equal(copy.evaluate(points), expected)
    session = onnxruntime.InferenceSession(simjury.export(store, "onnx", tmp_path))
    np.testing.assert_allclose(session.run(["outputs"], {"inputs": points})[0], expected, rtol=1e-9)


@needs_browser
def test_a_member_in_one_new_file_reaches_the_calculator(store, tmp_path):
    model = simjury.load(store)
    points = points_in(model, 20)
    script = f"return {json.dumps(points.tolist())}.map(point => page.defaultView.predict(point));"
    shown = in_browser(simjury.export(store, "html", tmp_path), script)
    np.testing.assert_allclose(shown, model.evaluate(points), rtol=1e-9)


@pytest.mark.parametrize("name", ["os", "..fitting", "waves.os"])
def test_a_model_file_can_name_no_module_but_a_member(store, tmp_path, name):
    entries = dict(np.load(simjury.export(store, "npz", tmp_path)))
    entries[METADATA] = json.dumps(json.loads(str(entries[METADATA])) | {"member": name})
    (tmp_path / "edited.npz").write_bytes(write_archive(entries))
    with pytest.raises(simjury.SimjuryError, match="kind of member cannot be"):
        simjury.load(tmp_path / "edited.npz")
