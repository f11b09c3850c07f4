"""From a table of results to a trained committee."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.models.ensemble import Ensemble
from simjury.engine.models.mlp import adam, gauss_newton, nadam, soap
from simjury.engine.models.mlp.committee import Committee
from simjury.engine.models.mlp.network import Member, Params, to_ensemble
from simjury.engine.models.mlp.scaling import Data, remove_trend, scale_data
from simjury.engine.models.mlp.tiles import map_tiles, select_members, tile_size
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.space.variables import relative_error

_DUAL_LIMIT = 768  # rows x outputs, above which SOAP is the cheaper trainer


@dataclass(frozen=True)
class Recipe:
    member: Member
    train: Callable[[Member, int, Params, Data, jax.Array], Params]
    steps: int
    dtype: type
    padded_rows: int
    bytes_each: int  # the working set of one member


def choose_recipe(settings: CommitteeSettings, rows: int, inputs: int, outputs: int) -> Recipe:
    if settings.trainer == "paper":
        member = Member(settings.hidden or (32, 32), outputs, "relu", adaptive=False)
        size = 4 * 3 * rows * member.activations(inputs)
        return Recipe(member, nadam.train, settings.steps or nadam.STEPS, np.float32, rows, size)
    padded = -(-rows // 64) * 64
    if settings.trainer == "adam":
        member = Member(settings.hidden or adam.HIDDEN, outputs, "relu", adaptive=False)
        size = 4 * 3 * adam.BATCH * member.activations(inputs)
        return Recipe(member, adam.train, settings.steps or adam.STEPS, np.float32, padded, size)
    if padded * outputs <= _DUAL_LIMIT:
        member = Member(settings.hidden or (20, 20, 20), outputs, "silu", adaptive=True)
        size = 8 * (8 * (padded * outputs) ** 2 + 8 * padded * outputs * member.activations(inputs))
        return Recipe(member, gauss_newton.train, settings.steps or gauss_newton.STEPS, np.float64, padded, size)
    member = Member(settings.hidden or (32, 32, 32), outputs, "silu", adaptive=True)
    padded = padded if padded < soap.BATCH else 1 << (rows - 1).bit_length()
    size = 4 * 16 * soap.BATCH * member.activations(inputs)
    return Recipe(member, soap.train, settings.soap_steps or settings.steps or soap.STEPS, np.float32, padded, size)


def train_members(recipe: Recipe, data: Data, members: int, seed: int, threads: int) -> tuple[Params, np.ndarray]:
    """Train from random starts. Returns the parameters, and each member's worst error on the data."""
    rows: np.ndarray = np.array(data.x.shape[1], recipe.dtype)
    data = Data(*(part.astype(recipe.dtype) for part in data.padded(recipe.padded_rows)))
    tile = tile_size(members, recipe.bytes_each)

    def train_tile(first: int) -> tuple[Params, jax.Array]:
        with jax.enable_x64(recipe.dtype == np.float64):
            params = _start(recipe.member, len(data.x), recipe.dtype, seed, np.arange(first, first + tile))
            return _train(recipe.train, recipe.member, recipe.steps, params, data, rows)

    return select_members(map_tiles(train_tile, range(0, members, tile), threads), slice(members))


def train_committee(
    unit: np.ndarray,
    y: np.ndarray,
    floor: np.ndarray,
    settings: CommitteeSettings,
    seed: int,
    threads: int = 1,
    extend: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Committee:
    """Fit `y` (rows, outputs) at points of the unit cube (rows, inputs). `threads` never changes the result.

    `extend` adds a cheaper fidelity's features to such points. The committee then takes extended points.
    """
    paper = settings.trainer == "paper"
    trend = None
    probes = np.random.default_rng(seed).uniform(-0.1, 1.1, (256, unit.shape[1])).clip(0, 1)
    if extend:
        unit = extend(unit)
        probes = extend(probes)
    recipe = choose_recipe(settings, len(unit), unit.shape[1], y.shape[1])
    data, link = scale_data(unit, y, floor, linear=paper, trend=bool(extend))
    if extend:
        data, trend = remove_trend(data)
    params, errors = train_members(recipe, data, settings.members, seed, threads)
    if paper:
        qualified = np.flatnonzero(errors <= nadam.QUALIFYING_ERROR)
    else:
        qualified = _typical_members(to_ensemble(recipe.member, params, link, trend), floor, probes)
    if len(qualified) < 2:
        raise SimjuryError(
            f"fewer than two of {settings.members} members fit the {len(y)} results (the best is "
            f"{np.nanmin(errors):.1%} off); raise committee.members or committee.steps, or change committee.trainer"
        )
    dtype = np.float32 if paper else np.float64
    params = jax.tree.map(lambda leaf: leaf[qualified].astype(dtype), params)
    return Committee(recipe.member, params, link, floor, threads, trend)


def train_regression(
    unit: np.ndarray, y: np.ndarray, weight: np.ndarray, settings: CommitteeSettings, seed: int, threads: int = 1
) -> Ensemble:
    """Fit `y`, which may be noisy and is NaN where it is not known, on errors times `weight`."""
    known = ~np.isnan(y)
    trend = None
    data, link = scale_data(unit, np.where(known, y, np.nanmean(y, axis=0)), np.ones(y.shape[1]), linear=True)
    data = data._replace(weight=np.abs(link.gain) * link.rate * (weight * known).T)
    if settings.trainer == "default":
        data, trend = remove_trend(data)
    recipe = choose_recipe(settings, len(unit), unit.shape[1], y.shape[1])
    params, errors = train_members(recipe, data, settings.members, seed, threads)
    if not np.isfinite(errors).any():
        raise SimjuryError("no member of the committee could be trained; see that the columns are finite")
    return to_ensemble(recipe.member, select_members(params, np.isfinite(errors)), link, trend)


def _typical_members(ensemble: Ensemble, floor: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """Members not far from the median one. A stuck or wild member would spoil the mean and draw every query."""
    y = ensemble.members(probes)
    distance = np.sqrt(np.mean(relative_error(y, np.nanmedian(y, axis=0), floor[:, None]) ** 2, axis=(1, 2)))
    return np.flatnonzero(distance <= 2.5 * np.nanmedian(distance))


@partial(jax.jit, static_argnums=(0, 1, 2))
def _start(member: Member, inputs: int, dtype: type, seed: int, indices: jax.Array) -> Params:
    """A member's start depends on the seed and on its index, and not on the tile that it falls in."""

    def one(index: jax.Array) -> Params:
        params = member.init(jax.random.fold_in(jax.random.key(seed), index), jnp.zeros((inputs, 1)))["params"]
        return jax.tree.map(lambda leaf: leaf.astype(dtype), params)

    return jax.vmap(one)(indices)


@partial(jax.jit, static_argnums=(0, 1, 2))
def _train(
    train: Callable[..., Params], member: Member, steps: int, params: Params, data: Data, rows: jax.Array
) -> tuple[Params, jax.Array]:
    def one(params: Params) -> tuple[Params, jax.Array]:
        params = train(member, steps, params, data, rows)
        return params, jnp.abs(data.weight * (member.apply({"params": params}, data.x) - data.target)).max()

    return jax.vmap(one)(params)
