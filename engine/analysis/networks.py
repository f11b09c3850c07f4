"""Networks that are judged one by one, and not as a committee."""

import numpy as np

from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.mlp.network import to_ensemble
from simjury.engine.models.mlp.scaling import scale_data
from simjury.engine.models.mlp.tiles import select_members
from simjury.engine.models.mlp.training import choose_recipe, train_members
from simjury.engine.models.settings import CommitteeSettings


def train_separately(
    unit: np.ndarray, y: np.ndarray, floor: np.ndarray, settings: CommitteeSettings, seed: int
) -> tuple[list[Ensemble], np.ndarray]:
    """Every member, however it fares, and its worst error on the data. The arguments are `train_committee`'s."""
    recipe = choose_recipe(settings, len(unit), unit.shape[1], y.shape[1])
    data, link = scale_data(unit, y, floor, linear=settings.trainer == "paper")
    params, errors = train_members(recipe, data, settings.members, seed, threads=1)
    return [to_ensemble(recipe.member, select_members(params, np.array([n])), link) for n in range(len(errors))], errors
