import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury import SimjuryError
from simjury.problems.indentation.estimate.modulus import parse_modulus
from simjury.problems.indentation.estimate.real_metals import nearest_possible, require_possible
from simjury.problems.indentation.estimate.result import Interval

# The modulus in GPa, and the flow stress in MPa at a strain of 0.1: round handbook values.
METALS = {
    "lead": (16, 15),
    "tin": (47, 25),
    "magnesium": (45, 250),
    "copper": (120, 230),
    "hardened steel": (205, 2600),
    "tungsten": (405, 1400),
}


def around(value, factor):
    return Interval(value, value / factor, value * factor)


@given(st.sampled_from(list(METALS.values())), st.floats(1 / 1.69, 1.69))
def test_a_real_metal_is_admitted_and_kept_in_the_interval_wherever_in_it_the_truth_lies(metal, error):
    modulus = around(error * metal[0], 1.7)
    stress = around(metal[1], 1.07)
    require_possible(modulus, stress, "")
    flags = []
    found = nearest_possible(modulus, stress, "", flags)
    assert found.lower <= min(found.value, metal[0])
    assert found.upper >= max(found.value, metal[0])
    assert bool(flags) == (found.value != modulus.value)
    require_possible(around(found.value, 1), stress, "")


@pytest.mark.parametrize(("modulus", "stress"), [(1892, 7500), (700, 3500), (7, 35), (12, 64), (0.2, 0.7)])
def test_a_metal_scaled_by_a_wrong_load_is_refused(modulus, stress):
    with pytest.raises(SimjuryError, match="no metal has; check the load"):
        require_possible(around(modulus, 1.7), around(stress, 1.07), "check the load")


@pytest.mark.parametrize("text", [70, 70.0, "70", "70 GPa", "70gpa", "70,0 GPa", "70000 MPa", "7e10 Pa", "10.153 Msi"])
def test_a_modulus_is_read_in_any_unit_and_a_bare_number_is_in_gigapascals(text):
    assert parse_modulus(text) == pytest.approx(70, rel=1e-4)
