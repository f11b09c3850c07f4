"""Campaigns on a real `ray start` cluster of two nodes, on loopback."""

import json
import socket
import subprocess

import commands
import numpy as np
import pytest
from cluster import Cluster
from commands import COMMAND, wait_for, write_problem
from faults import KINDS, run_faults

import simjury

pytestmark = pytest.mark.slow

# Each run leaves a mark while it is under way, and notes its node and its threads.
MODEL = """
import json, os, pathlib, time
HERE = pathlib.Path({folder!r})

def simulate(x1, x2):
    (mark := HERE / f"{{os.getpid()}}.running").touch()
    time.sleep(0.3)
    while (HERE / "gate").exists():
        time.sleep(0.02)
    with open(HERE / "calls", "a") as log:
        print(json.dumps([os.environ["NODE"], os.environ["OMP_NUM_THREADS"]]), file=log)
    mark.unlink()
    return {{"y": 1 + x1}}
"""
SMALL = ["--set", "campaign.budget=24", "--set", "committee={members=2, steps=5}", "--set", "campaign.tolerance=0.9"]


@pytest.fixture(scope="module")
def cluster():
    with Cluster(2) as cluster:
        yield cluster


def test_a_wrong_token_or_address_gets_one_line(cluster, tmp_path):
    run = ["run", write_problem(tmp_path, MODEL.format(folder=str(tmp_path))), "--store", tmp_path / "store"]
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address, message in (
            (cluster.address, "token"),
            (f"127.0.0.1:{silent.getsockname()[1]}", "refused"),
            ("ray://127.0.0.1", "HOST:PORT"),
        ):
            environment = cluster.user_environment | {"RAY_AUTH_TOKEN": "0" * 64}
            finished = commands.simjury(*run, "--address", address, env=environment)
            assert (finished.returncode, len(finished.stderr.splitlines())) == (2, 1), finished.stderr
            assert message in finished.stderr


def test_the_pool_grows_with_the_cluster_up_to_its_cap_and_needs_no_shared_file(cluster, tmp_path):
    config = write_problem(tmp_path, MODEL.format(folder=str(tmp_path)))
    store = tmp_path / "store"
    (tmp_path / "gate").touch()
    limits = ["--set", "problem.cores=3", "--set", "problem.max_concurrent=2"]
    command = [*COMMAND, "run", config, "--store", store, "--address", cluster.address, *SMALL, *limits]
    with subprocess.Popen(command, env=cluster.user_environment) as run:
        try:
            wait_for(lambda: (store / "zarr.json").exists() and "waiting for a node" in simjury.status(store).message)
            (tmp_path / "model.py").unlink()
            nodes = [cluster.add_node(3)]
            wait_for(lambda: list(tmp_path.glob("*.running")))
            nodes.append(cluster.add_node(6))
            wait_for(lambda: len(list(tmp_path.glob("*.running"))) == 2)
            (tmp_path / "gate").unlink()
            assert run.wait(300) == 0
        finally:
            run.kill()
    for node in nodes:
        cluster.kill(node)
    assert {tuple(json.loads(line)) for line in (tmp_path / "calls").read_text().splitlines()} == {
        ("1", "3"),
        ("2", "3"),
    }
    assert np.unique(simjury.open_store(store).worker).tolist() == [0, 1]


def test_the_death_of_each_part_loses_nothing_repeats_nothing_and_leaves_no_orphan(cluster, tmp_path):
    cluster.add_node(2)
    assert set(run_faults(cluster, tmp_path, faults=len(KINDS), seed=0)) == set(KINDS)
