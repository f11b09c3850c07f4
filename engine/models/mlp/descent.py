"""The loop that trains one member with any Optax optimiser."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax

from simjury.engine.models.mlp.network import Params
from simjury.engine.models.mlp.scaling import ScaledData

Loss = Callable[[Params, jax.Array], jax.Array]  # of the parameters and the step's number, which chooses a batch


def descend(optimiser: optax.GradientTransformation, loss: Loss, params: Params, steps: int) -> Params:
    """The parameters after `steps` steps down the gradient of `loss`."""

    def step(number: jax.Array, carry: tuple[Params, optax.OptState]) -> tuple[Params, optax.OptState]:
        params, state = carry
        gradient = jax.grad(loss)(params, number)
        updates, state = optimiser.update(gradient, state)
        return optax.apply_updates(params, updates), state

    params, _ = jax.lax.fori_loop(0, steps, step, (params, optimiser.init(params)))
    return params


def draw_batch(key: jax.Array, data: ScaledData, rows: jax.Array, size: int) -> ScaledData:
    """`size` rows, drawn with replacement from the first `rows` of `data`. The rest of `data` is padding."""
    chosen = jax.random.randint(key, (size,), 0, rows.astype(jnp.int32), jnp.int32)
    return ScaledData(*(part[:, chosen] for part in data))
