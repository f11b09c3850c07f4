"""What a run hands to the actors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from simjury.engine.campaign.imports import Existing
from simjury.engine.campaign.settings import Config
from simjury.engine.solver.setup import Setup


@dataclass(frozen=True)
class Job:
    config: Config
    setup: Setup
    store: Path
    workers: int | None  # None follows the cluster's size
    address: str | None = None  # None starts a private Ray instance
    existing: tuple[Existing, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)  # for solvers, over that of their node
