import pytest

from simjury import SimjuryError
from simjury.problems.quantities import fixed_quantities

DEFAULTS = {"length": None, "width": None, "nu": 0.3, "angle": 45.0}


def test_what_is_no_input_is_fixed_at_its_setting_or_else_its_default():
    fixed = fixed_quantities("the beam", DEFAULTS, {"width": 2, "nu": 0, "mesh": 1}, ["length"])
    assert repr(fixed) == "{'width': 2.0, 'nu': 0.0, 'angle': 45.0}"


@pytest.mark.parametrize(
    ("settings", "inputs", "message"),
    [
        ({}, ["length"], "inputs.width is missing"),
        ({"width": 2}, ["length", "width"], "problem.width is an input too"),
        ({"width": True}, ["length"], "problem.width should be a number"),
        ({"width": "2"}, ["length"], "problem.width should be a number"),
        ({"width": 2}, ["lenght"], "inputs.lenght: the beam has no such quantity; did you mean 'length'"),
    ],
)
def test_a_quantity_that_is_not_given_exactly_once_as_a_number_is_named(settings, inputs, message):
    with pytest.raises(SimjuryError, match=message):
        fixed_quantities("the beam", DEFAULTS, settings, inputs)
