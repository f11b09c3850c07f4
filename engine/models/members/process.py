"""Gaussian processes alone. They train in well under a second, and suit smooth outputs of up to 2,048 rows."""

from simjury.engine.models.learner import Learner
from simjury.engine.models.process.ensemble import Process
from simjury.engine.models.settings import CommitteeSettings

ENSEMBLE = Process


def build_learner(settings: CommitteeSettings) -> Learner:
    from simjury.engine.models.seating import JuryLearner  # opening a model is spared numba and SciPy

    return JuryLearner(networks=None)
