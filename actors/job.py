"""What a run hands to the actors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from simjury.engine.study.protocols import StudySequence


@dataclass(frozen=True)
class Job:
    sequence: StudySequence
    store: Path
    workers: int | None  # the most simulations at once; None follows the cluster's size
    address: str | None = None  # of the cluster; None starts a private Ray instance
    cpus: int = 1  # of a private instance
    environment: Mapping[str, str] = field(default_factory=dict)  # for solvers, over that of their node
