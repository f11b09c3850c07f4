"""Each kind of study on a `ray start` cluster: it is killed, has a status and a report, and resumes."""

import subprocess
import sys
import zipfile

import inverses
import numpy as np
import pytest
from cluster import Cluster
from commands import COMMAND, CONFIG, wait_for, write_problem

import simjury
from simjury.engine.store.marker import has_marker, read_marker

pytestmark = pytest.mark.slow

# While the gate is shut, the solver stalls after its first few calls. Only a cluster's nodes have the variable NODE.
GATED = """
import os, pathlib, time
FOLDER = pathlib.Path({folder!r})

def gated(solver):
    def simulate(**point):
        with open(FOLDER / "calls", "a") as log:
            log.write(os.environ["NODE"])
        while (FOLDER / "gate").exists() and (FOLDER / "calls").stat().st_size > 5:
            time.sleep(0.02)
        return solver(**point)
    return simulate
"""
FORWARD = """
simulate = gated(lambda x1, x2: {"y": 3 + x1 + 0.1 * x2})
coarse = gated(lambda x1, x2: {"y": 2 + x1})
"""
SMALL = "{ budget = 16, tolerance = 0.9 }"
FEW = "{ members = 2, steps = 5 }"
RUN = ["run", "config.toml", "--set", f"campaign={SMALL}", "--set", f"committee={FEW}"]
COARSE = f'fidelities.coarse={{ problem.python = "model.py:coarse", campaign = {SMALL}, committee = {FEW} }}'
BOOST = """
import sys, numpy, simjury
specimen = simjury.Specimen("reference", numpy.load("repeats.npy"), [1.5, 2.0])
simjury.boost("../store", [specimen], sys.argv[2], address=sys.argv[4])
"""


@pytest.fixture(scope="module")
def cluster():
    with Cluster(2) as cluster:
        yield cluster


def kill_and_resume(cluster, folder, command, has_begun):
    """Returns the rows that were stored at the kill, by table, and the final report."""
    store = folder / "store"
    command = [*command, "--store", "store", "--address", cluster.address]
    (folder / "gate").touch()
    with subprocess.Popen(command, cwd=folder, env=cluster.user_environment) as first:
        try:
            wait_for(lambda: first.poll() is not None or (has_marker(store) and has_begun(simjury.status(store))))
            assert simjury.status(store).state == "running"
        finally:
            first.kill()
    wait_for(lambda: simjury.status(store).state == "interrupted")
    assert "Interrupted: the same command resumes" in simjury.report(store, folder).read_text()
    early = {name: simjury.open_store(store, name) for name in read_marker(store).tables}
    (folder / "gate").unlink()
    subprocess.run(command, cwd=folder, env=cluster.user_environment, check=True)
    assert simjury.status(store).succeeded
    assert simjury.status(store).failed == 0
    assert sum(table.sizes["row"] for table in early.values()) > 0
    for name, table in early.items():
        assert simjury.open_store(store, name).sel(row=table["row"]).equals(table)
    return simjury.report(store, folder).read_text()


def has_results(status):
    return status.simulations + sum(status.fidelities.values()) > 0


@pytest.mark.parametrize(
    ("arguments", "kind", "files", "words"),
    [
        (RUN, "campaign", "problem.zip", "Converged"),
        ([*RUN, "--set", COARSE], "campaign", "coarse.problem.zip", "Lower fidelities"),
        (["analyse", "importance", "config.toml", "--intervals", "3"], "analysis", "problem.zip", "16 of 16"),
    ],
    ids=["campaign", "multi-fidelity", "analysis"],
)
def test_a_study_of_a_forward_problem(cluster, tmp_path, arguments, kind, files, words):
    write_problem(tmp_path, GATED.format(folder=str(tmp_path)) + FORWARD, CONFIG)
    assert words in kill_and_resume(cluster, tmp_path, [*COMMAND, *arguments], has_results)
    assert simjury.status(tmp_path / "store").kind == kind
    assert zipfile.ZipFile(tmp_path / "store" / files).namelist() == ["model.py"]


def test_an_inverse_campaign_and_then_a_calibration_of_its_model(cluster, tmp_path):
    solvers = GATED.format(folder=str(tmp_path)) + inverses.SOLVERS + "\nlow = gated(cheap)\n"
    write_problem(tmp_path, solvers, inverses.CONFIG.replace("model.py:cheap", "model.py:low"))
    page = kill_and_resume(cluster, tmp_path, [*COMMAND, "run", "config.toml"], has_results)
    error = simjury.load(tmp_path / "store").record["error_with_noise"]["first"]
    assert f"{100 * error:.3g}%" in page
    assert "dear-narrow" in page
    assert zipfile.ZipFile(tmp_path / "store" / "cheap-wide.problem.zip").namelist() == ["model.py"]

    (lab := tmp_path / "lab").mkdir()
    np.save(lab / "repeats.npy", inverses.Lab(0.3).measure(np.tile([1.5, 2.0], (3, 1))))
    page = kill_and_resume(cluster, lab, [sys.executable, "-c", BOOST], lambda status: status.round > 0)
    assert simjury.status(lab / "store").kind == "calibration"
    assert "calibrated on reference" in page
    assert "grip = 0.3" in page
