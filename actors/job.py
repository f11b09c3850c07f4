"""What a run hands to the actors."""

from dataclasses import dataclass
from pathlib import Path

from simjury.engine.campaign.settings import Config
from simjury.engine.problem import Solver


@dataclass(frozen=True)
class Job:
    config: Config
    solver: Solver
    store: Path
    workers: int | None  # None takes every CPU
    # Ray's processes have a private home and folder. Solvers get the user's back.
    home: Path
    folder: Path
