import os
import subprocess
import sys

import meshio
import numpy as np
import pytest
from commands import simjury

from simjury.engine.config.loading import load_config
from simjury.engine.errors import SimjuryError
from simjury.engine.execute.runner import run_simulation
from simjury.problems.indentation.problem import IndentationProblem

STEEL = {"E_GPa": 205.0, "sy_MPa": 520.0, "n": 0.14}


def build(name, *overrides):
    config = load_config(name, overrides)
    return config, IndentationProblem(config.problem.settings, config.inputs, config.outputs)


@pytest.mark.parametrize("name", ["cone", "vickers", "berkovich"])
@pytest.mark.parametrize(
    ("law", "columns"),
    [
        ("hollomon", "n"),
        ("swift", "n"),
        ("ludwik", "n K_MPa"),
        ("points", "q " + " ".join(f"s{i}_MPa" for i in range(2, 11))),
    ],
)
def test_the_law_chooses_the_inputs_and_their_box_is_valid(name, law, columns):
    config, problem = build(name, f"problem.law={law}", "inputs.E_GPa.max=250")
    assert list(config.inputs) == ["E_GPa", "sy_MPa", *columns.split()]
    assert config.inputs["E_GPa"].max == 250
    for corner in np.random.default_rng(0).choice(["min", "max"], (30, len(config.inputs))):
        problem.check({key: getattr(box, end) for (key, box), end in zip(config.inputs.items(), corner, strict=True)})


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("problem.law=ludwig", "problem.law should be"),
        ("problem.K_MPa=500", "the hollomon law has no such quantity"),
        ("problem.n=0.1", "problem.n is an input too"),
        ("problem.law=measured", "go together"),
        ("problem.mesh=9", "problem.mesh must lie between"),
        ("problem.mesh=0.1", "problem.mesh must be at least 0.5"),
        ("problem.angle_deg=136", "problem.angle_deg must be at most 89.9"),
        ("problem.angle_deg=nan", "problem.angle_deg must be"),
        ("problem.nu=0.5", "nu must lie between"),
        ("problem.tip_radius=200", "in units of the greatest depth"),
        ("outputs.hardness.floor=1", "did you mean 'hardness_GPa'"),
        ("outputs.curve.shape=[5]", r"must be \[2, 101\]"),
    ],
)
def test_a_mistaken_setting_is_named(override, message):
    with pytest.raises(SimjuryError, match=message):
        build("cone", override)[1].check(STEEL)


@pytest.mark.slow
def test_stresses_scale_with_the_modulus_and_shapes_do_not():
    config, problem = build("cone", "problem.mesh=0.5")
    one, half = (run_simulation(problem, STEEL | {"E_GPa": 205 / k, "sy_MPa": 520 / k}, config.outputs) for k in (1, 2))
    for name in config.learnt:
        assert half.outputs[name] * (2 if name.endswith("GPa") else 1) == pytest.approx(one.outputs[name])


def test_an_indent_that_leaves_no_imprint_is_a_failure_with_a_cause():
    config, problem = build("cone", "problem.mesh=0.5", "problem.angle_deg=89")
    assert "too elastic" in run_simulation(problem, STEEL | {"sy_MPa": 2e4}, config.outputs).failure


def test_a_pyramids_vtu_has_hexahedra_the_right_way_out(tmp_path):
    _, problem = build("vickers", "problem.mesh=0.5")
    depth = problem.simulate(STEEL)["hr_hm"]
    (tmp_path / "a.vtu").write_bytes(problem.vtu())
    mesh = meshio.read(tmp_path / "a.vtu")
    corners = mesh.points[mesh.cells_dict["hexahedron"]]
    signs = 2 * np.array([[0, 1, 1, 0, 0, 1, 1, 0], [0, 0, 1, 1, 0, 0, 1, 1], [0, 0, 0, 0, 1, 1, 1, 1]]) - 1
    assert np.linalg.det(signs @ corners).min() > 0
    assert mesh.point_data["displacement"][:, 2].min() == pytest.approx(-depth, rel=0.01)


@pytest.mark.slow
def test_simulate_takes_a_measured_curve_and_writes_a_plot_and_fields(tmp_path):
    strain = np.linspace(520 / 205e3, 0.2, 300)
    rows = np.c_[strain, 520 * (strain / strain[0]) ** 0.14]
    np.savetxt(tmp_path / "steel.csv", rows, delimiter=",", header="true_strain,true_stress_MPa")
    command = "simulate cone - --set problem.law=measured --set problem.curve_file=steel.csv --workers 1"
    table = "E_GPa,friction\n205,0.15\n205,0\n"
    finished = simjury(*command.split(), "--plot", "a.svg", "--vtu", "a.vtu", input=table, cwd=tmp_path)
    header, rough, smooth = (line.split(",") for line in finished.stdout.splitlines())
    assert header[:5] == ["E_GPa", "friction", "C_GPa", "hardness_GPa", "Wp_Wt"]
    assert float(rough[2]) == pytest.approx(build("cone")[1].simulate(STEEL)["C_GPa"], rel=0.005)
    assert float(smooth[header.index("peak")]) > float(rough[header.index("peak")])
    assert "friction = 0.15" in (tmp_path / "a.svg").read_text()
    strains = [meshio.read(tmp_path / f"a-{row}.vtu").cell_data["plastic_strain"][0].max() for row in (1, 2)]
    assert 0.3 < min(strains) < max(strains)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [("pentagon - --plot a.png", "does not offer --plot"), ("cone - --vtu a.csv", "must end in .vtu")],
)
def test_a_file_that_cannot_be_written_is_refused_before_solving(tmp_path, arguments, message):
    finished = simjury("simulate", *arguments.split(), input="E_GPa,sy_MPa,n\n200,300,0.1\n", cwd=tmp_path)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert message in finished.stderr


@pytest.mark.slow
def test_a_column_of_another_law_is_refused_and_not_ignored():
    finished = simjury("simulate", "cone", "-", input="E_GPa,sy_MPa,n,K_MPa\n200,300,0.4,500\n")
    assert (finished.returncode, finished.stdout) == (2, "")
    assert "use --set problem.law=ludwik" in finished.stderr


@pytest.mark.slow
def test_features_need_no_numba_and_a_new_process_compiles_nothing():
    build("cone")[1].prepare()
    script = (
        "import sys; from simjury.problems.indentation.problem import *; assert 'numba' not in sys.modules;"
        "p = IndentationProblem({'mesh': 0.5}, ['E_GPa', 'sy_MPa', 'n'], {}); p.prepare(); print('prepared');"
        f"p.simulate({STEEL})"
    )
    said = subprocess.check_output(
        [sys.executable, "-Pc", script], env=os.environ | {"NUMBA_DEBUG_CACHE": "1"}, text=True
    )
    assert "data loaded" in said
    assert "saved" not in said
    assert said.endswith("prepared\n")


def test_a_column_with_another_angle_is_refused_rather_than_ignored():
    _, problem = build("cone", "problem.angle_deg=60")
    assert "angle_deg" in problem.checked_columns
    problem.check(STEEL | {"angle_deg": 60})
    with pytest.raises(SimjuryError, match="angle_deg is 60 here"):
        problem.check(STEEL | {"angle_deg": 70.3})
