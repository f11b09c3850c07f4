import numpy as np
import pytest
from openpyxl import Workbook

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.hardening import FLOW
from simjury.problems.indentation.tensile import read_tensile

KSI = 6.894757  # MPa, NIST SP 811
PLASTIC = np.array(list(FLOW.values()))


def steel(plastic):
    return 400 * (1 + plastic / 0.01) ** 0.2


def pulled(law=steel, modulus=200e3, elastic_rows=60, rows=1500):
    """Engineering strain and stress, on beyond necking."""
    plastic = np.r_[np.zeros(elastic_rows), np.linspace(0, 0.7, rows) ** 2]
    true = np.r_[np.linspace(0, law(0.0), elastic_rows, endpoint=False), law(plastic[elastic_rows:])]
    strain = plastic + true / modulus
    return np.expm1(strain), true * np.exp(-strain)


def save(folder, e, s, header="eng_strain,eng_stress_MPa"):
    np.savetxt(folder / "test.csv", np.c_[e, s], "%.9g", ",", header=header, comments="", encoding="utf-8")
    return folder / "test.csv"


def assert_flow(described, law=steel, rel=0.005):
    measured = described.measured_to >= PLASTIC
    assert measured.sum() >= 5
    assert np.array(list(described.flow_MPa.values()))[measured] == pytest.approx(law(PLASTIC[measured]), rel=rel)


def with_loops(e, s):
    for row in (900, 500, 200):
        fall = 0.9 * s[row] * np.sin(np.linspace(0, np.pi, 40))
        e, s = np.insert(e, row + 1, e[row] - fall / 215e3), np.insert(s, row + 1, s[row] - fall)
    return e, s


def with_noise(e, s, seed=0):
    random = np.random.default_rng(seed)
    return e + random.normal(0, 1e-5, len(e)), s + random.normal(0, 1.5, len(s))


FLAWS = {
    "toe": lambda e, s: (e + 0.004 * (1 - np.clip(1 - s / 100, 0, 1) ** 2), s),
    "late zero": lambda e, s: (e + 0.2, s),
    "early zero": lambda e, s: (e - 0.08, s),
    "preload": lambda e, s: (e[12:] - e[12], s[12:]),
    "sticking": lambda e, s: (np.maximum(e - e[6], 0), s),
    "loops": with_loops,
    "noise": with_noise,
    "spike": lambda e, s: (e, s + 300 * (np.arange(len(s)) == 400)),
    "serrations": lambda e, s: (e, s + (e > 0.01) * (np.arange(len(s)) % 7 - 3) * 2),
    "fracture": lambda e, s: (np.r_[e, 7, -2, 0], np.r_[s, 30, -5, 0]),
    "percent": lambda e, s: (100 * e, s),
    "compliance": lambda e, s: (e + s / 15e3, s),
}


def test_a_clean_curve_is_described_by_the_law_that_made_it(tmp_path):
    described = read_tensile(save(tmp_path, *pulled())).describe()
    assert (described.E_GPa, described.E_measured, described.notes) == (pytest.approx(200, rel=0.005), True, ())
    assert described.measured_to == pytest.approx(0.19, abs=0.005)  # Considere: n less the law's offset
    assert list(described.flow_MPa) == list(FLOW)
    assert_flow(described)
    assert described.flow_MPa["flow600_MPa"] == pytest.approx(steel(0.6), rel=0.02)


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_of_the_test_does_not_change_the_metal(tmp_path, flaw):
    curve = read_tensile(save(tmp_path, *FLAWS[flaw](*pulled())))
    assert_flow(curve.describe(), rel=0.01)
    assert_flow(curve.describe(200), rel=0.01)
    assert curve.describe().measured_to == pytest.approx(0.19, abs=0.05)
    assert curve.describe().E_measured == (flaw != "compliance")
    assert flaw == "compliance" or curve.describe().E_GPa == pytest.approx(200, rel=0.03)
    assert 200e3 * np.interp(0.01, *curve.flow_curve(200e3)) == pytest.approx(steel(0.01), rel=0.015)


@pytest.mark.parametrize("seed", range(10))
def test_any_metal_survives_several_flaws_at_once(tmp_path, seed):
    random = np.random.default_rng(seed)
    modulus, sy, n = random.uniform([60e3, 150, 0.1], [220e3, 1000, 0.35])

    def law(plastic):
        return sy * (1 + plastic / 0.01) ** n

    e, s = pulled(law, modulus)
    e = e + s * random.uniform(0, 5e-5) + 0.003 * (1 - np.clip(1 - 4 * s / sy, 0, 1) ** 2) + random.uniform(-0.01, 0.01)
    path = save(tmp_path, *FLAWS["fracture"](*with_noise(e, s, seed)), "eng_strain (mm/mm),eng_stress_MPa")
    assert_flow(read_tensile(path).describe(modulus / 1000), law, rel=0.02)


def test_an_upper_yield_point_above_the_tensile_strength_is_not_necking(tmp_path):
    def mild(plastic):
        return np.maximum(300 * np.exp(plastic), 520 * plastic**0.15) + 70 * np.exp(-plastic / 2e-4)

    described = read_tensile(save(tmp_path, *pulled(mild))).describe()
    assert described.measured_to == pytest.approx(0.15, abs=0.005)
    assert_flow(described, mild)


def test_a_record_ends_where_the_extensometer_came_off(tmp_path):
    e, s = pulled()
    described = read_tensile(save(tmp_path, np.minimum(e, 0.05), s)).describe()
    assert described.measured_to == pytest.approx(np.log(1.05) - steel(0.046) / 200e3, abs=1e-3)
    assert_flow(described)


@pytest.mark.parametrize("origin", [0, 1])
def test_a_curve_with_no_elastic_part_needs_the_modulus(tmp_path, origin):
    e, s = pulled()
    curve = read_tensile(save(tmp_path, np.r_[[0] * origin, e[100:]] + 0.01 * origin, np.r_[[0] * origin, s[100:]]))
    with pytest.raises(SimjuryError, match="give E"):
        curve.describe()
    assert curve.describe(200).flow_MPa["flow20_MPa"] == pytest.approx(steel(0.02), rel=0.005)


@pytest.mark.parametrize(
    ("header", "strain", "stress", "arguments"),
    [
        ("Engineering Strain (%),Engineering Stress (ksi)", 100, 1 / KSI, {}),
        ("strain [mm/mm],stress [MPa]", 1, 1, {"kind": "engineering"}),
        ("{'rate': 1, 'lot': 2}\nengineering_strain,engineering_stress", 1, 1 / KSI, {"unit": "ksi"}),
        ("Strain,Nominal stress\nin/in,psi", 1, 1000 / KSI, {"unit": "PSI"}),
        ("Tensile strain (Extension),Tensile stress\n(%),(N/mm^2)", 100, 1, {"kind": "engineering"}),
        ("Stress strain data\nEngStrain%,Stress (eng.) [GPa]", 100, 1e-3, {}),
        ("eng. strain / µm/m,eng. stress in N/mm²", 1e6, 1, {"unit": "MPa"}),
        ("ENG_STRAIN,ENG_STRESS_PA", 1, 1e6, {}),
        ("Engineering,Engineering\nstrain,stress\n%,MPa", 100, 1, {}),
        ("Strain,Stress (MPa)\nnominal,nominal", 1, 1, {}),
    ],
)
def test_headings_as_testers_write_them_give_one_curve(tmp_path, header, strain, stress, arguments):
    e, s = pulled(rows=100)
    clean = read_tensile(save(tmp_path, e, s))
    curve = read_tensile(save(tmp_path, strain * e, stress * s, header), **arguments)
    assert np.c_[curve.strain, curve.stress_MPa] == pytest.approx(np.c_[clean.strain, clean.stress_MPa], rel=1e-6)


def test_a_workbook_may_have_a_title_other_columns_and_gaps(tmp_path):
    book = Workbook()
    book.active.append(["Specimen 4"])
    book.active.append(["Strain rate (1/s)", "Yield stress (MPa)", "Eng stress (MPa)", "Eng strain"])
    for row, (e, s) in enumerate(zip(*pulled(rows=200), strict=True)):
        book.active.append([1e-3, "n.d.", s, None if row == 150 else e])
    book.save(tmp_path / "test.xlsx")
    assert_flow(read_tensile(tmp_path / "test.xlsx").describe())


@pytest.mark.parametrize(
    ("header", "arguments", "message"),
    [
        ("eng_strain,eng_stress", {}, r"no unit; add it to the heading, as in 'eng_stress \(MPa\)'"),
        ("strain,stress (MPa)", {}, "unless the kind is given"),
        ("eng strain,true stress (MPa)", {}, "both are true, or both engineering"),
        ("strain,true stress (MPa)", {}, "both are true, or both engineering"),
        ("eng_strain,eng_stress_MPa", {"unit": "ksi"}, "is in MPa, but ksi was given"),
        ("eng_strain,eng_stress\n-,MPa", {"unit": "ksi"}, "is in MPa, but ksi was given"),
        ("eng_strain,eng_stress_MPa", {"kind": "true"}, "was given as true"),
        ("eng_strain,eng_stress", {"unit": "bar"}, "not one of stress"),
        ("eng_strain (mm),eng_stress_MPa", {}, "not one of strain"),
        ("true strain (plastic),true stress (MPa)", {}, "must name a strain and a stress"),
        ("eng strain 1,eng stress (MPa),eng strain 2", {}, "2 columns of strain"),
        ("extension (mm),load (N)", {}, "must name a strain and a stress"),
    ],
)
def test_a_header_that_is_unclear_or_contradicted_is_refused(tmp_path, header, arguments, message):
    with pytest.raises(SimjuryError, match=message):
        read_tensile(save(tmp_path, *pulled(rows=50), header), **arguments)


@pytest.mark.parametrize(
    ("change", "modulus", "message"),
    [
        (lambda e, s: (-e, -s), None, "tension positive"),
        (lambda e, s: (e + s / 3e3, s), None, r"if not, 'eng_strain \(mm/mm\)'"),
        (lambda e, s: (np.r_[0, 0.018, e[65:] + 0.018], np.r_[0, 20, s[65:]]), 200, "rises too slowly for its E"),
        (lambda e, s: (e, 1000 * s), None, "check its unit"),
        (lambda e, s: (e, KSI * s), 200, "check E, and the units"),
        (lambda e, s: (e, s), 200e3, "it is in GPa"),
    ],
)
def test_numbers_that_no_metal_gives_are_refused(tmp_path, change, modulus, message):
    with pytest.raises(SimjuryError, match=message):
        read_tensile(save(tmp_path, *change(*pulled(rows=100)))).describe(modulus)


@pytest.mark.parametrize("machine_GPa", [50, 100, 1000])
def test_the_law_does_not_depend_on_the_stiffness_of_the_machine(tmp_path, machine_GPa):
    e, s = pulled(rows=300)
    curve = read_tensile(save(tmp_path, e + s / (1000 * machine_GPa), s))
    plastic = np.array([0.002, 0.01, 0.05])
    assert 200e3 * np.interp(plastic, *curve.flow_curve(200e3)) == pytest.approx(steel(plastic), rel=0.005)
