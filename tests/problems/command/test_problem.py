import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import simjury
from simjury.engine.errors import SimjuryError, SolverFailure
from simjury.engine.space.variables import Input, Output
from simjury.problems.command.problem import CommandProblem

CONFIG = r"""
[problem]
command = ["./run.sh"]
template = "deck"
finished = "DONE"
timeout = 60
[problem.read]
y = { file = "out", pattern = 'y = (\S+)' }
[inputs]
x = { min = 0, max = 10 }
[outputs]
y = {}
"""
IN_FILE = {"finished": {"file": "out", "pattern": "DONE"}}
JSON = {"finished": [], "read": {"y": {"file": "out", "key": "steps.-1.a.b"}}}


@pytest.fixture
def solve(tmp_path):
    """Run a shell script as the solver of a deck that reads `y = 2 x`."""

    def solve(script, x=(1.5,), outputs=None, **settings):
        (tmp_path / "config.toml").write_text(CONFIG)
        (tmp_path / "deck").write_text("y = {{ 2 * x }}\n")
        (tmp_path / "run.sh").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "run.sh").chmod(0o755)
        overrides = {f"problem.{key}": value for key, value in settings.items()} | {"outputs": outputs or {"y": {}}}
        return simjury.simulate(tmp_path / "config.toml", {"x": list(x)}, set=overrides, workers=1)

    return solve


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "settings"),
    [
        ("echo y = 1 > out; cat deck >> out; echo DONE >&2", {}),
        (r"printf 'y = 0.3D+01\r\nDONE' > out", IN_FILE),
        ("cat deck; echo DONE", {"read": {"y": {"pattern": r"y = (\S+)"}}}),
        ("""printf '{"steps": [1, {"a.b": 3}]}' > out""", JSON),
        ("""printf '{"y": 3}' > to/out""", {"finished": [], "read": {"y": {"file": "to/out"}}}),
        (
            '[ "$1/$2/$3" = "1.5 *;/1/4" ] && cp deck out; echo DONE',
            {"command": ["./run.sh", "{{x}} *;", "{{cores}}", 4]},
        ),
        ("echo y = {{ x + 1.5 }} > out; echo DONE", {"template": ["deck", "run.sh"]}),
    ],
)
def test_a_complete_run_gives_its_last_value(solve, script, settings):
    assert solve(script, **settings)["y"][0] == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "settings", "cause"),
    [
        ("cp deck out; echo DONE; exit 3", {}, "exited with code 3"),
        ("cp deck out; echo DONE; kill -SEGV $$", {}, "SIGSEGV"),
        ("cp deck out", {}, "completion check failed.*printed output"),
        ("cp deck out; echo DONE", IN_FILE, "completion check failed.*out"),
        ("printf 'y = 1.23' > out; echo DONE", {}, "cut short"),
        (r"printf 'y = 1\nincrem' > out; echo DONE", {}, "cut short"),
        (r"printf 'y = 1\nDONE\ny = 1.23' > out", IN_FILE, "cut short"),
        (r"printf 'y = 1\ny = NaN\nDONE' > out", IN_FILE, "'NaN' is not a number"),
        (": > out; echo DONE", {}, "cannot read 'y' from out: no match"),
        ("echo y = 1.5E-05; echo DONE", {"read": {"y": {"pattern": r"= ([\d.]+)"}}}, "sign or exponent"),
        ("echo y = -1.5; echo DONE", {"read": {"y": {"pattern": r"([\d.]+)$"}}}, "sign or exponent"),
        ("echo y = 1; echo y = NaN; echo DONE", {"read": {"y": {"pattern": r"y = ([\d.]+)"}}}, "last value is NaN"),
        ("""printf '{"steps": [{"a.b": 1.23' > out""", JSON, "not complete JSON"),
        ("""printf '{"step": 1}' > out""", JSON, "no key 'steps', only step"),
        ("cp deck out; (sleep 0.1; exit 7) &", {}, "completion check failed.*background process exited with code 7"),
    ],
)
def test_an_incomplete_run_fails_with_its_cause(solve, script, settings, cause):
    with pytest.warns(RuntimeWarning, match=cause):
        assert solve(script, **settings)["y"].isna().all()


def test_an_old_result_is_not_read_even_if_it_is_declared(solve, tmp_path):
    (tmp_path / "out").write_text("y = 1\nDONE\n")
    with pytest.warns(RuntimeWarning, match="did not write out"):
        assert solve("true", command=["./run.sh", "out"], files=["out"], **IN_FILE)["y"].isna().all()
    assert (tmp_path / "out").read_text() == "y = 1\nDONE\n"


def test_one_run_does_not_finish_the_next(solve):
    with pytest.warns(RuntimeWarning, match="completion check failed"):
        table = solve("cp deck out; grep -q 2.0 deck && echo DONE; true", x=[1, 2])
    np.testing.assert_equal(table["y"].to_numpy(), [2, np.nan])


@pytest.mark.slow
@pytest.mark.parametrize("start", ["", "setsid"])
def test_a_backgrounded_solver_is_waited_for(solve, start):
    if start and sys.platform != "linux":
        pytest.skip("only Linux can follow a daemon")
    script = f"echo y = 1 > out; echo DONE; ({start} sh -c 'sleep 0.3; cat deck >> out' >/dev/null 2>&1 &)"
    assert solve(script)["y"][0] == 3


def test_a_failed_command_is_not_waited_for_and_leaves_nothing_running(solve, tmp_path):
    with pytest.warns(RuntimeWarning, match="exited with code 1"):
        solve(f"sleep 100 & echo $! > '{tmp_path}/pid'; exit 1")
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_without_a_subreaper_the_process_group_is_waited_for(tmp_path):
    program = """
import sys
from simjury.problems.command.processes import run_to_the_end
sys.platform = "darwin"
run_to_the_end(["sh", "-c", "(sleep 0.3; touch late) &"])
open("late")
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, start_new_session=True, check=True, timeout=60)


@pytest.mark.slow
@pytest.mark.parametrize("death", ["kill -9 $$", "sh -c 'kill -9 $$'; exit $?", "sh -c 'sleep 0.1; kill -9 $$' & exit"])
def test_a_solver_that_was_killed_from_outside_is_run_again(solve, tmp_path, death):
    assert solve(f"if mkdir '{tmp_path}/once'; then {death}; fi; cp deck out; echo DONE")["y"][0] == 3


def test_a_failure_comes_with_the_end_of_the_solvers_own_log(solve):
    with pytest.warns(RuntimeWarning, match=r"(?s)exited with code 1; its log ends.*100000\ndiverged"):
        solve("seq 100000 > job.log; echo diverged >> job.log; exit 1", log="job.log")


def test_an_array_takes_every_match_and_needs_the_right_number(solve):
    read = {name: {"pattern": r"y = (\S+)"} for name in "yz"}
    script = "for i in $(seq $(tr -dc 1-9 < deck)); do echo y = $i; done; echo DONE"
    with pytest.warns(RuntimeWarning, match="needs 4 matches"):
        table = solve(script, x=[2, 1.5, 2.5], read=read, outputs={"y": {}, "z": {"shape": [2, 2]}})
    np.testing.assert_equal(table["z"][0], [[1, 2], [3, 4]])
    np.testing.assert_equal(table["y"].to_numpy(), [4, np.nan, np.nan])


def test_a_python_script_runs_with_its_local_imports(solve, tmp_path):
    (tmp_path / "solver.py").write_text("from parts.copying import copy\ncopy()\nprint('DONE')")
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "copying.py").write_text("import shutil\ndef copy(): shutil.copy('deck', 'out')")
    assert solve("", command=[sys.executable, "solver.py"])["y"][0] == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": "./run.sh > out"}, "must be a list of arguments"),
        ({"command": ["no-such-solver"]}, "cannot find a program 'no-such-solver'; install it"),
        ({"command": ["run.sh"]}, r"write \./run\.sh"),
        ({"command": ["./run.sh", "{{ xx }}"]}, "problem.command: the placeholder 'xx' is undefined"),
        ({"template": []}, "inputs.x is used nowhere"),
        ({"templates": "deck"}, "did you mean 'template'"),
        ({"read": {}}, "problem.read.y is missing"),
        ({"read": {"yy": {"file": "out"}}}, "problem.read.yy: there is no such output"),
        ({"read": {"y": {"fiel": "out", "pattern": "(.)"}}}, "problem.read.y.fiel.*did you mean 'file'"),
        ({"read": {"y": {"pattern": "(y"}}}, "problem.read.y: the pattern is not a valid"),
        ({"read": {"y": {"pattern": "y"}}}, "needs one group"),
        ({"read": {"y": {"file": "../out"}}}, "not a file inside the run's own folder"),
        ({"read": {"y": {"file": "deck"}}}, "deck is a template"),
        ({"finished": []}, "problem.finished is missing"),
        ({"finished": ".*"}, "matches an empty file"),
    ],
)
def test_a_mistake_in_the_config_is_refused_before_any_run(solve, tmp_path, settings, message):
    with pytest.raises(SimjuryError, match=message) as refusal:
        solve(f"touch '{tmp_path}/ran'", **settings)
    assert "\n" not in str(refusal.value)
    assert not (tmp_path / "ran").exists()


def test_a_script_saved_on_windows_stops_the_job_with_the_remedy(solve, tmp_path):
    (tmp_path / "dos.sh").write_bytes(b"#!/bin/sh\r\necho DONE\r\n")
    (tmp_path / "dos.sh").chmod(0o755)
    with pytest.raises(SimjuryError, match="Unix line end"):
        solve("", command=["./dos.sh"])


def test_the_version_follows_the_content_of_the_program(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    settings = {"command": ["solver", "{{ x }}"], "read": {"y": {"file": "out"}}}
    versions = []
    for release in ("1", "2", "1"):
        (tmp_path / "solver").write_text(f"#!/bin/sh\n# release {release}\n")
        (tmp_path / "solver").chmod(0o755)
        versions.append(CommandProblem(settings, {"x": Input(0, 1)}, {"y": Output()}).solver.version)
    assert versions[0] == versions[2] != versions[1]


def test_results_that_were_written_to_a_full_disk_are_not_trusted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["sh", "-c", "echo y = {{ x }} > out; echo DONE > log"]
    read = {"y": {"file": "out", "pattern": r"y = (\S+)"}}
    settings = {"command": command, "read": read, "finished": {"file": "log", "pattern": "DONE"}}
    problem = CommandProblem(settings, {"x": Input(0, 1)}, {"y": Output()})
    monkeypatch.setattr("simjury.problems.command.problem.run_to_the_end", subprocess.call)
    assert problem.simulate({"x": 0.5}) == {"y": 0.5}
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(total=2**30, free=0))
    with pytest.raises(SolverFailure, match="the disk is full"):
        problem.simulate({"x": 0.5})
