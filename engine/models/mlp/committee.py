"""A trained committee, and where it disagrees."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.formulas import Array, Link
from simjury.engine.models.mlp.network import Member, Params, to_ensemble
from simjury.engine.models.mlp.tiles import count_members, map_tiles, on_cpu, split_members, tile_size
from simjury.engine.space.variables import relative_error

_Summary = tuple[jax.Array, jax.Array, jax.Array]


class Committee:
    def __init__(
        self,
        member: Member,
        params: Params,
        link: Link,
        floor: np.ndarray,
        threads: int = 1,
        trend: np.ndarray | None = None,
    ) -> None:
        self.member = member
        self.params = params
        self.link = link
        self.floor = floor
        self.threads = threads
        self.trend = trend

    def __len__(self) -> int:
        return count_members(self.params)

    def ensemble(self) -> Ensemble:
        return to_ensemble(self.member, self.params, self.link, self.trend)

    def disagreement(self, unit: np.ndarray) -> np.ndarray:
        """Liu et al., Eq. 3b: the furthest member's relative distance from the mean, as (points, outputs)."""
        dtype = self.params["layer0"].dtype
        points = 512 if on_cpu() else 8192
        # Rounding the count up keeps one compiled program when a few members are dropped.
        count = len(self)
        tile = tile_size(-(-count // 32) * 32, 2 * dtype.itemsize * points * self.member.activations(unit.shape[1]))
        tiles = split_members(self.params, tile)
        present = (np.arange(count_members(tiles) * tile) < count).reshape(-1, tile)
        with jax.enable_x64(True):
            shared = jax.tree.map(lambda part: part.astype(dtype), (self.link, self.trend))
            committee = jax.device_put((tiles, present, *shared))
        x = np.pad(2 * unit.T - 1, ((0, 0), (0, -len(unit) % points))).astype(dtype)
        chunks = np.split(x, x.shape[1] // points, axis=1)
        summary = map_tiles(partial(_summarise, self.member, *committee), chunks, self.threads, axis=1)
        total, low, high = (part[:, : len(unit)].T for part in summary)
        mean = total / count
        return np.maximum(relative_error(low, mean, self.floor), relative_error(high, mean, self.floor))


@partial(jax.jit, static_argnums=0)
def _summarise(
    member: Member, tiles: Params, present: jax.Array, link: Link, trend: jax.Array | None, x: jax.Array
) -> _Summary:
    """The sum, least and greatest of the members' predictions, a tile at a time."""

    def add(summary: _Summary, tile: tuple[Params, jax.Array]) -> tuple[_Summary, None]:
        (total, low, high) = summary
        (params, present) = tile
        t: Array = jax.vmap(lambda p: member.apply({"params": p}, x))(params)
        y = link.physical(t if trend is None else t + trend @ x, jnp)
        total += jnp.where(present[:, None, None], y, 0).sum(axis=0)
        return (total, jnp.minimum(low, y.min(axis=0)), jnp.maximum(high, y.max(axis=0))), None

    total = jnp.zeros((member.outputs, x.shape[1]), jnp.float64)
    far = jnp.full(total.shape, jnp.inf, x.dtype)
    return jax.lax.scan(add, (total, far, -far), (tiles, present))[0]
