import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from commands import COMMAND, wait_for, write_problem

import simjury
from simjury import SimjuryError
from simjury.engine.config.loading import load_config
from simjury.engine.execute.sandbox import Sandbox
from simjury.engine.execute.workers import available_cpus

FINE, TROUBLE = {"x1": 0, "x2": 1}, {"x1": 1, "x2": 1}
DAEMON = "subprocess.run(f'setsid sleep 600 & echo $! $PPID $PWD > {HERE}/daemon; sleep 600', shell=True)"


def troubled(folder, trouble, start=""):
    """A model that gets into `trouble` at x1 = 1, and counts how often."""
    return write_problem(
        folder,
        f"""
import os, pathlib, signal, subprocess, sys, time
HERE = pathlib.Path({str(folder)!r})
{start}
def simulate(x1, x2):
    print("solving at", x1)
    if x1:
        with open(HERE / "tries", "a") as log:
            log.write("x")
        tries = len((HERE / "tries").read_text())
        {trouble}
    return {{"y": os.getpid()}}
""",
    )


def sandbox_for(config, **settings):
    return Sandbox(load_config(config, {f"problem.{key}": value for key, value in settings.items()}).freeze())


def is_gone(folder):
    *numbers, scratch = (folder / "daemon").read_text().split()
    return not any(psutil.pid_exists(int(number)) for number in numbers) and not Path(scratch).exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        ("raise RuntimeError('diverged')", "RuntimeError: diverged (model.py, line 11)"),
        ("return {'y': float('nan')}", "'y' is not finite"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "crashed with signal 11"),
        ("os._exit(3)", "crashed with exit code 3"),
        ("print('Licence checked out from server a'); 1 / 0  # no licence problem", "ZeroDivisionError"),
    ],
)
def test_a_failure_has_its_cause_and_its_own_log_and_is_not_retried(tmp_path, trouble, cause):
    with sandbox_for(troubled(tmp_path, trouble)) as sandbox:
        before, failed, after = (sandbox.simulate(point) for point in (FINE, TROUBLE, FINE))
    assert cause in failed.failure
    assert failed.log.startswith("solving at 1\n")
    assert (tmp_path / "tries").read_text() == "x"
    assert not before.failure and not after.failure


@pytest.mark.slow
def test_a_timeout_leaves_out_the_start_kills_the_whole_tree_and_replaces_the_process(tmp_path):
    with sandbox_for(troubled(tmp_path, DAEMON, start="time.sleep(1.5)"), timeout=1) as sandbox:
        before, hung = sandbox.simulate(FINE), sandbox.simulate(TROUBLE)
        assert is_gone(tmp_path)
        after = sandbox.simulate(FINE)
    assert (hung.timed_out, hung.failure, hung.log) == (True, "timed out after 1 s", "solving at 1\n")
    assert before.outputs["y"] != after.outputs["y"]


@pytest.mark.slow
@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_the_death_of_its_owner_leaves_no_process_and_no_folder(tmp_path, how):
    (tmp_path / "points.csv").write_text("x1,x2\n1,1\n")
    with subprocess.Popen([*COMMAND, "simulate", troubled(tmp_path, DAEMON), tmp_path / "points.csv"]) as owner:
        wait_for(lambda: (tmp_path / "daemon").exists() and (tmp_path / "daemon").read_text())
        getattr(owner, how)()
    wait_for(lambda: is_gone(tmp_path), seconds=20)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trouble", "settings"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", {}),
        ("os.kill(os.getpid(), signal.SIGTERM)", {}),
        ("subprocess.run('kill $$', shell=True, check=True)", {}),
        ("open('/dev/full', 'wb', 0).write(b'x')", {}),
        ("print('*** Error: could not check out a license'); sys.exit(1)", {}),
        ("raise RuntimeError('all seats taken')", {"retry_on": "seats? taken"}),
    ],
)
def test_a_run_ended_by_a_shutdown_a_full_disk_or_a_licence_is_tried_again(tmp_path, trouble, settings):
    with sandbox_for(troubled(tmp_path, f"if tries < 2: {trouble}"), **settings) as sandbox:
        assert not sandbox.simulate(TROUBLE).failure
    assert (tmp_path / "tries").read_text() == "xx"


def test_a_licence_that_never_comes_stops_the_run_and_blames_no_point(tmp_path):
    config = troubled(tmp_path, "raise OSError('licence server is down')")
    with sandbox_for(config, retries=1) as sandbox, pytest.raises(SimjuryError, match=r"2 tries.*server is down"):
        sandbox.simulate(TROUBLE)


def test_a_point_that_is_killed_again_and_again_is_a_failure(tmp_path):
    with sandbox_for(troubled(tmp_path, "os.kill(os.getpid(), signal.SIGKILL)")) as sandbox:
        assert "3 times" in sandbox.simulate(TROUBLE).failure


def test_each_run_has_a_clean_folder_its_cores_no_gpu_and_no_token(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "secret")
    seen = "os.listdir(), [os.environ.get(n) for n in ('OMP_NUM_THREADS', 'CUDA_VISIBLE_DEVICES', 'RAY_AUTH_TOKEN')]"
    with sandbox_for(troubled(tmp_path, f"print({seen}); open('old', 'w'); 1 / 0"), cores=3) as sandbox:
        logs = [sandbox.simulate(TROUBLE).log for _ in range(2)]
    assert all("['model.py'] ['3', '', None]" in log for log in logs)


def test_a_solver_that_differs_from_the_runs_is_refused(tmp_path):
    version = [sys.executable, "-c", "import os; print('solver', os.environ['RELEASE'])"]
    setup = load_config(troubled(tmp_path, "pass"), {"problem.version": version}).freeze()
    with Sandbox(setup, {"RELEASE": "1"}) as first:
        setup = type(setup)(**vars(setup) | {"solver": first.start()})
    with Sandbox(setup, {"RELEASE": "2"}) as second, pytest.raises(SimjuryError, match=r"'solver 2'.*'solver 1'"):
        second.simulate(FINE)


@pytest.mark.slow
@pytest.mark.parametrize(("settings", "processes"), [({}, 3), ({"problem.max_concurrent": 1}, 1)])
def test_simulate_keeps_the_order_on_several_processes_up_to_the_cap(tmp_path, settings, processes):
    model = f"""
import os, pathlib, time
HERE = pathlib.Path({str(tmp_path)!r})
def simulate(x1, x2):
    (HERE / f"{{os.getpid()}}.pid").touch()
    while len(list(HERE.glob("*.pid"))) < {processes}:
        time.sleep(0.01)
    time.sleep(0.1)
    return {{"y": x1}}
"""
    points = {"x1": range(12), "x2": 1}
    assert simjury.simulate(write_problem(tmp_path, model), points, set=settings, workers=3).y.tolist() == [*range(12)]
    assert len(list(tmp_path.glob("*.pid"))) == processes


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
def test_the_cpus_are_those_of_the_affinity_mask_and_the_slurm_allocation(monkeypatch):
    mask = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(mask)])
    try:
        monkeypatch.setenv("SLURM_CPUS_ON_NODE", "64")
        assert available_cpus() == 1
    finally:
        os.sched_setaffinity(0, mask)
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "1")
    assert available_cpus() == 1


@pytest.mark.parametrize("deck", ["pathlib.Path('deck')", "pathlib.Path(__file__).with_name('deck')"])
def test_a_function_that_fills_in_its_deck_in_place_gets_the_original_each_time(tmp_path, deck):
    model = f"""
import pathlib
def simulate(x1, x2):
    deck = {deck}
    deck.write_text(deck.read_text().replace("XXX", str(x1)))
    return {{"y": float(deck.read_text())}}
"""
    (tmp_path / "deck").write_text("XXX")
    with sandbox_for(write_problem(tmp_path, model), files=["deck"]) as sandbox:
        assert [sandbox.simulate({"x1": x1, "x2": 1}).outputs["y"] for x1 in (0.1, 0.2, 0.3)] == [0.1, 0.2, 0.3]
