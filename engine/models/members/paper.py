"""The MLPs of Liu et al. (2021), "Basic Training Procedure for an ML Model"."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from simjury.engine.models.mlp.descent import descend
from simjury.engine.models.mlp.network import Member, Params, weighted_errors
from simjury.engine.models.mlp.recipe import Recipe
from simjury.engine.models.mlp.training import MlpLearner
from simjury.engine.models.scaling import ScaledData
from simjury.engine.models.settings import CommitteeSettings

STEPS = 10_000
_HIDDEN = (32, 32)
_QUALIFYING_ERROR = 0.01  # a member that misses any training row by more is dropped


def build_learner(settings: CommitteeSettings) -> MlpLearner:
    return MlpLearner(settings, choose_recipe, linear=True, qualifying_error=_QUALIFYING_ERROR, dtype=np.float32)


def choose_recipe(settings: CommitteeSettings, rows: int, inputs: int, outputs: int) -> Recipe:
    member = Member(settings.hidden or _HIDDEN, outputs, "relu", adaptive=False)
    working_values = 3 * rows * member.activations(inputs)
    return Recipe(member, train_by_nadam, settings.steps or STEPS, np.float32, rows, working_values)


def train_by_nadam(member: Member, steps: int, params: Params, data: ScaledData, rows: jax.Array) -> Params:
    """Full-batch Nadam on the mean absolute percentage error: half the steps at 0.01, half at 0.001.

    optax's Nadam leaves out TensorFlow's slow warm-up of the momentum; the other constants are TensorFlow's.
    """
    optimiser = optax.nadam(optax.piecewise_constant_schedule(0.01, {steps // 2: 0.1}), eps=1e-7)

    def loss(params: Params, _step: jax.Array) -> jax.Array:
        return 100 * jnp.abs(weighted_errors(member, params, data)).sum() / (rows * member.outputs)

    return descend(optimiser, loss, params, steps)
