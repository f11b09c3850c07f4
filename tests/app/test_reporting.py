import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from snapshots import made_up_rows, snapshot_of
from surrogates import random_surrogate

from simjury import SimjuryError
from simjury.api.reporting import report
from simjury.engine.campaign.status import DELIVERED, TABLE, State
from simjury.engine.store.table import Table
from simjury.engine.store.writer import StoreWriter
from simjury.engine.variables import Input, Output
from simjury.pages import snapshot as snapshot_module
from simjury.pages.snapshot import take_snapshot

MODEL = random_surrogate({"x": Input(0, 1)}, {"y": Output()})


@pytest.fixture
def writer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    writer = StoreWriter(tmp_path / "beam")
    yield writer
    writer.close()


def commit(writer, rows, model=MODEL):
    columns = made_up_rows(model, rows)
    made_up, table = snapshot_of(model, columns, state=State.RUNNING), Table(model.inputs, model.outputs)
    table.columns = {**columns, "row": np.arange(rows), "curve": np.zeros((rows, 5))}
    writer.commit({TABLE: table}, {DELIVERED: model}, {**made_up.record, "status": asdict(made_up.status)})


def test_a_store_with_nothing_in_it_has_a_report(writer):
    assert report("beam") == Path("beam-report.html")
    assert "No simulation has finished" in Path("beam-report.html").read_text("utf-8")


def test_a_campaign_is_running_while_it_has_a_writer_and_then_interrupted(writer):
    commit(writer, 50)
    running = take_snapshot(writer.root)
    writer.close()
    assert (running.status.state, running.model.state) == ("running", "running")
    assert "state is interrupted" in report("beam", "page.html").read_text("utf-8")


def test_rows_and_model_come_from_one_commit_though_a_new_model_arrives_meanwhile(writer, monkeypatch):
    newer, read_model = replace(MODEL, claim=replace(MODEL.claim, error=0.005)), snapshot_module.read_model

    def overtaken(*arguments):
        monkeypatch.setattr(snapshot_module, "read_model", read_model)
        commit(writer, 70, newer)
        return read_model(*arguments)

    commit(writer, 50)
    monkeypatch.setattr(snapshot_module, "read_model", overtaken)
    taken = take_snapshot(writer.root)
    assert (len(taken.simulations["x"]), taken.status.simulations) == (70, 70)
    assert taken.model.claimed_error == taken.history[-1]["claimed_error"] == 0.005


def test_mistakes_are_named(writer):
    with pytest.raises(SimjuryError, match="not a simjury store"):
        report(".")
    with pytest.raises(SimjuryError, match="inside the store"):
        report("beam", "beam/zarr.json")


def test_reporting_imports_neither_ray_nor_jax_nor_gmsh(writer):
    commit(writer, 50)
    script = """
import sys
from simjury.api.reporting import report
report("beam")
assert not {"ray", "jax", "gmsh"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", "-c", script], check=True)
    assert "at most 1.23%" in Path("beam-report.html").read_text("utf-8")
