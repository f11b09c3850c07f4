"""What a run hands to the actors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from simjury.engine.campaign.imports import Existing
from simjury.engine.campaign.settings import Config
from simjury.engine.solver.setup import Setup

if TYPE_CHECKING:
    from simjury.engine.inverse.course import Plan


@dataclass(frozen=True)
class Job:
    work: "Config | Plan"
    setups: tuple[Setup, ...]  # for each of its levels, from cheap to dear
    store: Path
    workers: tuple[int | None, ...]  # likewise; None follows the cluster's size
    address: str | None = None  # None starts a private Ray instance
    existing: tuple[Existing, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)  # for solvers, over that of their node
