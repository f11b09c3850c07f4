import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from campaigns import make_config, make_problem, nearly_flat, steps, writing

from simjury import SimjuryError
from simjury.api.report import report
from simjury.engine.problem import Result
from simjury.engine.space.variables import Output
from simjury.engine.study.imported import ImportedResults
from simjury.pages import snapshot as snapshot_module
from simjury.pages.parity import Role, compare
from simjury.pages.snapshot import take_snapshot

CONFIG = replace(make_config(budget=160), outputs={"y": Output(), "curve": Output(shape=(3,))})


def fails_in_a_corner(x1, x2):
    if x1 > 0.7 and x2 > 2:
        return Result({}, 1.0, failure="no convergence", log="residual 1e+30")
    return Result({**nearly_flat(x1, x2).outputs, "curve": np.ones(3)}, 1.0)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def open_campaign(imported=()):
    return writing(Path("beam").absolute(), CONFIG, make_problem(CONFIG, model="pass"), imported)


def run_to_round(campaign, commit, progress, number):
    while len(campaign.checkpoint.history) < number:
        next(progress)
    commit()


def page():
    return " ".join(report("beam").read_text("utf-8").split())


@pytest.mark.slow
def test_a_campaign_has_a_report_at_every_stage():
    with open_campaign() as (campaign, commit):
        assert report("beam") == Path("beam-report.html")
        progress = steps(campaign, fails_in_a_corner)
        next(progress)
        commit()
        assert "No simulation has finished" in page()
        run_to_round(campaign, commit, progress, 1)
        assert "state is running" in page()
    last = page()
    for words in ("state is interrupted", "The claim excludes", "no convergence", "residual 1e+30", "array of 3"):
        assert words in last


@pytest.mark.slow
def test_the_rows_shown_as_checks_and_as_training_are_those_of_the_claim():
    x = np.array([[0.11, 0.3], [0.42, 1.7], [0.33, 0.9]])
    existing = ImportedResults(x, np.array([[nearly_flat(*point).outputs["y"]] for point in x]), trusted=True)
    with open_campaign([existing]) as (campaign, commit):
        progress = steps(campaign, fails_in_a_corner, shuffle=np.random.default_rng(0))
        for number in (1, 2, 3):
            run_to_round(campaign, commit, progress, number)
            taken = take_snapshot(Path("beam"))
            found, last = compare(taken, taken.model), campaign.checkpoint.history[-1]
            assert found[Role.CHECK].errors.max() == pytest.approx(last.observed_error, rel=1e-9)
            assert found[Role.CHECK].available == last.checks
            assert found[Role.TRAINED].available + found[Role.IMPORTED].available == last.trained_on


def test_a_campaign_of_failures_alone_shows_why_it_stopped():
    with pytest.raises(SimjuryError, match="all failed"), open_campaign() as (campaign, _):
        list(steps(campaign, lambda **_: Result({}, failure="no licence")))
    assert "simulations all failed" in page()


@pytest.mark.slow
def test_rows_and_model_come_from_one_commit_though_a_new_model_arrives_meanwhile(monkeypatch):
    read_model = snapshot_module.read_stored_model

    def overtaken(*arguments):
        monkeypatch.setattr(snapshot_module, "read_stored_model", read_model)
        run_to_round(campaign, commit, progress, 2)
        return read_model(*arguments)

    with open_campaign() as (campaign, commit):
        progress = steps(campaign, fails_in_a_corner)
        run_to_round(campaign, commit, progress, 1)
        monkeypatch.setattr(snapshot_module, "read_stored_model", overtaken)
        taken = take_snapshot(Path("beam"))
    assert len(taken.simulations["x1"]) == len(campaign.table)
    assert taken.model.claimed_error == taken.checkpoint.history[1].claimed_error


def test_mistakes_are_named():
    with pytest.raises(SimjuryError, match="not a simjury store"):
        report(".")
    with open_campaign(), pytest.raises(SimjuryError, match="inside the store"):
        report("beam", "beam/zarr.json")


@pytest.mark.slow
def test_reporting_imports_neither_ray_nor_jax_nor_gmsh():
    with open_campaign() as (campaign, commit):
        run_to_round(campaign, commit, steps(campaign, fails_in_a_corner), 1)
    script = """
import sys
from simjury.api.report import report
report("beam")
assert not {"ray", "jax", "gmsh"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-W", "error::RuntimeWarning", "-c", script], check=True)
