"""Adam in the eigenbasis of Shampoo's preconditioner (SOAP; Vyas et al., 2024), for many rows or outputs.

Steps use mini-batches, so their cost does not depend on the number of rows. Departures: the eigenbases come
from a full decomposition, and the loss is a root mean square, whose gradient does not fade as the fit improves.
"""

import jax
import jax.numpy as jnp
import optax

from simjury.engine.models.mlp.network import Member, Params
from simjury.engine.models.mlp.scaling import Data

STEPS = 3000
BATCH = 256
_STEPS_PER_BASIS = 20
_MOMENTUM = 0.95
_MEMORY = 0.99
_RATE = 0.025


def train(member: Member, steps: int, params: Params, data: Data, rows: jax.Array) -> Params:
    tree = jax.tree.map
    bases = -(-steps // _STEPS_PER_BASIS)
    steps = bases * _STEPS_PER_BASIS

    def loss(params: Params, step: jax.Array) -> jax.Array:
        size = min(BATCH, data.x.shape[1])
        batch = jax.random.randint(jax.random.key(step), (size,), 0, rows.astype(jnp.int32), jnp.int32)
        x, target, weight = (part[:, batch] for part in data) if size == BATCH else data
        errors = weight / data.weight.max() * (member.apply({"params": params}, x) - target)
        return jnp.sqrt(jnp.mean(errors**2) + 1e-30)

    def with_one_basis(basis: jax.Array, carry: tuple[Params, ...]) -> tuple[Params, ...]:
        left, right = tree(lambda moment: jnp.linalg.eigh(moment)[1], carry[3:])

        def rotate(gradient: Params) -> Params:
            return tree(lambda u, g, v: u.T @ g @ v, left, gradient, right)

        def step(offset: jax.Array, carry: tuple[Params, ...]) -> tuple[Params, ...]:
            params, mean, square, row_moment, column_moment = carry
            count = basis * _STEPS_PER_BASIS + offset
            gradient = jax.grad(loss)(params, count)
            mean = optax.tree.update_moment(gradient, mean, _MOMENTUM, 1)
            square = optax.tree.update_moment(rotate(gradient), square, _MEMORY, 2)
            rate = _RATE * jnp.minimum(count / 50, 1 - count / steps) * jnp.sqrt(1 - _MEMORY ** (count + 1))
            move = tree(lambda u, m, s, v: u @ (m / (jnp.sqrt(s) + 1e-12)) @ v.T, left, rotate(mean), square, right)
            return (
                optax.tree.add_scale(params, -rate, move),
                mean,
                square,
                tree(lambda moment, g: _MEMORY * moment + g @ g.T, row_moment, gradient),
                tree(lambda moment, g: _MEMORY * moment + g.T @ g, column_moment, gradient),
            )

        return jax.lax.fori_loop(0, _STEPS_PER_BASIS, step, carry)

    zeros = optax.tree.zeros_like(params)
    start = params, zeros, zeros, tree(lambda z: z @ z.T, zeros), tree(lambda z: z.T @ z, zeros)
    return jax.lax.fori_loop(0, bases, with_one_basis, start)[0]
