"""The MLPs of Chen, arXiv 2311.10278: Adam at a rate of 0.0001. Its batches are not stated; these are Keras's."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from simjury.engine.models.mlp.descent import descend, draw_batch
from simjury.engine.models.mlp.network import Member, Params, weighted_errors
from simjury.engine.models.mlp.recipe import Recipe, round_up_rows
from simjury.engine.models.mlp.training import MlpLearner
from simjury.engine.models.scaling import ScaledData
from simjury.engine.models.settings import CommitteeSettings

STEPS = 200_000  # 2,000 epochs of 3,200 rows
_HIDDEN = (32,) * 6
_BATCH = 32
_RATE = 1e-4


def build_learner(settings: CommitteeSettings) -> MlpLearner:
    return MlpLearner(settings, choose_recipe)


def choose_recipe(settings: CommitteeSettings, rows: int, inputs: int, outputs: int) -> Recipe:
    member = Member(settings.hidden or _HIDDEN, outputs, "relu", adaptive=False)
    working_values = 3 * _BATCH * member.activations(inputs)
    return Recipe(member, train_by_adam, settings.steps or STEPS, np.float32, round_up_rows(rows), working_values)


def train_by_adam(member: Member, steps: int, params: Params, data: ScaledData, rows: jax.Array) -> Params:
    """The loss is the mean absolute percentage error of a batch."""
    key = jax.random.key(0)

    def loss(params: Params, step: jax.Array) -> jax.Array:
        batch = draw_batch(jax.random.fold_in(key, step), data, rows, _BATCH)
        return 100 * jnp.abs(weighted_errors(member, params, batch)).mean()

    return descend(optax.adam(_RATE), loss, params, steps)
