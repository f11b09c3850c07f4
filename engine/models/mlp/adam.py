"""The training of Chen, arXiv 2311.10278: Adam at a rate of 0.0001. Its batches are not stated; these are Keras's."""

import jax
import jax.numpy as jnp
import optax

from simjury.engine.models.mlp.network import Member, Params
from simjury.engine.models.mlp.scaling import Data

HIDDEN = (32,) * 6
BATCH = 32
STEPS = 200_000  # 2,000 epochs of 3,200 rows


def train(member: Member, steps: int, params: Params, data: Data, rows: jax.Array) -> Params:
    optimiser = optax.adam(1e-4)
    batches = jax.random.key(0)

    def loss(params: Params, step: jax.Array) -> jax.Array:
        batch = jax.random.randint(jax.random.fold_in(batches, step), (BATCH,), 0, rows.astype(jnp.int32), jnp.int32)
        x, target, weight = (part[:, batch] for part in data)
        return 100 * jnp.abs(weight * (member.apply({"params": params}, x) - target)).mean()

    def step(count: jax.Array, carry: tuple[Params, optax.OptState]) -> tuple[Params, optax.OptState]:
        params, state = carry
        updates, state = optimiser.update(jax.grad(loss)(params, count), state)
        return optax.apply_updates(params, updates), state

    return jax.lax.fori_loop(0, steps, step, (params, optimiser.init(params)))[0]
