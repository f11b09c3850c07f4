import math

import dao
import pytest


@pytest.mark.parametrize("metal", [(70, 280, 0.08), (110, 1000, 0.05), (200, 600, 0.3)])
def test_the_reverse_analysis_undoes_the_forward_one(metal):
    modulus, sy, n = dao.reverse(*dao.forward(*metal))
    assert (dao.youngs_modulus(modulus), sy, n) == pytest.approx(metal, rel=1e-6)


def test_the_representative_stress_of_a_published_simulation_is_found():
    features = 7.0002, 13753 / 200, 0.830543  # Lu et al., case 5: 10 GPa, 100 MPa, n = 0
    assert dao.forward(10, 100, 0, dao.CONE, indenter=0) == pytest.approx(features, rel=0.03)
    modulus, sy, n = dao.reverse(*features, dao.CONE)
    assert dao.stress(dao.youngs_modulus(modulus), sy, n, 0.033) == pytest.approx(100, rel=0.1)


def test_an_indent_outside_the_functions_range_has_no_answer():
    assert all(map(math.isnan, dao.reverse(100, 300, 0.1)))


def test_the_printed_titaniums_are_one_alloy_and_yield_is_the_proof_stress(tmp_path):
    for name in ("B3067", "S3090", "Al6061", "Berkovich"):
        (tmp_path / f"{name}.csv").write_text("E* (GPa),s0.033 (GPa),sy (GPa),n\n110,1.25,1,0.1")
    materials = dao.lu_materials(tmp_path)
    assert [one.alloy for one in materials.values()] == ["Al6061", "Ti-6Al-4V", "Ti-6Al-4V"]
    assert materials["B3067"].flow == ((0.002, 1000), (0.033, 1250))
