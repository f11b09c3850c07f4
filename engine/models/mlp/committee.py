"""Trained MLPs, and where they disagree."""

from dataclasses import dataclass, replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.formulas import Array, Link
from simjury.engine.models.learner import Committee
from simjury.engine.models.mlp.network import Member, Params, to_ensemble
from simjury.engine.models.mlp.tiles import (
    count_members,
    map_tiles,
    on_cpu,
    round_up,
    select_members,
    split_members,
    tile_size,
)

_POINTS_AT_ONCE_ON_CPU = 512
_POINTS_AT_ONCE_ON_GPU = 8192

_Summary = tuple[jax.Array, jax.Array, jax.Array]  # the sum, least and greatest of predictions, each (outputs, points)


@dataclass(frozen=True, eq=False)
class MlpCommittee(Committee):
    """A `Committee` whose members are evaluated by JAX, under `vmap`."""

    member: Member
    params: Params
    link: Link
    floor: np.ndarray
    threads: int = 1
    trend: np.ndarray | None = None
    trained: int | None = None  # how many members there were before any was dropped; it keeps one compiled program

    def __len__(self) -> int:
        return count_members(self.params)

    def select(self, indices: np.ndarray) -> "MlpCommittee":
        return replace(self, params=select_members(self.params, indices))

    def astype(self, dtype: type) -> "MlpCommittee":
        return replace(self, params=jax.tree.map(lambda leaf: leaf.astype(dtype), self.params))

    def ensemble(self) -> Ensemble:
        return to_ensemble(self.member, self.params, self.link, self.trend)

    def spread(self, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        dtype = self.params["layer0"].dtype
        points = _POINTS_AT_ONCE_ON_CPU if on_cpu() else _POINTS_AT_ONCE_ON_GPU
        bytes_each = 2 * dtype.itemsize * points * self.member.activations(unit.shape[1])
        tile = tile_size(self.trained or len(self), bytes_each)
        tiles = split_members(self.params, tile)
        present = (np.arange(round_up(len(self), tile)) < len(self)).reshape(-1, tile)
        with jax.enable_x64(True):
            link, trend = jax.tree.map(lambda part: part.astype(dtype), (self.link, self.trend))
            on_device = jax.device_put((tiles, present, link, trend))

        x = np.pad(2 * unit.T - 1, ((0, 0), (0, -len(unit) % points))).astype(dtype)
        chunks = np.split(x, x.shape[1] // points, axis=1)
        summary = map_tiles(partial(_summarise, self.member, *on_device), chunks, self.threads, axis=1)
        total, low, high = (part[:, : len(unit)].T for part in summary)
        mean = total / len(self)
        return mean, np.maximum(np.abs(low - mean), np.abs(high - mean))


@partial(jax.jit, static_argnums=0)
def _summarise(
    member: Member, tiles: Params, present: jax.Array, link: Link, trend: jax.Array | None, x: jax.Array
) -> _Summary:
    """Go through the members a tile at a time. Those that are not `present` are copies, which fill the last tile."""

    def add(summary: _Summary, tile: tuple[Params, jax.Array]) -> tuple[_Summary, None]:
        total, low, high = summary
        params, present = tile
        t: Array = jax.vmap(lambda own: member.apply({"params": own}, x))(params)
        y = link.physical(t if trend is None else t + trend @ x, jnp)
        total += jnp.where(present[:, None, None], y, 0).sum(axis=0)
        return (total, jnp.minimum(low, y.min(axis=0)), jnp.maximum(high, y.max(axis=0))), None

    total = jnp.zeros((member.outputs, x.shape[1]), jnp.float64)
    infinity = jnp.full(total.shape, jnp.inf, x.dtype)
    summary, _ = jax.lax.scan(add, (total, infinity, -infinity), (tiles, present))
    return summary
