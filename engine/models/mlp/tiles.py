"""Work on a few members at a time, so that memory does not grow as members x points."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import jax
import numpy as np

from simjury.engine.models.mlp.network import Params

_Item = TypeVar("_Item")
_CACHE_BYTES = 4 * 2**20  # a core's share of the last-level cache
_GPU_PARTS = 16  # a tile may take one of so many parts of a GPU's memory
PRECISION = "highest"  # a GPU would otherwise round the factors of a product to 10 bits


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def round_up(count: int, multiple: int) -> int:
    return math.ceil(count / multiple) * multiple


def tile_size(count: int, bytes_each: int) -> int:
    """How many of `count` items to take at once. It never depends on the number of threads."""
    room = _CACHE_BYTES if on_cpu() else jax.devices()[0].memory_stats()["bytes_limit"] // _GPU_PARTS
    most = max(1, room // bytes_each)
    tiles = math.ceil(count / most)
    return math.ceil(count / tiles)


def split_members(params: Params, tile: int) -> Params:
    """The members on two leading axes, (tiles, tile). Copies of the first members fill up the last tile."""
    count = count_members(params)
    index = (np.arange(round_up(count, tile)) % count).reshape(-1, tile)
    return select_members(params, index)


def select_members(params: Params, index: Any) -> Params:
    return jax.tree.map(lambda leaf: leaf[index], params)


def count_members(params: Params) -> int:
    return len(jax.tree.leaves(params)[0])


def map_tiles(function: Callable[[_Item], Any], items: Iterable[_Item], threads: int, axis: int = 0) -> Any:
    """Join the results of a compiled `function` on the host. Each thread takes whole tiles, on one core."""

    def call(item: _Item) -> Any:
        # JAX's settings are per thread.
        with jax.enable_x64(True), jax.default_matmul_precision(PRECISION):
            return jax.device_get(function(item))

    first, *rest = items
    results = [call(first)]  # compiles once, before the threads start
    with ThreadPoolExecutor(threads if on_cpu() else 1) as pool:
        results += pool.map(call, rest)
    return jax.tree.map(lambda *parts: np.concatenate(parts, axis), *results)
