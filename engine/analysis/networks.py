"""Networks that are judged one by one, and not as a committee."""

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.learner import TrainingSet, load_learner
from simjury.engine.models.mlp.training import MlpLearner
from simjury.engine.models.settings import CommitteeSettings, networks_only


def train_separately(
    unit: np.ndarray, y: np.ndarray, floor: np.ndarray, settings: CommitteeSettings, seed: int
) -> tuple[list[Ensemble], np.ndarray]:
    """Fit `y` (rows, outputs) at points of the unit cube (rows, inputs), and drop no network, however it fares.

    Returns each network as an ensemble of one, and its worst relative error on the rows.
    """
    learner = load_learner(networks_only(settings))
    if not isinstance(learner, MlpLearner):
        raise SimjuryError(f"committee.trainer = {settings.trainer!r} trains no networks, and this needs them")
    committee, trained = learner.train_all(TrainingSet(unit, y, floor), seed)
    return [committee.select(np.array([index])).ensemble() for index in range(len(committee))], trained.errors
