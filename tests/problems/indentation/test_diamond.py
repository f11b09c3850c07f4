from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st
from imprints import imprint_surface

from simjury.problems.indentation import diamond
from simjury.problems.indentation.features import measure


@given(st.floats(10, 600))
def test_the_apparent_modulus_has_the_reduced_modulus_of_iso_14577_and_can_be_undone(modulus):
    apparent = diamond.apparent_modulus(modulus)
    assert 0.91 / apparent == pytest.approx(0.91 / modulus + (1 - 0.07**2) / 1141)
    assert diamond.true_modulus(apparent) == pytest.approx(modulus)


def test_the_correction_of_a_scan_undoes_what_the_diamond_does_to_a_synthetic_surface():
    surface = imprint_surface()
    rigid = measure(surface.profile(), 4)
    left = measure(diamond.left_by_diamond(surface, 200).profile(), 4)
    assert left.pile_up.slope < 0.995 * rigid.pile_up.slope
    corrected = asdict(left.pile_up) | {"slope": left.pile_up.slope + diamond.flattening(200 / left.area)}
    assert corrected == pytest.approx(asdict(rigid.pile_up))
