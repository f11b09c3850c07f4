from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simjury.problems.command.patterns import require_no_later_value, whole_number
from simjury.problems.command.scanning import last_match
from simjury.problems.command.settings import compile_pattern


def read(pattern, text):
    last = last_match(compile_pattern(pattern), text.encode())
    require_no_later_value(last)
    return whole_number(last)


@settings(max_examples=300)
@given(
    pattern=st.sampled_from(
        [r"y = (\S+)", r"y = ([\d.]+)", r"y = (\d+)", r"y =.*(\d+\.\d+)", r"[y(] = (?P<v>-?\d+(?:\.\d+)?)$"]
    ),
    value=st.floats(-1e6, 1e6) | st.floats(),
    layout=st.sampled_from(["%r", "%.3f", "%.5E"]),
)
def test_a_narrow_pattern_gives_the_last_value_or_fails_but_never_another(pattern, value, layout):
    written = layout % value
    with suppress(ValueError):
        assert read(pattern, f"y = 7.0\ny = {written}\nDONE\n") == float(written)


@pytest.mark.parametrize("last", ["NaN", "-nan", "Infinity", "********", "-2.5"])
def test_an_earlier_increment_does_not_stand_in_for_a_last_that_diverged(last):
    with pytest.raises(ValueError, match="its last value is"):
        read(r"y = +([\d.]+)", f"y = 1.5\ny = {last}\n")


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"y = ([\d.]+)", "y = NaN\ny = 12.5\ny = information follows\n"),
        (r"y = (\d+\.\d+)", "y = 12.5.\n"),
        (r"y = (\d+\.\d)", "y = 12.500\n"),
        (r"(\d+\.\d+)", "y.....12.5mm\n"),
        (r"max\.(\S+)", "max.12.5\n"),
        (r"^ *([\d.]+)", "  12.5\n*********\n---------\n"),
        (r"^.{8}(.{8})", "       112.50000\n"),
    ],
)
def test_a_sound_value_is_read_whatever_stands_around_it(pattern, text):
    assert read(pattern, text) == 12.5
