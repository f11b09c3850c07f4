"""Refuse a problem that cannot work, before any time is spent on starting workers."""

from dataclasses import replace
from itertools import islice, product

from simjury.engine.config.settings import Config
from simjury.engine.errors import SimjuryError
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.execute.sandbox import Sandbox

_MOST_CORNERS = 4096


def check_problem(config: Config) -> FrozenProblem:
    """Freeze the config's problem, and see that it loads and that no corner of its box is physically impossible."""
    ends = [(span.min, span.max) for span in config.inputs.values()]
    corners = [dict(zip(config.inputs, corner, strict=True)) for corner in islice(product(*ends), _MOST_CORNERS)]
    problem = config.freeze()
    with Sandbox(problem) as sandbox:
        invalid = sandbox.first_invalid(corners)
        if invalid:
            _, reason = invalid
            raise SimjuryError(reason)
        return replace(problem, solver=sandbox.start())
