"""How to train one MLP on a table of a given size, and training many by that recipe."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from simjury.engine.models.formulas import Array
from simjury.engine.models.mlp.network import Member, Params, weighted_errors
from simjury.engine.models.mlp.tiles import map_tiles, round_up, select_members, tile_size
from simjury.engine.models.scaling import ScaledData

_ROWS_MULTIPLE = 64

# (member, steps, starting parameters, padded data, the number of rows before padding) -> trained parameters
TrainMember = Callable[[Member, int, Params, ScaledData, jax.Array], Params]


@dataclass(frozen=True)
class Recipe:
    member: Member
    train: TrainMember
    steps: int
    dtype: type
    padded_rows: int
    working_values: int  # about how many numbers one member's step holds, which sets the size of a tile


class Trained(NamedTuple):
    """Each field has the members on its first axis."""

    params: Params
    errors: Array  # the worst on the data
    distances: Array  # of the parameters from their start


def round_up_rows(rows: int) -> int:
    """A size to pad a table to, so that similar tables share one compiled program."""
    return round_up(rows, _ROWS_MULTIPLE)


def train_members(
    recipe: Recipe, data: ScaledData, members: int, seed: int, threads: int, relevance: np.ndarray | None = None
) -> Trained:
    """Train from random starts.

    An adaptive member's gain for each input starts in proportion to its `relevance`, if that is known.
    """
    rows: np.ndarray = np.array(data.x.shape[1], recipe.dtype)
    data = ScaledData(*(part.astype(recipe.dtype) for part in data.padded(recipe.padded_rows)))
    tile = tile_size(members, np.dtype(recipe.dtype).itemsize * recipe.working_values)

    def train_tile(first: int) -> Trained:
        with jax.enable_x64(recipe.dtype == np.float64):
            params = _start(recipe.member, len(data.x), recipe.dtype, seed, np.arange(first, first + tile))
            if relevance is not None:
                params["gain"] = np.asarray(params["gain"]) * relevance[:, None].astype(recipe.dtype)
            return _train(recipe.train, recipe.member, recipe.steps, params, data, rows)

    trained: Trained = select_members(map_tiles(train_tile, range(0, members, tile), threads), slice(members))
    return trained


@partial(jax.jit, static_argnums=(0, 1, 2))
def _start(member: Member, inputs: int, dtype: type, seed: int, indices: jax.Array) -> Params:
    """A member's start depends on the seed and on its index, and not on the tile that it falls in."""

    def start_one(index: jax.Array) -> Params:
        key = jax.random.fold_in(jax.random.key(seed), index)
        params = member.init(key, jnp.zeros((inputs, 1)))["params"]
        return jax.tree.map(lambda leaf: leaf.astype(dtype), params)

    return jax.vmap(start_one)(indices)


@partial(jax.jit, static_argnums=(0, 1, 2))
def _train(
    train: TrainMember, member: Member, steps: int, params: Params, data: ScaledData, rows: jax.Array
) -> Trained:
    def train_one(start: Params) -> Trained:
        end = train(member, steps, start, data, rows)
        distance = optax.tree.norm(optax.tree.sub(end, start))
        return Trained(end, jnp.abs(weighted_errors(member, end, data)).max(), distance)

    return jax.vmap(train_one)(params)
