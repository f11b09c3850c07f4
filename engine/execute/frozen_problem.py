"""All that another process or machine needs in order to run a problem."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simjury.engine.execute.files import FrozenFiles
from simjury.engine.problem import ProblemSpec, Solver
from simjury.engine.space.variables import Input, Output


@dataclass(frozen=True)
class FrozenProblem:
    """A problem with its files as they were when the run began."""

    spec: ProblemSpec
    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    files: FrozenFiles = field(default_factory=FrozenFiles)
    solver: Solver | None = None  # once one process has loaded the problem, every other must find the same

    @property
    def known_solver(self) -> Solver:
        """The solver's version and fixed quantities, which are empty until the problem has been loaded."""
        return self.solver or Solver()
