"""The committee's speed and memory, on one CPU core or on a GPU.

It needs only a checkout, JAX, Flax and optax; simjury need not be installed.

    python scripts/bench/committee.py round     on a GPU, `check`, and then the paper's full round beside a plain vmap;
                                                on a CPU, a small round
    python scripts/bench/committee.py check     each trainer's results on this device, against those on the CPU
    python scripts/bench/committee.py step      the paper's training step, beside a plain vmap over all members
    python scripts/bench/committee.py pool      20,000 members train, and score the paper's 439,956 points
    python scripts/bench/committee.py default   the default trainers, on small and large tables

Times are CPU seconds on one core, and otherwise by the clock. The data are synthetic: these timings do not depend on
the values.

Results beyond docs/benchmarks.md: `pool` takes 1.0 GB on the CPU. The GPU's `step` is a mean of 300 steps with their
set-up. There, plain vmap may round its products to 10 bits where ours may not, so `round` times it at both precisions.
Holding XLA to one thread is twice as fast on such small products.

                                            GFLOP/s                 of the core's matrix-product rate
    the paper's trainer                     50                      54%
    Levenberg-Marquardt, 128 and 320 rows   12 and 17, in float64   29% and 40%
    SOAP                                    21 to 24                22 to 25%

The paper's products are small: they take 61% of the time, at 69 GFLOP/s. SOAP has some 240 small operations a step, and
spends a third of its time on element-wise ones.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import time
import types
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from unittest import mock

os.environ.setdefault("PJRT_NPROC", "1")  # as in the committee actor
os.environ.setdefault("OMP_NUM_THREADS", "1")
if "simjury" not in sys.modules:  # the engine alone, from this checkout
    sys.modules["simjury"] = types.ModuleType("simjury")
    sys.modules["simjury"].__path__ = [str(Path(__file__).resolve().parents[2])]

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from functions import curves
from rates import product_rate

from simjury.engine.models.learner import TrainingSet, load_learner
from simjury.engine.models.members import networks, paper
from simjury.engine.models.mlp import gauss_newton, tiles
from simjury.engine.models.mlp.committee import MlpCommittee
from simjury.engine.models.mlp.recipe import train_members
from simjury.engine.models.scaling import scale_data
from simjury.engine.models.settings import GPU_FLAGS, CommitteeSettings
from simjury.engine.space.design import grid, scatter

os.environ["XLA_FLAGS"] = f"{GPU_FLAGS} {os.environ.get('XLA_FLAGS', '')}"
jax.config.update("jax_cpu_enable_async_dispatch", False)

# The peer is compiled as XLA would by itself, without GPU_FLAGS.
plain_jit = partial(jax.jit, compiler_options={"xla_gpu_autotune_level": 4, "xla_gpu_enable_triton_gemm": True})
NETWORK = nn.Sequential([nn.Dense(32), nn.relu, nn.Dense(32), nn.relu, nn.Dense(1)])
X = grid((5, 8, 2, 2))
POOL = grid((35, 100, 10, 10))
Y = 6 + 3 * X[:, :1] * (1 - X[:, 1:2]) + 2 * X[:, 1:2] + X[:, 2:3] - 0.3 * X[:, 3:]


def timed(function, repeats=1, threads=1):
    clock = time.process_time if tiles.on_cpu() and threads == 1 else time.perf_counter
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = jax.block_until_ready(function())
        seconds.append(clock() - start)
    return min(seconds), result


def operations(recipe, rows, inputs):
    """Floating-point operations in the products and factorisations of one member's step."""
    widths = (inputs, *recipe.member.hidden, recipe.member.outputs)
    m = np.array(widths[1:])
    n = np.array(widths[:-1]) + 1  # the kernels' shapes
    forward = 2 * m @ n  # for one row
    if recipe.train is paper.train_by_nadam:
        return rows * (3 * forward - 2 * m[0] * n[0])
    if recipe.train is networks.train_by_soap:
        return min(rows, networks.SOAP_BATCH) * 3 * forward + 8 * (m * n) @ (m + n)
    size = rows * widths[-1]
    gram = 2 * size**2 * (m.sum() + 2 * inputs) + 2 * rows**2 * n.sum()
    return gram + size**3 / 3 + 6 * size**2 + (10 + widths[-1]) * rows * forward


def describe_rate(recipe, rows, inputs, step_seconds, threads=1):
    rate = 1e-9 * operations(recipe, rows, inputs) / step_seconds
    if not tiles.on_cpu() or threads > 1:
        return f"{rate:.0f} GFLOP/s"
    best = product_rate(recipe.dtype)
    return f"{rate:.0f} GFLOP/s, {rate / best:.0%} of the core's {best:.0f} in {recipe.dtype.__name__} products"


def paper_recipe(steps):
    return paper.choose_recipe(CommitteeSettings("paper", steps=steps), *X.shape, 1)


def train_tiled(members, steps, threads=1):
    recipe = paper_recipe(steps)
    data, link = scale_data(X, Y, np.zeros(1), linear=True)
    params, errors, _ = train_members(recipe, data, members, 0, threads)
    return MlpCommittee(recipe.member, params, link, np.zeros(1), threads), errors


@cache
def plain_trainer(members, steps):
    """The same network, loss and optimiser, as one would first write them."""
    optimiser = optax.nadam(optax.piecewise_constant_schedule(0.01, {steps // 2: 0.1}), eps=1e-7)
    x = jnp.array(X)
    y = jnp.array(Y)

    def step(params, state):
        gradient = jax.grad(lambda p: 100 * jnp.abs(NETWORK.apply(p, x) / y - 1).mean())(params)
        updates, state = optimiser.update(gradient, state)
        return optax.apply_updates(params, updates), state

    @plain_jit
    def train(params):
        start = params, jax.vmap(optimiser.init)(params)
        return jax.lax.fori_loop(0, steps, lambda _, carry: jax.vmap(step)(*carry), start)[0]

    return partial(train, jax.vmap(lambda key: NETWORK.init(key, x))(jax.random.split(jax.random.key(0), members)))


@plain_jit
def plain_disagreement(params, pool):
    """All members at once. All points at once would take a terabyte."""

    def at(point):
        y = jax.vmap(NETWORK.apply, (0, None))(params, point)
        return jnp.abs(y / y.mean() - 1).max()

    return jax.lax.map(at, pool, batch_size=512)


def results_to_check():
    """Each trainer's predictions. Two stop early, before round-off can lead their members apart."""
    x = scatter(6, 1000, seed=0)
    fresh = scatter(6, 500, seed=1)
    found = {}
    committee = train_tiled(16, 5)[0]
    members = found["paper"] = committee.ensemble().members(X)
    found["scores"] = np.abs(committee.disagreement(X).T - np.abs(members / members.mean(0) - 1).max(0)).max()
    for name, rows, steps in (("Gauss-Newton", 128, 10), ("SOAP", 1000, networks.SOAP_STEPS)):
        recipe = networks.choose_recipe(CommitteeSettings(steps=steps), rows, 6, 2)
        data, link = scale_data(x[:rows], curves(x[:rows], 2), np.zeros(2), linear=False)
        params = train_members(recipe, data, 4, 0, 1)[0]
        found[name] = MlpCommittee(recipe.member, params, link, np.zeros(2)).ensemble().members(fresh)
    # SOAP's eigenbases are not unique, so only its accuracy can be compared.
    found["SOAP"] = np.sqrt(np.mean((found["SOAP"].mean(0).T / curves(fresh, 2) - 1) ** 2))
    return found


def bench_check(*_):
    here = results_to_check()
    spawn = multiprocessing.get_context("spawn")
    with mock.patch.dict(os.environ, JAX_PLATFORMS="cpu"), ProcessPoolExecutor(1, spawn) as process:
        cpu = process.submit(results_to_check).result()

    def apart(name):
        return np.median(np.abs(here[name] / cpu[name] - 1).max(axis=(1, 2)))

    checks = {
        "the paper's trainer, median member against the CPU's": (apart("paper"), 1e-4),
        "Gauss-Newton, median member against the CPU's": (apart("Gauss-Newton"), 1e-7),
        "SOAP, RMS error over the CPU's": (here["SOAP"] / cpu["SOAP"], 2),
        "disagreement against NumPy's": (here["scores"], 1e-5),
    }
    for name, (value, most) in checks.items():
        print(f"{name}: {value:.2g}, at most {most:g}", flush=True)
    if not all(value <= most for value, most in checks.values()):
        sys.exit("this device's results differ from the CPU's")


def bench_round(members, steps, _threads):
    """simjury trains at the highest precision. Its other row shows what that costs."""
    cpu = tiles.on_cpu()
    if not cpu:
        bench_check()
    members = members or (200 if cpu else 20_000)
    steps = steps or (50 if cpu else paper.STEPS)
    pool = POOL[::50] if cpu else POOL
    time_it = partial(timed, repeats=2 if cpu else 1)
    print(f"{members:,} members, {steps:,} steps, {len(pool):,} points; {'without' if cpu else 'with'} compiling")
    totals = {}
    for precision in ("highest", "default"):
        with mock.patch.object(tiles, "PRECISION", precision), jax.default_matmul_precision(precision):
            training, (committee, _) = time_it(partial(train_tiled, members, steps))
            ours = training, time_it(partial(committee.disagreement, pool))[0]
            training, params = time_it(plain_trainer(members, steps))
            plain = training, time_it(partial(plain_disagreement, params, pool))[0]
        for name, seconds in (("simjury", ours), ("plain vmap", plain)):
            totals[name, precision] = sum(seconds)
            print(
                f"{name}, {precision} precision: trains in {seconds[0]:.2f} s and scores in {seconds[1]:.2f} s, "
                f"{sum(seconds) / totals['simjury', 'highest']:.2f} times the first",
                flush=True,
            )


def bench_step(members, steps, _threads):
    members = members or 20_000
    steps = steps or (10 if tiles.on_cpu() else 1000)

    def each(trainer):
        """What two steps take is subtracted, and with it the set-up."""
        return np.subtract(*(timed(trainer(n), repeats=3)[0] for n in (steps + 2, 2))) / (members * steps)

    ours = each(lambda n: lambda: train_tiled(members, n)[1])
    print(f"a member's step: {1e6 * ours:.3g} us, {describe_rate(paper_recipe(steps), *X.shape, ours)}")
    with jax.default_matmul_precision(tiles.PRECISION):
        plain = each(partial(plain_trainer, members))
    print(f"plain vmap at like precision: {1e6 * plain:.3g} us, {plain / ours:.2f} times")


def bench_pool(members, steps, threads):
    members = members or 20_000
    steps = steps or 5
    training, (committee, errors) = timed(lambda: train_tiled(members, steps, threads), threads=threads)
    scoring, _ = timed(lambda: committee.disagreement(POOL), threads=threads)
    print(
        f"{members} members, {steps} steps: {training:.1f} s, {np.mean(errors <= 0.01):.0%} within 1%; "
        f"{len(POOL)} points scored in {scoring:.1f} s; "
        f"peak host memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"
    )


def bench_default(members, steps, threads):
    fresh = scatter(6, 2000, seed=1)
    settings = CommitteeSettings("networks", members=members or 32, steps=steps)
    for rows, outputs in ((128, 2), (320, 2), (1000, 2), (200, 30), (5000, 30)):
        x = scatter(6, rows, seed=0)
        recipe = networks.choose_recipe(settings, rows, 6, outputs)
        train = partial(load_learner(settings).train, TrainingSet(x, curves(x, outputs), np.zeros(outputs)), 0, threads)
        (first, _), (again, committee) = (timed(train, threads=threads) for _ in range(2))
        error = np.abs(committee.ensemble().mean(fresh) / curves(fresh, outputs) - 1).max()
        print(
            f"{rows} rows, {outputs} outputs, {'Gauss-Newton' if recipe.train is gauss_newton.train else 'SOAP'}: "
            f"{again:.1f} s ({first:.1f} s to compile too), worst error {error:.3%}, "
            f"{describe_rate(recipe, rows, 6, again / (settings.members * recipe.steps), threads)}",
            flush=True,
        )


if __name__ == "__main__":
    benches = {"round": bench_round, "check": bench_check, "step": bench_step}
    benches |= {"pool": bench_pool, "default": bench_default}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bench", choices=benches, nargs="?", default="round")
    parser.add_argument("--members", type=int)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--threads", type=int, default=1, help="for pool and default")
    arguments = parser.parse_args()
    print(f"jax {jax.__version__} on", "the CPU: no GPU was used" if tiles.on_cpu() else jax.devices()[0].device_kind)
    benches[arguments.bench](arguments.members, arguments.steps, arguments.threads)
