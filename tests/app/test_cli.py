import json
import os
import re

import pytest
from campaigns import make_config, run_in_store
from commands import simjury, write_problem

TRACED = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    run_in_store(folder / "store", make_config(tolerance=0.01))
    (folder / "points.csv").write_text("id;X2 (mm);x1\nA;1;0,5\nB;10;1\n")
    (folder / "outside.csv").write_text("x1,x2\n0.5,1\n0.5,11\n")
    (folder / "deep.csv").write_text("a_b,w_b,L0_b,L1_b\n0.5,1,0.2,3\n1.2,1,0.2,3\n")
    return folder


def cells(output):
    header, *rows = (line.split(",") for line in output.splitlines())
    return header, [[float(cell or "nan") for cell in row] for row in rows]


@pytest.mark.slow
def test_predict_prints_the_inputs_and_then_the_outputs(folder):
    header, rows = cells(simjury("predict", "store", "points.csv", cwd=folder).stdout)
    assert header == ["x1", "x2", "y"]
    assert rows == [pytest.approx(row, rel=0.01) for row in ([0.5, 1, 10.51], [1, 10, 12.05])]
    assert len(cells(simjury("predict", "store", "outside.csv", "--extrapolate", cwd=folder).stdout)[1]) == 2


def test_status_gives_fractions_as_json(folder):
    status = json.loads(simjury("status", "store", "--json", cwd=folder).stdout)
    assert (status["state"], status["simulations"], status["failed"]) == ("converged", 39, 0)
    assert 0.1 < status["unseen"] < 0.2
    assert 0 < status["claimed_error"] <= status["tolerance"] == 0.01


@pytest.mark.slow
def test_simulate_takes_points_outside_the_box_and_columns_for_fixed_settings(folder):
    table = "a_b,w_b,L0_b,L1_b,theta_deg\n0.05,1,0.2,3,45\n0.05,1,0.2,3,90\n"
    header, rows = cells(simjury("simulate", "pentagon", "-", input=table).stdout)
    assert header == ["a_b", "w_b", "L0_b", "L1_b", "theta_deg", "y", "y_mid"]
    assert rows[1][5] > 1.3 * rows[0][5] > 0  # the keel stiffens the beam


@pytest.mark.slow
def test_a_solvers_chatter_and_failures_stay_out_of_the_results(folder, tmp_path):
    model = "import os\nprint('hello')\ndef simulate(x1, x2):\n os.write(1, b'step')\n return {'y': 1 / (1 - x1)}"
    finished = simjury("simulate", write_problem(tmp_path, model), folder / "points.csv")
    assert (finished.returncode, finished.stdout) == (1, "x1,x2,y\n0.5,1.0,2.0\n1.0,10.0,\n")
    assert "row 2 (line 3) failed: ZeroDivisionError" in finished.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run pentagon --store new --set campaign.buget=9", "campaign.buget: unknown key"),
        ("run pentagon --store new --set inputs.w_b.min=4", "inputs.w_b: the range is reversed"),
        ("run pentagon --store new --set inputs.a_b.max=1.2", "the notch is deeper than the beam"),
        ("run pentagon --store new --workers 0", "--workers"),
        ("run pentagon --store store", "holds a different campaign"),
        ("run pentagon --store .", "not a simjury store"),
        ("run pentagn --store new", "did you mean 'pentagon'"),
        ("simulate pentagon deep.csv", "row 2 (line 3): a_b = 1.2: the notch is deeper"),
        ("simulate pentagon points.csv", "no column 'a_b'"),
        ("predict store outside.csv", "row 2 (line 3): x2 = 11 is outside"),
        ("predict store absent.csv", "absent.csv: No such file"),
        ("predict points.csv store", "not a simjury model"),
        ("run pentagon --store new --import points.csv", "no column 'a_b'"),
        ("run pentagon --store new --reuse store", "the problem has changed"),
        ("run pentagon --store new --set problem.cores=4000", "problem.cores = 4000"),
        ("export store --format xlsx", "no export format"),
        ("new store", "already exists"),
        ("status new", "not a simjury store"),
    ],
)
def test_a_mistake_gets_one_line_and_exit_code_2_before_anything_starts(folder, command, message):
    finished = simjury(*command.split(), cwd=folder)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert message in finished.stderr
    assert len(finished.stderr.splitlines()) == 1
    assert not (folder / "new").exists()


@pytest.mark.slow
@pytest.mark.parametrize("command", ["--help", "status store", "predict store points.csv", "export store --format npz"])
def test_light_commands_import_nothing_heavy(folder, command):
    finished = simjury(*command.split(), cwd=folder, env=TRACED)
    imported = set(re.findall(r"\| +(\w+)", finished.stderr))
    assert finished.returncode == 0
    assert "typer" in imported
    assert not imported & {"ray", "jax", "gmsh", "zarr", "scipy"}


@pytest.mark.slow
def test_simulate_prints_the_same_columns_when_every_row_fails(folder, tmp_path):
    model = "def simulate(x1, x2):\n return {'y': 1 / (1 - x1), 'curve': [x1, x2]}"
    command = "simulate", write_problem(tmp_path, model), "-", "--set", "outputs.curve.shape=[2]"
    assert simjury(*command, input="x1,x2\n1,1\n").stdout == "x1,x2,y\n1.0,1.0,\n"
    assert simjury(*command, input="x1,x2\n0,1\n").stdout == "x1,x2,y\n0.0,1.0,1.0\n"
