"""The indentation solvers' mesh error, speed, failures and noise. Times are CPU seconds on one core.

    python scripts/bench/indentation.py convergence cone|vickers|berkovich [--levels 1 2 3]
    python scripts/bench/indentation.py failures cone|vickers|berkovich [--count 500]
    python scripts/bench/indentation.py noise cone|vickers|berkovich [--count 21]
    python scripts/bench/indentation.py profile cone|vickers|berkovich

Errors and noise are relative, with the floors of the bundled config.

The benchmark is `convergence cone --count 4`, and `--levels 1 1.5 2` for a pyramid, and extrapolates the limit from the
three meshes. Its Hollomon metals are an aluminium alloy (70 GPa, 280 MPa, n = 0.08), a titanium alloy (110, 1000, 0.05)
and a stainless steel (195, 220, 0.35). The aims are 0.5% in 2D (1% in volume) and 2% in 3D.

`failures` draws metals across the four laws, with nu from 0.2 to 0.4 and friction from 0 to 0.25; under 1% should fail.
`noise` sweeps n and the yield stress, with 21 points for the cone and 9 for a pyramid, and estimates the noise from
fourth differences; the aims are 0.3% in 2D and 0.6% in 3D.

Results beyond docs/benchmarks.md:

                 slowest   noise in C and hardness   in volume   memory
    cone         1.0 s     0.05%                     0.05%       260 MB
    vickers      5.3 s     0.09%                     0.17%       350 MB
    berkovich    8.1 s     0.13%                     0.17%       370 MB

The pyramids' worst `volume` is the stainless steel's, which is small. The cone's hardest corner, a yield strain of
1/6000 with no hardening or friction, is off by 0.1% in C, 0.5% in hardness, 1.3% in `volume` and up to 4% in its parts.
With a rounded tip, a steel's `Wp_Wt` is 0.3% too low. A pyramid at `mesh = 1.5` takes up to half a minute. That time
and the memory were measured with a pyramid solver 1.6 times slower.

`profile vickers` gives assembly 28%, 120 partial factorisations 26%, the return map 13%, and strains and forces 11%.
Factorising runs at half the core's matrix-product rate.
"""

import argparse
import resource
import time
from unittest import mock

import numpy as np
import pandas as pd
from rates import product_rate, profile, shares
from threadpoolctl import threadpool_limits

from simjury.engine.config.loading import load_config
from simjury.engine.errors import SolverFailure
from simjury.engine.space.variables import floors
from simjury.problems.fem import banded
from simjury.problems.indentation.hardening import point_strains
from simjury.problems.indentation.problem import IndentationProblem

MATERIALS = {
    "aluminium alloy": {"E_GPa": 70, "sy_MPa": 280, "n": 0.08},
    "titanium alloy": {"E_GPa": 110, "sy_MPa": 1000, "n": 0.05},
    "stainless steel": {"E_GPa": 195, "sy_MPa": 220, "n": 0.35},
    "soft corner": {"E_GPa": 300, "sy_MPa": 50, "n": 0, "friction": 0},
}
LAWS = ("hollomon", "ludwik", "swift", "points")


class Solver:
    """A bundled config's problem, in this process and ready to be timed."""

    def __init__(self, shape, **settings):
        config = load_config(shape, {f"problem.{key}": value for key, value in settings.items()})
        self.names = list(config.learnt)
        self.floors = floors(config.learnt)
        self.problem = IndentationProblem(config.problem.settings, config.inputs, config.outputs)
        self.problem.prepare()

    def solve(self, point):
        return self.problem.simulate(point)

    def timed(self, point):
        """The scalar outputs, and the seconds."""
        start = time.process_time()
        outputs = self.solve(point)
        return np.array([outputs[name] for name in self.names]), time.process_time() - start

    def percent(self, difference, reference):
        return dict(zip(self.names, 100 * difference / np.maximum(np.abs(reference), self.floors), strict=True))


def show(rows):
    print(pd.DataFrame(rows).round(2).to_string(), flush=True)


def convergence(shape, levels, count):
    """The limit is that of a / level + b / level^2, or of a / level from two levels, which overstates the error."""
    materials = dict(list(MATERIALS.items())[: count or 3])
    values = []
    seconds = []
    for level in levels:
        solver = Solver(shape, mesh=level)
        runs = [solver.timed(point) for point in materials.values()]
        values.append([run[0] for run in runs])
        seconds.append([run[1] for run in runs])
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"mesh {level:g}: {np.round(seconds[-1], 2)} s, {memory:.0f} MB", flush=True)
    powers = np.vander(1 / np.array(levels), min(3, len(levels)), increasing=True)
    limits = np.tensordot(np.linalg.pinv(powers)[0], values, axes=1)
    print(pd.DataFrame(limits.T, solver.names, list(materials)).to_string())
    for level, found in zip(levels[:-1], values, strict=False):
        print(f"errors at mesh {level:g}, %")
        show({name: solver.percent(v - limit, limit) for name, v, limit in zip(materials, found, limits, strict=True)})


def random_material(law, rng):
    def spread(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    point = {"E_GPa": spread(30, 300), "sy_MPa": spread(50, 2000)}
    point |= {"nu": rng.uniform(0.2, 0.4), "friction": rng.uniform(0, 0.25)}
    if law == "ludwik":
        return point | {"n": rng.uniform(0.1, 0.9), "K_MPa": spread(100, 2000)}
    if law != "points":
        return point | {"n": rng.uniform(0, 0.5)}
    q = rng.uniform(1.1, 1.5)
    modulus = 1000 * point["E_GPa"]
    slopes = spread(0.002, 0.3) * modulus * np.cumprod(rng.uniform(0.3, 1, 9))  # they never rise
    stresses = point["sy_MPa"] + np.cumsum(slopes * np.diff(point_strains(point["sy_MPa"] / modulus, q)))
    return point | {"q": q} | {f"s{i}_MPa": stress for i, stress in enumerate(stresses, start=2)}


def failures(shape, count):
    solvers = {law: Solver(shape, law=law) for law in LAWS}
    seconds = []
    failed = 0
    rng = np.random.default_rng(list(shape.encode()))
    for index in range(count):
        law = LAWS[index % len(LAWS)]
        point = random_material(law, rng)
        try:
            seconds.append(solvers[law].timed(point)[1])
        except SolverFailure as failure:
            failed += 1
            print(f"{law} {point}: {failure}", flush=True)
        if (index + 1) % 50 == 0 or index + 1 == count:
            print(
                f"{failed} of {index + 1} failed; median {np.median(seconds):.2f} s, most {max(seconds):.2f} s",
                flush=True,
            )


def noise(shape, count):
    """From fourth differences (More and Wild, 2011), over ranges in which the rim passes several rings of the mesh."""
    solver = Solver(shape)
    x = np.linspace(-1, 1, count)
    rows = {}
    sweeps = {
        "n 0.02 to 0.42": [{"E_GPa": 200, "sy_MPa": 300, "n": 0.22 + 0.2 * t} for t in x],
        "sy 250 to 1850": [{"E_GPa": 100, "sy_MPa": 680 * np.exp(t), "n": 0.1} for t in x],
    }
    for name, points in sweeps.items():
        values = np.array([solver.timed(point)[0] for point in points])
        scatter = np.diff(values, 4, axis=0) / np.sqrt(70)
        relative = pd.DataFrame([solver.percent(*pair) for pair in zip(scatter, values[2:-2], strict=True)])
        rows[name] = np.sqrt((relative**2).mean())
    show(rows)


def show_profile(shape):
    solver = Solver(shape)
    materials = list(MATERIALS.values())[:3]
    with mock.patch.object(banded, "_factorise", wraps=banded._factorise) as factorise:
        total, under = profile(lambda: [solver.solve(point) for point in materials])
    _, first, size, width, _ = zip(*(call.args for call in factorise.call_args_list), strict=True)
    renewed = np.subtract(size, first)
    parts = {"factorising": "_factorise", "assembly": "tangent", "the return map": "respond"}
    parts = {name: under[function] for name, function in parts.items()}
    parts |= {"strains and forces": under["deform"] - under["respond"], "substituting": under["_substitute"]}
    print(f"{total / len(materials):.2f} s under the profiler: {shares(total, parts)}")
    print(
        f"{len(size) / len(materials):.0f} factorisations of {renewed.sum() / sum(size):.0%} of {size[0]} rows, "
        f"{width[0]} to each side, at {2e-9 * renewed.sum() * width[0] ** 2 / parts['factorising']:.0f} GFLOP/s; "
        f"the core multiplies at {product_rate():.0f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=("convergence", "failures", "noise", "profile"))
    parser.add_argument("shape", choices=("cone", "vickers", "berkovich"))
    parser.add_argument("--levels", type=float, nargs="+", default=[1, 2, 3])
    parser.add_argument("--count", type=int, help="of materials")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        if arguments.study == "convergence":
            convergence(arguments.shape, arguments.levels, arguments.count)
        elif arguments.study == "failures":
            failures(arguments.shape, arguments.count or 500)
        elif arguments.study == "profile":
            show_profile(arguments.shape)
        else:
            noise(arguments.shape, arguments.count or 21)
