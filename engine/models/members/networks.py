"""Smooth MLPs that also learn a warp of each input. Few rows are fitted by Levenberg-Marquardt, and many by SOAP."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from simjury.engine.models.mlp import gauss_newton
from simjury.engine.models.mlp.descent import descend, draw_batch
from simjury.engine.models.mlp.network import Member, Params, weighted_errors
from simjury.engine.models.mlp.recipe import Recipe, round_up_rows
from simjury.engine.models.mlp.soap import STEPS_PER_BASIS, soap
from simjury.engine.models.mlp.tiles import round_up
from simjury.engine.models.mlp.training import MlpLearner
from simjury.engine.models.scaling import ScaledData
from simjury.engine.models.settings import CommitteeSettings

_MOST_FOR_GAUSS_NEWTON = 768  # rows x outputs; above this, SOAP takes less time
_GAUSS_NEWTON_HIDDEN = (20, 20, 20)
_GAUSS_NEWTON_STEPS = 50

_SOAP_HIDDEN = (32, 32, 32)
SOAP_STEPS = 3000
SOAP_BATCH = 256
_SOAP_RATE = 0.025
_SOAP_WARM_UP_STEPS = 50


def build_learner(settings: CommitteeSettings) -> MlpLearner:
    return MlpLearner(settings, choose_recipe, trend_of_weighted_rows=True)


def choose_recipe(settings: CommitteeSettings, rows: int, inputs: int, outputs: int) -> Recipe:
    padded_rows = round_up_rows(rows)
    residuals = padded_rows * outputs
    if residuals <= _MOST_FOR_GAUSS_NEWTON:
        member = Member(settings.hidden or _GAUSS_NEWTON_HIDDEN, outputs, "silu", adaptive=True)
        steps = settings.steps or _GAUSS_NEWTON_STEPS
        working_values = 8 * residuals * (residuals + member.activations(inputs))
        return Recipe(member, gauss_newton.train, steps, np.float64, padded_rows, working_values)

    if padded_rows >= SOAP_BATCH:  # a step then reads only its batch, so padding to a power of two costs no time
        padded_rows = 1 << (rows - 1).bit_length()
    member = Member(settings.hidden or _SOAP_HIDDEN, outputs, "silu", adaptive=True)
    steps = settings.soap_steps or settings.steps or SOAP_STEPS
    working_values = 16 * SOAP_BATCH * member.activations(inputs)
    return Recipe(member, train_by_soap, steps, np.float32, padded_rows, working_values)


def train_by_soap(member: Member, steps: int, params: Params, data: ScaledData, rows: jax.Array) -> Params:
    """Steps use mini-batches, so their cost does not depend on the number of rows.

    The loss is a root mean square, whose gradient does not fade as the fit improves.
    """
    steps = round_up(steps, STEPS_PER_BASIS)

    def loss(params: Params, step: jax.Array) -> jax.Array:
        batch = data
        if data.x.shape[1] >= SOAP_BATCH:
            batch = draw_batch(jax.random.key(step), data, rows, SOAP_BATCH)
        errors = weighted_errors(member, params, batch._replace(weight=batch.weight / data.weight.max()))
        return jnp.sqrt(jnp.mean(errors**2) + 1e-30)

    return descend(soap(partial(_soap_rate, steps)), loss, params, steps)


def _soap_rate(steps: int, step: jax.Array) -> jax.Array:
    """It rises from zero in a straight line, and falls to zero in another."""
    return _SOAP_RATE * jnp.minimum(step / _SOAP_WARM_UP_STEPS, 1 - step / steps)
