import inspect
import re

import pytest

import simjury

FUNCTIONS = [name for name in simjury.__all__ if inspect.isfunction(getattr(simjury, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_public_function_describes_each_argument_and_its_result_and_has_an_example(name):
    function = getattr(simjury, name)
    sections = re.search(r"\nArgs:\n(.*?)\n\nReturns:\n.*\nExample:\n(.*)", inspect.getdoc(function), re.DOTALL)
    assert sections
    arguments, example = sections.groups()
    assert re.findall(r"^    \**(\w+):", arguments, re.MULTILINE) == list(inspect.signature(function).parameters)
    assert f"simjury.{name}(" in example
