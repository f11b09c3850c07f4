import shutil

import pytest

import simjury
from simjury.api.new import new

pytestmark = pytest.mark.skipif(not shutil.which("ccx"), reason="needs CalculiX: apt install calculix-ccx")


@pytest.fixture
def plate(tmp_path):
    return new(tmp_path / "plate", "calculix")


def deflection(config, radius, thickness, pressure):
    points = {"radius": [radius], "thickness": [thickness], "pressure": [pressure]}
    return simjury.simulate(config, points)["deflection"][0]


def kirchhoff(radius, thickness, pressure):
    rigidity = 210000 * thickness**3 / (12 * (1 - 0.3**2))
    return pressure * radius**4 / (64 * rigidity)


def test_a_thin_plate_deflects_as_plate_theory_says(plate):
    assert deflection(plate, 100, 1, 1e-5) == pytest.approx(kirchhoff(100, 1, 1e-5), rel=0.002)


def test_a_large_deflection_stiffens_the_plate(plate):
    """Membrane stress takes 10% off; the one-term formula is itself approximate."""
    w = deflection(plate, 50, 1, 0.1)
    assert w * (1 + 0.488 * w**2) == pytest.approx(kirchhoff(50, 1, 0.1), rel=0.015)


def test_a_long_float_keeps_its_exponent(plate):
    pressure = 1.2345678901234568e-05
    assert float(repr(pressure)[:20].rstrip("e-")) > 1  # what CalculiX would have read
    assert deflection(plate, 100, 1, pressure) == pytest.approx(kirchhoff(100, 1, pressure), rel=0.002)


@pytest.mark.slow
@pytest.mark.parametrize("cut", ["-n -1", "-n -4", "-c -18"])
def test_a_cut_result_file_gives_no_deflection(plate, cut):
    script = f"ccx plate && head {cut} plate.dat > part && mv part plate.dat"
    with pytest.warns(RuntimeWarning, match="completion check failed.*plate.dat"):
        table = simjury.simulate(
            plate, {"radius": [50], "thickness": [2], "pressure": [0.1]}, set={"problem.command": ["sh", "-c", script]}
        )
    assert table["deflection"].isna().all()


def test_a_step_that_runs_out_of_increments_fails(plate):
    deck = plate.with_name("plate.inp")
    deck.write_text(deck.read_text().replace("*STEP, NLGEOM", "*STEP, NLGEOM, INC=2"))
    with pytest.warns(RuntimeWarning, match="ccx exited with code 201"):
        deflection(plate, 50, 2, 0.1)
