import errno
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import onnx
import pytest
from surrogates import points_in, random_surrogate, with_region

from simjury import SimjuryError
from simjury.api.export import export
from simjury.engine.store.writer import StoreWriter
from simjury.engine.study.delivered import load_model
from simjury.engine.study.names import SURROGATE

MODEL = random_surrogate()


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_store(tmp_path / "runs" / "beam.v2", MODEL, "converged")


def make_store(root, model, state):
    writer = StoreWriter(root)
    writer.commit({}, {SURROGATE: replace(model, state="running")}, {"status": {"state": state, "tolerance": 0.02}})
    writer.close()
    return root


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_files_are_named_after_the_model_in_the_current_or_the_given_folder(store, tmp_path):
    paths = [export(store, format) for format in ("npz", "onnx", "html")] + [export("beam.v2.npz", "onnx", "runs")]
    assert list(map(str, paths)) == ["beam.v2.npz", "beam.v2.onnx", "beam.v2-calculator.html", "runs/beam.v2.onnx"]
    assert {path.name for path in tmp_path.iterdir()} == {"runs", *(path.name for path in paths)}
    assert onnx.load(paths[1]) == onnx.load(paths[3])


@pytest.mark.filterwarnings("ignore:.*where the solver fails")
def test_an_npz_predicts_the_same_and_keeps_the_campaign_s_state_and_caveats(tmp_path):
    model = with_region(MODEL)
    with pytest.warns(RuntimeWarning) as warned:
        copy = load_model(export(make_store(tmp_path / "short", model, "budget-spent"), "npz"))
    assert copy.predict(points_in(model, 50)).equals(model.predict(points_in(model, 50)))
    assert (copy.state, copy.claim, copy.inputs) == ("budget-spent", model.claim, model.inputs)
    assert [str(warning.message).split(": ", 1)[1] for warning in warned] == copy.caveats


def test_from_inside_the_store_the_file_goes_beside_it(store, monkeypatch):
    monkeypatch.chdir(store / "models")
    assert export("..", "npz") == store.parent / "beam.v2.npz"


def test_neither_the_source_nor_a_store_is_ever_written_to(store, tmp_path):
    copy = export(store, "npz")
    Path("link").symlink_to(store / "zarr.json")
    before = contents(tmp_path)
    for source, output, message in [
        (copy, None, "is the model itself"),
        (copy, tmp_path / "runs" / ".." / copy, "is the model itself"),
        (store, store, "inside the store"),
        (store, "link", "inside the store"),
        (copy, next(store.glob("models/*")), "inside the store"),
    ]:
        with pytest.raises(SimjuryError, match=message):
            export(source, "npz", output)
    assert contents(tmp_path) == before


def test_mistakes_are_named(store):
    os.mkfifo("pipe")
    for arguments, message in [
        ((store, "ONNX"), "did you mean 'onnx'"),
        ((store, "fmu"), "choose from npz, onnx, html"),
        (("nowhere", "npz"), "no such store or model"),
        ((store, "npz", "missing/m.npz"), "no folder missing"),
        ((store, "npz", "missing/"), "no such folder"),
        ((store, "npz", "pipe"), "not an ordinary file"),
        ((store, "npz", "n" * 300), "too long"),
    ]:
        with pytest.raises(SimjuryError, match=message):
            export(*arguments)


def test_a_full_disk_leaves_the_old_file_and_no_draft(store, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("old.npz").write_text("old")
    before = contents(tmp_path)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SimjuryError, match="No space left"):
        export(store, "npz", "old.npz")
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_exporting_imports_neither_ray_nor_jax_nor_gmsh(store):
    script = """
import sys
from simjury.api.export import export
for format in ("npz", "onnx", "html"):
    export(sys.argv[1], format)
assert not {"ray", "jax", "gmsh", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, store], check=True)
