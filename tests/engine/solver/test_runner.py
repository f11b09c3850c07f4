import sys
from types import SimpleNamespace

import numpy as np
import pytest

from simjury.engine.solver.runner import run_simulation
from simjury.engine.variables import Output


@pytest.mark.parametrize(
    ("simulate", "cause"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda _: sys.exit(3), "SystemExit: 3"),
        (lambda _: 1.0, "not a dict"),
        (lambda _: {"Y": 1.0}, "no 'y', only ['Y']"),
        (lambda _: {"y": np.nan}, "not finite"),
        (lambda _: {"y": 1j}, "one real number"),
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
