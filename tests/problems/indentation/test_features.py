from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury.problems.indentation.features import NoImprint, Profile, measure
from simjury.problems.indentation.solver.curve import LoadCurve

X = np.linspace(0, 4, 2001)


def crater(rim):
    """Its rim is at radius 1 and 0.35 above the apex, and the pile-up ends at radius 2."""
    return np.interp(X, [0, 1, 2], 0.35 * np.array([rim - 1, rim, 0]))


@pytest.mark.parametrize("rim", [-0.05, 0.0, 0.2])
def test_a_polygonal_crater_has_the_features_of_its_geometry(rim):
    imprint = measure(Profile(X, crater(rim)), 4)
    assert (imprint.radius, imprint.pile_up.slope) == pytest.approx((1, 0.35), rel=0.01)
    assert imprint.area == pytest.approx(4 * imprint.radius**2)
    assert imprint.pile_up.peak == pytest.approx(rim, abs=0.02)  # softening rounds the corner
    assert imprint.pile_up.volume == pytest.approx(4 * rim, rel=0.05, abs=0.001)  # by Pappus's theorem
    assert imprint.pile_up.centre_middle == pytest.approx(-rim / 24 / (1 + rim / 2), abs=2e-4)


@given(st.floats(-0.2, 0.3), st.floats(-9, 3), st.floats(-5, 5))
def test_features_depend_on_neither_the_unit_nor_the_level(rim, power, level):
    plain, moved = (
        measure(Profile(X, crater(rim)), 0),
        measure(Profile(X * 10**power, (crater(rim) + level) * 10**power), 0),
    )
    assert astuple(moved.pile_up) == pytest.approx(astuple(plain.pile_up), abs=1e-7)
    assert moved.radius == pytest.approx(plain.radius * 10**power)


@pytest.mark.parametrize(
    ("profile", "reason"),
    [
        (Profile(X, 0 * X), "does not rise"),
        (Profile(X, -crater(0.1)), "does not rise"),
        (Profile(X[:1000], crater(0.1)[:1000]), "ends at 2.0 radii"),
        (Profile(X, crater(0.1) * np.nan), "finite"),
    ],
)
def test_what_is_no_whole_imprint_is_refused(profile, reason):
    with pytest.raises(NoImprint, match=reason):
        measure(profile, 4)


def test_force_features_of_power_laws_are_those_of_calculus():
    recovery = np.array([0.1, 0.4, 0.75])
    curve = LoadCurve.through(np.empty((0, 2)), 5.0, 0.8, recovery, (1 - recovery) ** 1.4)
    assert astuple(curve.features()) == pytest.approx((5, 1.4 * 5 / 0.2, 0.8, 1 - 3 * 0.2 / 2.4), rel=2e-4)
