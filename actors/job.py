"""What a run hands to the actors."""

from dataclasses import dataclass, field
from pathlib import Path

from simjury.engine.campaign.settings import Config
from simjury.engine.errors import SimjuryError
from simjury.engine.problem import Solver

_MOST_WORKERS = 1024


@dataclass(frozen=True)
class Job:
    config: Config
    solver: Solver
    workers: int | None  # None takes every CPU
    # Ray's processes have a private home and folder. Solvers get the user's back.
    home: Path = field(default_factory=Path.home)
    folder: Path = field(default_factory=Path.cwd)

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= _MOST_WORKERS:
            raise SimjuryError(f"--workers must lie between 1 and {_MOST_WORKERS}, not {self.workers}")
