"""The committee's speed and memory, on one CPU core or on a GPU. It needs only JAX, Flax, optax and SciPy.

    python scripts/bench/committee.py step      the paper's training step, beside a plain vmap over all members
    python scripts/bench/committee.py pool      20,000 members train, and score the paper's 439,956 points
    python scripts/bench/committee.py default   the default trainer, on small and large tables

The data are synthetic: these timings do not depend on the values.
"""

import argparse
import os
import resource
import time

os.environ.setdefault("PJRT_NPROC", "1")  # as in the committee actor
os.environ.setdefault("OMP_NUM_THREADS", "1")

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from functions import curves

from simjury.engine.campaign.design import scatter
from simjury.engine.committee.committee import Committee
from simjury.engine.committee.scaling import scale_data
from simjury.engine.committee.settings import GPU_FLAGS, CommitteeSettings
from simjury.engine.committee.training import choose_recipe, train_committee, train_members

os.environ.setdefault("XLA_FLAGS", GPU_FLAGS)
jax.config.update("jax_cpu_enable_async_dispatch", False)


def grid(*intervals):
    return np.stack(np.meshgrid(*(np.linspace(0, 1, n + 1) for n in intervals)), axis=-1).reshape(-1, len(intervals))


X = grid(5, 8, 2, 2)
Y = 6 + 3 * X[:, :1] * (1 - X[:, 1:2]) + 2 * X[:, 1:2] + X[:, 2:3] - 0.3 * X[:, 3:]


def timed(function, repeats=1):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = jax.block_until_ready(function())
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def train_tiled(members, steps, threads=1):
    recipe = choose_recipe(CommitteeSettings("paper", members, steps=steps), *X.shape, 1)
    data, link = scale_data(X, Y, np.zeros(1), linear=True)
    params, errors = train_members(recipe, data, members, 0, threads)
    return Committee(recipe.member, params, link, np.zeros(1), threads), errors


def plain_trainer(members, steps):
    """The same network, loss and optimiser, as one would first write them."""
    network = nn.Sequential([nn.Dense(32), nn.relu, nn.Dense(32), nn.relu, nn.Dense(1)])
    optimiser, x, y = optax.nadam(0.01), jnp.array(X), jnp.array(Y)

    def step(params, state):
        gradient = jax.grad(lambda p: 100 * jnp.abs(network.apply(p, x) / y - 1).mean())(params)
        updates, state = optimiser.update(gradient, state)
        return optax.apply_updates(params, updates), state

    @jax.jit
    def train(params):
        return jax.lax.fori_loop(0, steps, lambda _, c: jax.vmap(step)(*c), (params, jax.vmap(optimiser.init)(params)))

    start = jax.vmap(lambda key: network.init(key, x))(jax.random.split(jax.random.key(0), members))
    return lambda: train(start)


def bench_step(members, steps, _threads):
    # What two steps take is subtracted from each, and with it the set-up.
    ours = np.subtract(*(timed(lambda n=n: train_tiled(members, n)[1], repeats=2)[0] for n in (steps + 2, 2)))
    plain = np.subtract(*(timed(plain_trainer(members, n), repeats=2)[0] for n in (steps + 2, 2)))
    per_step = 1e6 / (members * steps)
    print(f"a member's step: {ours * per_step:.3g} us, plain vmap {plain * per_step:.3g} us, {plain / ours:.2f} times")


def bench_pool(members, steps, threads):
    training, (committee, errors) = timed(lambda: train_tiled(members, steps, threads))
    pool = grid(35, 100, 10, 10)
    scoring, disagreement = timed(lambda: committee.disagreement(pool))
    sample = committee.ensemble().members(pool[::20_000])[:, 0]
    mismatch = np.abs(np.abs(sample / sample.mean(0) - 1).max(0) - disagreement[::20_000, 0]).max()
    print(
        f"{members} members, {steps} steps: {training:.1f} s, {np.mean(errors <= 0.01):.0%} within 1%; "
        f"{len(pool)} points scored in {scoring:.1f} s, within {mismatch:.0e} of NumPy; "
        f"peak host memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"
    )


def bench_default(_members, _steps, threads):
    fresh = scatter(6, 2000, seed=1)
    for rows, outputs in ((128, 2), (320, 2), (1000, 2), (200, 30), (5000, 30)):
        x = scatter(6, rows, seed=0)
        arguments = x, curves(x, outputs), np.zeros(outputs), CommitteeSettings(), 0, threads
        (first, _), (again, committee) = (timed(lambda a=arguments: train_committee(*a)) for _ in range(2))
        error = np.abs(committee.ensemble().mean(fresh) / curves(fresh, outputs) - 1).max()
        print(f"{rows} rows, {outputs} outputs: {again:.1f} s ({first:.1f} s to compile too), worst error {error:.3%}")


if __name__ == "__main__":
    benches = {"step": (bench_step, 20_000, 10), "pool": (bench_pool, 20_000, 5), "default": (bench_default, 0, 0)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bench", choices=benches)
    parser.add_argument("--members", type=int)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    bench, members, steps = benches[arguments.bench]
    print(f"{jax.devices()[0].device_kind}, jax {jax.__version__}")
    bench(arguments.members or members, arguments.steps or steps, arguments.threads)
