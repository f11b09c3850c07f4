"""All that another process or machine needs in order to run a problem."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simjury.engine.problem import ProblemSpec, Solver
from simjury.engine.solver.files import FrozenFiles
from simjury.engine.variables import Input, Output


@dataclass(frozen=True)
class Setup:
    problem: ProblemSpec
    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    files: FrozenFiles = field(default_factory=FrozenFiles)
    solver: Solver | None = None  # once it is known, every process must find the same
