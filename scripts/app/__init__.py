"""simjury turns an expensive simulation into a fast surrogate whose worst-case error has been checked.

Each function mirrors a command, and imports only what it needs.
"""

from simjury.api.analyse.grid import analyse_grid
from simjury.api.analyse.importance import analyse_importance
from simjury.api.analyse.siblings import analyse_siblings
from simjury.api.analyse.transfer import analyse_transfer
from simjury.api.boost import boost
from simjury.api.calibrate import calibrate
from simjury.api.export import export
from simjury.api.imprint import imprint, imprint_example
from simjury.api.load import load
from simjury.api.new import new
from simjury.api.open_store import open_store
from simjury.api.predict import predict
from simjury.api.report import report
from simjury.api.run import run
from simjury.api.simulate import simulate
from simjury.api.status import status
from simjury.api.toughness import toughness, toughness_template
from simjury.engine.errors import RunInterrupted, SimjuryError
from simjury.engine.inverse.specimen import Specimen
from simjury.engine.study.status import State, Status

__all__ = [
    "RunInterrupted",
    "SimjuryError",
    "Specimen",
    "State",
    "Status",
    "analyse_grid",
    "analyse_importance",
    "analyse_siblings",
    "analyse_transfer",
    "boost",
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
