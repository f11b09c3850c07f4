"""Whole campaigns on a real Ray instance, which each `run` starts and ends."""

import ipaddress
import json
import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path

import commands
import numpy as np
import psutil
import pytest
from commands import COMMAND, wait_for, write_problem

import simjury

pytestmark = pytest.mark.slow

# It logs each call with its surroundings, stalls while a gate is shut, and can be made to crash and to hang.
MODEL = """
import json, math, os, pathlib, time
import psutil, threadpoolctl
HERE = pathlib.Path(os.environ["TEST_FOLDER"])

def simulate(x1, x2):
    print("chatter")
    threads = max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
    worker = psutil.Process().parents()[2]
    with open(HERE / "calls", "a") as log:
        print(json.dumps([x1, x2, threads, os.environ["HOME"], os.getsid(0), os.getsid(worker.pid)]), file=log)
    gate = HERE / "gate"
    while gate.exists() and len(open(HERE / "calls").readlines()) > int(gate.read_text()):
        time.sleep(0.02)
    if (HERE / "trouble").exists() and x1 > 0.8:
        os.abort() if x2 > 1 else time.sleep(600)
    return {"y": math.exp(x1) * (2 + math.sin(math.log(x2)))}
"""
TRACE = ["strace", "-f", "-qq", "--seccomp-bpf", "-e", "trace=bind,connect,sendto", "-o", "trace"]
RUN = [*COMMAND, "run", "config.toml", "--store", "store"]


def at(folder):
    return {"cwd": folder, "env": os.environ | {"TEST_FOLDER": str(folder)}}


def calls(folder):
    path = folder / "calls"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def survivors(folder):
    """Solvers report their own session, and that of Ray's processes."""
    sessions, found = {session for call in calls(folder) for session in call[4:]}, []
    assert sessions
    for process in psutil.process_iter(["status"]):
        with suppress(OSError):
            if os.getsid(process.pid) in sessions and process.info["status"] != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    write_problem(folder, MODEL)
    trace = TRACE if shutil.which("strace") else []
    finished = subprocess.run(
        [*trace, *RUN, "--workers", "2"], **at(folder), capture_output=True, text=True, timeout=600
    )
    assert finished.returncode == 0, finished.stderr
    return folder, finished, survivors(folder)


def test_a_run_shows_progress_converges_and_leaves_no_process(undisturbed):
    folder, finished, left = undisturbed
    assert finished.stdout == ""
    assert re.search(r"^round 1, \d+ simulations", finished.stderr, re.M)
    assert re.search(r"^converged: round \d+, \d+ simulations, claimed error [\d.e-]+%", finished.stderr, re.M)
    assert not left
    x1, x2 = np.random.default_rng(0).uniform([0, 0.1], [1, 10], (2000, 2)).T
    error = np.abs(
        simjury.predict(folder / "store", {"x1": x1, "x2": x2})["y"] / np.exp(x1) / (2 + np.sin(np.log(x2))) - 1
    )
    assert error.max() <= simjury.status(folder / "store").claimed_error <= 0.005


def test_workers_have_one_thread_and_the_users_home(undisturbed):
    assert {(call[2], call[3]) for call in calls(undisturbed[0])} == {(1, str(Path.home()))}


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_every_socket_is_on_loopback(undisturbed):
    found = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', (undisturbed[0] / "trace").read_text())
    assert found
    assert all(ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback for address in found), set(found)


def test_a_finished_campaign_is_not_run_again(undisturbed):
    folder, before = undisturbed[0], calls(undisturbed[0])
    assert commands.simjury(*RUN[len(COMMAND) :], **at(folder)).returncode == 0
    assert calls(folder) == before


def test_kills_and_ctrl_c_with_any_workers_lead_to_the_same_points_and_model(undisturbed, tmp_path):
    write_problem(tmp_path, MODEL)
    store, stored = tmp_path / "store", {}

    def interrupt(workers, results, how):
        (tmp_path / "gate").write_text(str(len(calls(tmp_path)) + results))
        wanted = len(stored) + results
        with subprocess.Popen([*RUN, "--workers", str(workers)], **at(tmp_path), start_new_session=True) as run:
            try:
                wait_for(lambda: (store / "zarr.json").exists() and simjury.status(store).simulations >= wanted)
                assert simjury.status(store).state == "running"
            finally:
                os.killpg(run.pid, how)
        wait_for(lambda: not survivors(tmp_path) and simjury.status(store).state == "interrupted", seconds=10)
        table, counts = simjury.open_store(store), Counter(tuple(call[:2]) for call in calls(tmp_path))
        for point in zip(table.x1.values, table.x2.values, strict=True):
            stored.setdefault(point, counts[point])
        return run.returncode

    assert interrupt(1, 5, signal.SIGKILL) == -signal.SIGKILL
    assert interrupt(1, 11, signal.SIGINT) == 130  # the first horizon is reached, so this falls in the training
    assert interrupt(1, 19, signal.SIGUSR1) == os.EX_TEMPFAIL
    (tmp_path / "gate").unlink()
    assert subprocess.run([*RUN, "--workers", "3"], **at(tmp_path), timeout=600).returncode == 0

    counts, reference = Counter(tuple(call[:2]) for call in calls(tmp_path)), undisturbed[0] / "store"
    assert {point: counts[point] for point in stored} == stored
    ours, theirs = (simjury.open_store(s).drop_vars(["seconds", "started", "worker"]) for s in (store, reference))
    assert ours.identical(theirs)
    assert simjury.load(store).to_bytes() == simjury.load(reference).to_bytes()


def test_crashes_and_hangs_are_stored_failures_and_a_users_error_comes_back_as_one(tmp_path, monkeypatch):
    config = write_problem(tmp_path, MODEL.replace("math.exp(x1)", "(x1 - 0.4)"))
    (tmp_path / "trouble").touch()
    monkeypatch.setenv("TEST_FOLDER", str(tmp_path))
    with pytest.raises(simjury.SimjuryError, match=r"^output 'y' crosses"):
        simjury.run(config, tmp_path / "store", set={"problem.timeout": 2})
    table = simjury.open_store(tmp_path / "store").to_dataframe()
    expected = np.where(table.x1 <= 0.8, "ok", np.where(table.x2 > 1, "failed", "timeout"))
    assert table.status.tolist() == expected.tolist() and len(set(expected)) == 3
    assert table.log.str.startswith("chatter").tolist() == (expected != "ok").tolist()
    assert table.failure.str.contains("crashed with signal 6").tolist() == (expected == "failed").tolist()
    assert simjury.status(tmp_path / "store").state == "failed"
    assert not survivors(tmp_path)


def test_a_short_pentagon_campaign_stores_real_solves_and_an_honest_claim(tmp_path):
    options = ["--set", "campaign.budget=24", "--set", "committee.members=8"]
    assert commands.simjury("run", "pentagon", "--store", tmp_path, *options).returncode == 1
    status, table = simjury.status(tmp_path), simjury.open_store(tmp_path).to_dataframe()
    assert (status.state, status.simulations) == ("budget-spent", 24)
    assert status.claimed_error > status.tolerance
    again = simjury.simulate("pentagon", table.tail(2))
    np.testing.assert_allclose(again[["y", "y_mid"]], table.tail(2)[["y", "y_mid"]], rtol=1e-9)
