import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury.engine.errors import SimjuryError
from simjury.engine.models.arithmetic import calculate


def test_formulas_mean_what_they_do_in_a_textbook():
    values = {"x": np.array([2.0, 3.0]), "wall-depth": 5.0}
    np.testing.assert_allclose(calculate(" -x ** 2 / 4 - 1 + max(x, 2.5) ", values, np), [0.5, -0.25])
    assert calculate("tan(radians(45)) * cos(pi) * sqrt(abs(-9)) + log(exp(1))", {}, np) == pytest.approx(-2)
    assert calculate("wall-depth", values, np) == 5
    assert calculate(1e-7, {}, np) == 1e-7


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getpid()",
        "x.real",
        "[x][0]",
        "'x'",
        "lambda: 1",
        "max(x)",
        "exp(x=1)",
        "1j",
        "1e999",
        "",
        "1 +",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(SimjuryError):
        calculate(text, {"x": 1.0}, np)


def test_size_costs_neither_time_nor_the_stack():
    with np.errstate(over="ignore"):
        assert calculate("9 ** 9 ** 9 ** 9", {}, np) == math.inf
    assert calculate("-" * 298 + "1", {}, np) == 1
    with pytest.raises(SimjuryError, match="300 characters"):
        calculate("1" + " + 1" * 100, {}, np)


@given(st.text("x1.e+-*/(), \n\0_exp", max_size=12))
def test_any_text_gives_a_number_or_a_clear_error(text):
    try:
        with np.errstate(all="ignore"):
            assert isinstance(calculate(text, {"x": 1.5}, np), float)
    except SimjuryError as error:
        assert "\n" not in str(error)
