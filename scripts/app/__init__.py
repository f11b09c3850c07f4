"""simjury turns an expensive simulation into a fast surrogate whose worst-case error has been checked.

Each function mirrors a command, and imports only what it needs.
"""

from simjury.api.analysing import analyse_grid, analyse_importance
from simjury.api.analysing_siblings import analyse_siblings
from simjury.api.analysing_transfer import analyse_transfer
from simjury.api.calibrating import calibrate
from simjury.api.exporting import export
from simjury.api.imprint import imprint, imprint_example
from simjury.api.reading import load, open_store, predict, status
from simjury.api.reporting import report
from simjury.api.running import run
from simjury.api.scaffolding import new
from simjury.api.simulating import simulate
from simjury.api.toughness import toughness, toughness_template
from simjury.engine.campaign.status import State, Status
from simjury.engine.errors import RunInterrupted, SimjuryError

__all__ = [
    "RunInterrupted",
    "SimjuryError",
    "State",
    "Status",
    "analyse_grid",
    "analyse_importance",
    "analyse_siblings",
    "analyse_transfer",
    "calibrate",
    "export",
    "imprint",
    "imprint_example",
    "load",
    "new",
    "open_store",
    "predict",
    "report",
    "run",
    "simulate",
    "status",
    "toughness",
    "toughness_template",
]
