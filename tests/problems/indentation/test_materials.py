import numpy as np
import pytest

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.hardening import point_strains
from simjury.problems.indentation.materials import flow_curve
from simjury.problems.indentation.tensile import read_tensile

STEEL = {"E_GPa": 200, "sy_MPa": 400, "n": 0.2, "K_MPa": 900}
STRAIN = np.r_[np.linspace(0, 0.002, 10), np.linspace(0.003, 0.5, 400)]
STRESS = np.minimum(200e3 * STRAIN, 400 * (STRAIN / 0.002) ** 0.2)


def stress_at(curve, plastic):
    return 200e3 * np.interp(plastic, *curve)


def as_points(q=1.3):
    stresses = 400 * (point_strains(0.002, q) / 0.002) ** 0.2
    return STEEL | {"q": q} | {f"s{i}_MPa": stress for i, stress in enumerate(stresses[1:], start=2)}


@pytest.mark.parametrize(
    ("law", "plastic", "stress"),
    [("hollomon", 0.064 - 0.004, 800), ("swift", 0.062, 800), ("ludwik", 1 / 32, 850)],
)
def test_each_law_passes_through_yield_and_a_point_worked_by_hand(law, plastic, stress):
    assert stress_at(flow_curve(law, STEEL), [0, plastic]) == pytest.approx([400, stress], rel=1e-4)


def test_points_on_a_power_law_go_on_along_it():
    strains = point_strains(0.002, 1.3)
    assert (strains[0], strains[-1], *np.diff(strains)[1:] / np.diff(strains)[:-1]) == pytest.approx(
        (0.002, 0.3, *[1.3] * 8)
    )
    plastic = [0, 0.1, 0.29, 2]
    wanted = stress_at(flow_curve("hollomon", STEEL), plastic)
    assert stress_at(flow_curve("points", as_points()), plastic) == pytest.approx(wanted, rel=0.003)


@pytest.mark.parametrize(
    ("law", "change", "message"),
    [
        ("hollomon", {"E_GPa": 200e3}, "stresses are in MPa, and E in GPa"),
        ("swift", {"n": -0.1}, "n must lie between 0 and 1"),
        ("points", {"s5_MPa": 500}, "s5_MPa = 500 is below s4_MPa"),
        ("points", {"s2_MPa": 5000}, "faster than the elastic line"),
    ],
)
def test_an_impossible_material_is_refused(law, change, message):
    with pytest.raises(SimjuryError, match=message):
        flow_curve(law, as_points() | change)


def write(path, header, strain, stress, separator=","):
    rows = [f"{e:.7f}{separator}{s:.4f}" for e, s in zip(strain, stress, strict=True)]
    text = "\n".join([header, *rows])
    path.write_text(text.replace(".", ",") if separator == ";" else text)
    return str(path)


def test_true_and_engineering_curves_give_the_law_that_made_them(tmp_path):
    necked = STRESS * np.where(STRAIN > 0.2, 1 - 2 * (STRAIN - 0.2) ** 2, 1)  # Considere's strain is n
    engineering = 100 * np.expm1(STRAIN), necked * np.exp(-STRAIN)
    plastic = [0.003, 0.02, 0.15, 1]
    for path in (
        write(tmp_path / "a.csv", "true_strain,true_stress_MPa", STRAIN, necked),
        write(tmp_path / "b.csv", "Test 4\n\nEng strain (%);Eng stress (MPa)", *engineering, separator=";"),
    ):
        curve = read_tensile(path)
        assert curve.strain[-1] == pytest.approx(0.2, abs=0.002)
        wanted = stress_at(flow_curve("hollomon", STEEL), plastic)
        assert stress_at(curve.flow_curve(200e3), plastic) == pytest.approx(wanted, rel=0.003)


def test_a_noisy_curve_gives_a_law_that_never_falls_and_hardens_as_it_should(tmp_path):
    noisy = STRESS + np.random.default_rng(0).normal(0, 4, len(STRESS))
    curve = read_tensile(write(tmp_path / "a.csv", "true_strain,true_stress_MPa", STRAIN, noisy)).flow_curve(200e3)
    assert np.diff(curve[0]).min() > 0 <= np.diff(curve[1]).min()
    assert stress_at(curve, 0.5) == pytest.approx(stress_at(flow_curve("hollomon", STEEL), 0.5), rel=0.03)


@pytest.mark.parametrize(
    ("header", "strain", "message"),
    [
        ("strain,stress", STRAIN, "must name true_strain and true_stress_MPa"),
        ("true_strain,true_stress (kN)", STRAIN, "not one of stress"),
        ("true_strain,true_stress_MPa", 1000 * STRAIN, "if it is in percent"),
        ("true_strain,true_stress_MPa", STRAIN / 100, "of plastic strain before necking"),
    ],
)
def test_a_curve_that_is_unclear_or_too_short_is_refused(tmp_path, header, strain, message):
    with pytest.raises(SimjuryError, match=message):
        read_tensile(write(tmp_path / "a.csv", header, strain, STRESS)).flow_curve(200e3)
