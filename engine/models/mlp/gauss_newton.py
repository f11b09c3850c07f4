"""Levenberg-Marquardt in the dual form, for few rows. A step costs (rows x outputs)^3."""

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree
from jax.scipy.linalg import cho_factor, cho_solve

from simjury.engine.models.mlp.network import Member, Params, weighted_errors
from simjury.engine.models.mlp.scaling import ScaledData

_FIRST_DAMPING = 3.5
_EASING = 1.8  # divides the damping after a step that helps
_STIFFENING = 4  # multiplies it after one that does not
_LEAST_DAMPING = 1e-11
_SOLVES = 3  # in a step: the step itself, and two corrections


def train(member: Member, steps: int, params: Params, data: ScaledData, rows: jax.Array) -> Params:
    """Each step is -J^T (J J^T + damping I)^-1 r, then corrected twice for the curvature of r.

    The damping starts high and falls slowly, so smooth trends are fitted first. That is the only regulariser:
    weight decay made the members alike, and their mean worse.
    """
    weight = data.weight * rows * member.outputs / data.weight.sum()
    start, unravel = ravel_pytree(params)

    def residual(theta: jax.Array) -> jax.Array:
        return weighted_errors(member, unravel(theta), data._replace(weight=weight)).ravel()

    def step(_: int, carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        theta, damping = carry
        r, pull_back = jax.vjp(residual, theta)
        gram = _gram(member, unravel(theta), data.x, weight)
        factor = cho_factor(gram + damping * jnp.eye(len(r)), lower=True)
        aim = damping * cho_solve(factor, r)  # the residual that the linear model expects after the step

        def correct(_: int, carry: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
            trial, miss = carry
            (move,) = pull_back(cho_solve(factor, miss))
            moved = trial - move
            return moved, residual(moved) - aim

        trial, miss = jax.lax.fori_loop(0, _SOLVES, correct, (theta, r))
        better = jnp.sum((miss + aim) ** 2) < r @ r
        theta = jnp.where(better, trial, theta)
        damping = jnp.where(better, damping / _EASING, damping * _STIFFENING) + _LEAST_DAMPING
        return theta, damping

    theta, _ = jax.lax.fori_loop(0, steps, step, (start, jnp.array(_FIRST_DAMPING)))
    return unravel(theta)


def _gram(member: Member, params: Params, x: jax.Array, weight: jax.Array) -> jax.Array:
    """J J^T without J: a kernel's gradient is an outer product, so its Gram matrix is a Hadamard product."""
    outputs, rows = weight.shape

    def forward(nudges: Params) -> tuple[jax.Array, Params]:
        y, sown = member.apply({"params": params, "perturbations": nudges}, x, mutable="intermediates")
        return y, sown["intermediates"]

    def inner(a: jax.Array) -> jax.Array:
        return jnp.tensordot(a, a, (0, 0))

    nudges = {name: jnp.zeros((len(leaf), rows)) for name, leaf in params.items()}
    _, pull_back, layer_inputs = jax.vjp(forward, nudges, has_aux=True)
    (deltas,) = jax.vmap(pull_back, out_axes=1)(jnp.eye(outputs)[:, :, None] * weight)
    gram = inner(jnp.concatenate([delta for name, delta in deltas.items() if name not in layer_inputs]))
    for name, (layer_input,) in layer_inputs.items():
        gram += inner(deltas[name]) * inner(layer_input)[:, None]
    return gram.reshape(outputs * rows, -1)
