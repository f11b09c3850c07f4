"""simjury turns an expensive simulation into a fast surrogate whose worst-case error has been checked.

Each function mirrors a command, and imports only what it needs.
"""

from simjury.api.reading import load, open_store, predict, status
from simjury.api.running import run
from simjury.api.simulating import simulate
from simjury.engine.campaign.status import State, Status
from simjury.engine.errors import RunInterrupted, SimjuryError

__all__ = [
    "RunInterrupted",
    "SimjuryError",
    "State",
    "Status",
    "load",
    "open_store",
    "predict",
    "run",
    "simulate",
    "status",
]
