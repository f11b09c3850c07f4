import pytest

from simjury import SimjuryError
from simjury.engine.tables.units import ANGLE, FORCE, LENGTH, STRESS, parse_amount


@pytest.mark.parametrize(
    ("text", "dimension", "value"),
    [
        ("9.81 N", FORCE, 9.81),
        ("9,81N", FORCE, 9.81),
        ("1 kgf", FORCE, 9.80665),
        ("500 gf", FORCE, 4.903325),
        ("2e2 \N{MICRO SIGN}N", FORCE, 2e-4),
        ("3 mN", FORCE, 3e-3),
        ("2 \N{GREEK SMALL LETTER MU}m", LENGTH, 2e-6),
        ("2 Microns", LENGTH, 2e-6),
        ("350 NM", LENGTH, 3.5e-7),
        ("7 GPa", STRESS, 7e9),
        ("250 N/mm²", STRESS, 2.5e8),
        ("52°", ANGLE, 52),
        (52, ANGLE, 52),
        ("0.5 rad", ANGLE, 28.64788976),
    ],
)
def test_an_amount_is_converted_to_si_or_degrees(text, dimension, value):
    assert parse_amount(text, dimension, "--x") == pytest.approx(value, rel=1e-9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("9.81", "has no unit; use nN"),
        ("1 kg", "not one of force"),
        ("1 MN", "M is mega and m is milli"),
        ("1,500 N", "thousands or a decimal"),
        ("N", "not a finite number"),
        ("1e999 N", "not a finite number"),
    ],
)
def test_a_doubtful_amount_is_refused_by_name(text, message):
    with pytest.raises(SimjuryError, match=f"--load: .*{message}"):
        parse_amount(text, FORCE, "--load")
