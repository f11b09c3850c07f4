import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury.engine.models.export.datasheet import claimed_interval
from simjury.engine.percent import percent_at_most
from simjury.engine.space.variables import relative_error


@pytest.mark.parametrize(
    ("bound", "words"), [(0.010001, "1.01%"), (0.01, "1%"), (0.07, "7%"), (12.341, "1240%"), (1e-12, "1e-10%")]
)
def test_a_claim_is_never_rounded_down(bound, words):
    assert percent_at_most(bound) == words


@given(st.floats(-10, 10), st.floats(0.001, 0.9), st.floats(0.01, 5))
def test_the_claimed_interval_ends_where_the_error_equals_the_claim(predicted, error, floor):
    low, high = claimed_interval(predicted, error, floor, np)
    assert low < predicted < high
    np.testing.assert_allclose(relative_error(predicted, np.array([low, high]), floor), error, rtol=1e-9)
