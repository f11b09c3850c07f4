"""The training of Liu et al. (2021), "Basic Training Procedure for an ML Model"."""

import jax
import jax.numpy as jnp
import optax

from simjury.engine.models.mlp.network import Member, Params
from simjury.engine.models.mlp.scaling import Data

STEPS = 10_000
QUALIFYING_ERROR = 0.01  # a member that misses any training row by more is dropped


def train(member: Member, steps: int, params: Params, data: Data, rows: jax.Array) -> Params:
    """Full-batch Nadam on the mean absolute percentage error: half the steps at 0.01, half at 0.001.

    optax's Nadam leaves out TensorFlow's slow warm-up of the momentum; the other constants are TensorFlow's.
    """
    optimiser = optax.nadam(optax.piecewise_constant_schedule(0.01, {steps // 2: 0.1}), eps=1e-7)

    def loss(params: Params) -> jax.Array:
        errors = data.weight * (member.apply({"params": params}, data.x) - data.target)
        return 100 * jnp.abs(errors).sum() / (rows * member.outputs)

    def step(_: int, carry: tuple[Params, optax.OptState]) -> tuple[Params, optax.OptState]:
        params, state = carry
        updates, state = optimiser.update(jax.grad(loss)(params), state)
        return optax.apply_updates(params, updates), state

    return jax.lax.fori_loop(0, steps, step, (params, optimiser.init(params)))[0]
