import subprocess
import sys

import pytest

from simjury.engine.errors import SimjuryError
from simjury.problems.indentation.loads import parse_hardness, parse_load, vickers_hardness

LOADS = {"9.81 N": 9.81, "9,81N": 9.81, "500 mN": 0.5, "1 kgf": 9.807, "300 gf": 2.942, "300 g": 2.942}
SCALES = {"HV10": 98.07, "HV 0.5": 4.903, "hv0,3": 2.942, "HV10/15": 98.07, "HV 0,025": 0.2452}  # ISO 6507-1


@pytest.mark.parametrize(("text", "newtons"), (LOADS | SCALES).items())
def test_a_load_is_read_in_newtons(text, newtons):
    assert parse_load(text) == pytest.approx(newtons, rel=2e-4)


@pytest.mark.parametrize("text", ["250", "250 HV", "250HV10", "250 hv 0,5/15", "HV 250", "2.452 GPa", "2452 MPa"])
def test_a_hardness_is_read_in_hv(text):
    assert parse_hardness(text) == pytest.approx(250, rel=2e-4)


@pytest.mark.parametrize(
    ("parse", "text", "message"),
    [
        (parse_load, "9.81", "has no unit"),
        (parse_load, "250 HV10", "is a hardness; give the load alone, as in 'HV10'"),
        (parse_load, "250 HV", "is a hardness; give the load alone, as in 'HV10'"),
        (parse_load, "HV250", "no Vickers scale"),
        (parse_load, "HV1.2.3", "no Vickers scale"),
        (parse_load, "HV05", "lacks its decimal mark"),
        (parse_load, "-1 N", "must lie between"),
        (parse_load, "500 kN", "check its unit"),
        (parse_hardness, "HV10", "names a load"),
        (parse_hardness, "45 HRC", "not one of Vickers hardness"),
        (parse_hardness, "2.45", "if it is in GPa"),
    ],
)
def test_a_doubtful_amount_is_refused(parse, text, message):
    with pytest.raises(SimjuryError, match=message):
        parse(text)


def test_the_vickers_number_follows_the_standards_formula():
    assert vickers_hardness(98.07, 272) == pytest.approx(0.1891 * 98.07 / 0.272**2, rel=1e-4)
    with pytest.raises(SimjuryError, match="positive"):
        vickers_hardness(1, 0)


def test_reading_a_load_needs_no_pandas():
    code = "import sys, simjury.problems.indentation.loads; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
