import sys
from collections import deque
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simjury.engine.execute.runner import run_simulation
from simjury.engine.space.variables import Output


@pytest.mark.parametrize(
    ("simulate", "cause"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda _: sys.exit(3), "SystemExit: 3"),
        (lambda _: 1.0, "not a dict"),
        (lambda _: {"Y": 1.0}, "no 'y', only ['Y']"),
        (lambda _: {"y": np.nan}, "not finite"),
        (lambda _: {"y": 1j}, "one real number"),
        (lambda _: {"y": np.sqrt(np.array([-4 + 0j]))}, "one real number"),
        (lambda _: {"y": np.timedelta64(3, "ms")}, "one real number"),
        (lambda _: {"y": np.ma.masked_invalid([np.nan, np.nan]).max()}, "'y' is masked"),
        (lambda _: {"y": np.ma.array([2.0], mask=True)}, "'y' is masked"),
        (lambda _: {"y": [np.ma.masked]}, "'y' is masked"),
        (lambda _: {"y": None}, "one real number"),
        (lambda _: {"y": [1.0, 2.0]}, "one real number"),
    ],
)
def test_a_bad_simulation_is_a_result_with_a_cause(simulate, cause):
    result = run_simulation(SimpleNamespace(simulate=simulate), {}, {"y": Output()})
    assert cause in result.failure
    assert not result.outputs


def test_declared_outputs_are_kept_and_others_ignored():
    problem = SimpleNamespace(simulate=lambda _: {"y": np.array([2]), "curve": [1, 2, 3], "note": "fine"})
    result = run_simulation(problem, {}, {"y": Output(), "curve": Output(shape=(3,))})
    np.testing.assert_equal(dict(result.outputs), {"y": 2.0, "curve": [1.0, 2.0, 3.0]})


def returning(value, **output):
    return run_simulation(SimpleNamespace(simulate=lambda _: {"y": value}), {}, {"y": Output(**output)})


@given(
    masked=st.sets(st.integers(0, 5), max_size=2),
    pack=st.sampled_from([lambda field: field, list, tuple, deque, lambda field: [list(row) for row in field]]),
)
def test_an_array_fails_if_and_only_if_an_element_is_masked_however_it_is_packed(masked, pack):
    field = np.ma.array(np.arange(6.0), mask=[index in masked for index in range(6)]).reshape(2, 3)
    result = returning(pack(field), shape=(2, 3))
    assert ("'y' is masked" in result.failure) == bool(masked)
    np.testing.assert_equal(dict(result.outputs), {} if masked else {"y": field.data})


@dataclass
class Length:
    """As much of a Pint quantity as the runner uses."""

    magnitude: float
    units: str

    def to(self, unit):
        metres = {"m": 1.0, "mm": 1e-3}
        return Length(self.magnitude * metres[self.units] / metres[unit], unit)

    def __array__(self, dtype=None, copy=None):
        return np.array(self.magnitude)


def test_a_quantity_is_converted_to_the_outputs_unit_or_fails():
    assert returning(Length(2.0, "m"), unit="mm").outputs["y"] == 2000
    assert returning([Length(2.0, "m"), Length(2.0, "mm")], unit="mm", shape=(2,)).outputs["y"].tolist() == [2000, 2]
    assert returning(Length(2.0, "m")).outputs["y"] == 2
    assert "is in 'm', which does not convert to its unit, 'kg'" in returning(Length(2.0, "m"), unit="kg").failure
