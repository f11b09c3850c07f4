import json
import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from simjury.problems.command.numerals import field, free_format, parse_number, whole


@settings(max_examples=500)
@given(st.floats(-1e308, 1e308))
@example(-1.2345678901234567e-105)
@example(-0.00012345678901234567)
@example(1234567890123456.8)
@example(1e16)
@example(1.0000000000000002e16)
@example(9.999999999999999e-100)
def test_a_free_number_fits_20_characters_and_keeps_13_digits(value):
    text = free_format(value)
    assert len(text) <= 20
    assert "." in text
    assert json.loads(text) == pytest.approx(value, rel=5e-13, abs=0)
    assert len(repr(value)) > 18 or float(text) == value


@settings(max_examples=500)
@given(st.floats(1, 10), st.integers(-30, 30), st.sampled_from([-1, 1]), st.sampled_from([8, 10, 16]), st.booleans())
def test_a_field_has_its_width_and_is_no_worse_than_any_printf_format(mantissa, power, sign, width, short):
    value = sign * mantissa * 10.0**power
    printed = [f"{value:#.{digits}{form}}" for digits in range(17) for form in "ef"]
    best = min(abs(float(text) - value) for text in printed if len(text) <= width)
    try:
        text = field(value, width, short)
    except ValueError:
        assert width == 8
        assert not 0.01 <= abs(value) < 1e6
        return
    assert len(text) == width
    assert "." in text
    assert abs(parse_number(text) - value) <= min(best, 5e-4 * abs(value))


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ((math.pi, 8), "3.141593"),
        ((-1 / 3, 8), "-.333333"),
        ((210000.0, 10), "   210000."),
        ((0.0, 8), "      0."),
        ((12, 8), "      12"),
        ((9.99999999, 8), "     10."),
        ((7.85123e-9, 8), "7.851E-9"),
        ((7.85123e-10, 8), ".7851E-9"),
        ((2.12346e11, 8), "21235.E7"),
        ((-7.85123e-9, 8, True), "-7.851-9"),
        ((-2e-20, 8), " -2.E-20"),
    ],
)
def test_a_field_spends_its_columns_on_digits(arguments, text):
    assert field(*arguments) == text


@pytest.mark.parametrize("value", [-1.23456e-20, 123456789, math.inf, math.nan])
def test_a_value_that_a_field_would_spoil_is_refused(value):
    with pytest.raises(ValueError, match=r"wider field|not a finite"):
        field(value, 8)


def test_whole_rounds_to_the_nearest():
    assert repr(whole(0.3 / 0.1)) == "3"


@pytest.mark.parametrize(
    ("text", "value"),
    [("1.0D+03", 1e3), ("1.5d-3", 1.5e-3), ("1.0-100", 1e-100), ("-.25+101", -2.5e100), (" 7\r", 7), ("1E5", 1e5)],
)
def test_fortran_numbers_are_read(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize("text", ["", "*******", "1.2E", "1.2E-", "NaN", "1,5", "1_0", "2027-01", "1.0-2.0"])
def test_what_is_not_a_number_is_not_guessed(text):
    with pytest.raises(ValueError, match="not a number"):
        parse_number(text)
