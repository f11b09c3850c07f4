"""Adam in the eigenbases of Shampoo's preconditioner (SOAP; Vyas et al., 2024), as an Optax optimiser.

Departures: the eigenbases come from a full decomposition, and the momentum is not corrected for its start at zero.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from simjury.engine.models.mlp.network import Params

STEPS_PER_BASIS = 20
_MOMENTUM = 0.95
_MEMORY = 0.99  # of the second moments
_EPSILON = 1e-12


class SoapState(NamedTuple):
    """Each field but the first has a matrix for each parameter, whose gradient is G."""

    step: jax.Array
    momentum: Params  # the moving mean of G
    square: Params  # the moving mean of G squared, element by element, in the eigenbases
    row_moment: Params  # the moving sum of G G^T
    column_moment: Params  # the moving sum of G^T G
    left: Params  # the eigenvectors of `row_moment`, when they were last found
    right: Params  # those of `column_moment`


def soap(learning_rate: optax.Schedule) -> optax.GradientTransformation:
    """An optimiser for parameters that are all matrices."""

    def update(gradient: Params, state: SoapState, _params: Params = None) -> tuple[Params, SoapState]:
        # Under `vmap` all members share `step`, so this stays a branch. Were it batched, both sides would always run.
        left, right = jax.lax.cond(
            state.step % STEPS_PER_BASIS == 0,
            lambda: jax.tree.map(_eigenvectors, (state.row_moment, state.column_moment)),
            lambda: (state.left, state.right),
        )

        def rotate(matrices: Params) -> Params:
            return jax.tree.map(lambda u, matrix, v: u.T @ matrix @ v, left, matrices, right)

        def rotate_back(matrices: Params) -> Params:
            return jax.tree.map(lambda u, matrix, v: u @ matrix @ v.T, left, matrices, right)

        momentum = optax.tree.update_moment(gradient, state.momentum, _MOMENTUM, 1)
        square = optax.tree.update_moment(rotate(gradient), state.square, _MEMORY, 2)
        direction = rotate_back(jax.tree.map(lambda m, s: m / (jnp.sqrt(s) + _EPSILON), rotate(momentum), square))
        rate = learning_rate(state.step) * jnp.sqrt(1 - _MEMORY ** (state.step + 1))
        row_moment = jax.tree.map(lambda moment, g: _MEMORY * moment + g @ g.T, state.row_moment, gradient)
        column_moment = jax.tree.map(lambda moment, g: _MEMORY * moment + g.T @ g, state.column_moment, gradient)
        state = SoapState(state.step + 1, momentum, square, row_moment, column_moment, left, right)
        return optax.tree.scale(-rate, direction), state

    return optax.GradientTransformation(_start, update)


def _start(params: Params) -> SoapState:
    zeros = optax.tree.zeros_like(params)
    by_rows = jax.tree.map(lambda zero: zero @ zero.T, zeros)
    by_columns = jax.tree.map(lambda zero: zero.T @ zero, zeros)
    return SoapState(jnp.zeros((), jnp.int32), zeros, zeros, by_rows, by_columns, left=by_rows, right=by_columns)


def _eigenvectors(moment: jax.Array) -> jax.Array:
    return jnp.linalg.eigh(moment).eigenvectors
