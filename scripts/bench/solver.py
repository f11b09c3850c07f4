"""The cantilever solver's error, time and memory, beside CalculiX's, on one core each.

    python scripts/bench/solver.py [--root elastic] [--reference FOLDER]
    python scripts/bench/solver.py --profile

Times are CPU seconds. Errors are against mesh level 2. With `--reference`, the files converged_indenter.csv,
converged_strip.csv and elastic_root.csv in FOLDER are compared too.

On a rigid root the shapes are the centre and four corners of the `pentagon` box. On an elastic root they are a usual
beam and four corners with the notch beside the root; the default mesh was tuned at other corners. The aim is `y` within
0.3% and `y_mid` within 1%. The tests also compare with the handbook's edge crack under pure bending, to 0.3%. CalculiX
has quarter-point C3D20R elements on a graded mesh, whose bulk reaches 12 b. Its time is for one solve, though its `y`
takes two.

Results beyond docs/benchmarks.md, on a rigid root: simjury has 20,000 unknowns and takes about 250 MB. CalculiX with
3,982, 9,926, 17,604 and 31,248 unknowns is off by 0.25, 0.19, 0.13 and 0.07%, in 0.20, 0.88, 1.5 and 3.5 s. Only the
last was timed in one run with simjury. Factorising and substituting take 60% of our time, merging fronts 18% and
element matrices 16%. The fronts are small, so the solver reaches 19 of the core's 44 GFLOP/s.

On an elastic root, timed while the other core was busy: simjury takes about 290 MB. CalculiX with 5,972, 10,786, 20,078
and 36,401 unknowns is off by 1.09, 0.39, 0.22 and 0.06%, in 0.54, 1.35, 3.6 and 8.8 s. Half of our time goes on
condensing the bulk, whose dense front holds the whole root. Quadratic elements there save 30% of the time but are 2%
off, and quartic ones take 1.7 times as long.

Under `strip`, at the worst corner, the reference has 7.804 and we have 7.913. CalculiX goes from 7.774 to 7.902 as its
elements at the strip's singular edge shrink from 0.4 to 0.002 of the strip.
"""

import argparse
import resource
import statistics
import time
from dataclasses import astuple
from pathlib import Path

import calculix
import numpy as np
import pandas as pd
from rates import product_rate, profile, shares
from threadpoolctl import threadpool_limits

from simjury.problems.cantilever import solver
from simjury.problems.cantilever.beam import Beam
from simjury.problems.cantilever.mesh import mesh_beam

# The centre, and corners with each extreme of each input.
POINTS = [(0.45, 2, 0.25, 3.5), (0.1, 3, 0.1, 2), (0.1, 1, 0.4, 5), (0.8, 1, 0.1, 2), (0.8, 3, 0.1, 5)]
LADDER = [(1.2, 0.2, 2), (1.2, 0.2, 3), (1.2, 0.08, 4), (0.9, 0.06, 4), (0.7, 0.04, 4), (0.7, 0.04, 5)]
# For an elastic root: a usual beam, and four corners with the notch beside the root.
ELASTIC_POINTS = [
    (0.35, 1.2, 0.3, 5, 60, 0.25),
    (0.1, 3, 0.05, 10, 90, 0.05),
    (0.1, 0.5, 0.05, 2, 45, 0.45),
    (0.8, 0.5, 0.05, 10, 90, 0.05),
    (0.8, 3, 0.05, 10, 45, 0.45),
]
ELASTIC_LADDER = [(1.5, 0.2, 2), (1.2, 0.2, 3), (1.2, 0.08, 4), (0.9, 0.06, 4)]
BULK = 12  # in units of b


def solve(point, loading="indenter", level=1, root="rigid"):
    return np.array(astuple(solver.stress_intensity(Beam(*point), getattr(solver, loading), level, root)))


def worst(values, reference):
    return 100 * np.abs(np.array(values) / reference - 1).max(axis=0)


def compare_with_files(folder):
    for loading in ("indenter", "strip"):
        table = pd.read_csv(folder / f"converged_{loading}.csv").to_numpy()
        errors = 100 * (np.array([solve(row[:6], loading) for row in table]) / table[:, 6:] - 1)
        print(f"{loading}, {len(table)} rows: y and y_mid from {errors.min(0).round(2)} to {errors.max(0).round(2)} %")
    table = pd.read_csv(folder / "elastic_root.csv").to_numpy()
    errors = 100 * (np.array([solve(row[:6], root="elastic")[0] for row in table]) / table[:, 7] - 1)
    print(f"elastic root, {len(table)} rows: y from {errors.min():.2f} to {errors.max():.2f} %")


def compare_with_calculix(root):
    points = ELASTIC_POINTS if root == "elastic" else [(*point, 45, 0.3) for point in POINTS]
    solve(points[0], root=root)  # builds the template
    ours = []
    seconds = []
    for point in points * 3:
        start = time.process_time()
        ours.append(solve(point, root=root)[0])
        seconds.append(time.process_time() - start)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    reference = np.array([solve(point, level=2, root=root)[0] for point in points])
    own_time = statistics.median(seconds)
    print(f"simjury: worst y {worst(ours[: len(points)], reference):.2f}%, {own_time:.3f} s, {memory:.0f} MB")
    for rung in ELASTIC_LADDER if root == "elastic" else LADDER:
        grid = calculix.Grid(*rung, bulk=BULK if root == "elastic" else 0)
        answers = [calculix.stress_intensity(*point, "indenter", grid) for point in points]
        error = worst([answer.y for answer in answers], reference)
        peer_time = statistics.median(answer.seconds for answer in answers)
        print(
            f"CalculiX, {answers[0].unknowns:6} unknowns: worst y {error:.2f}%, "
            f"{peer_time:.2f} s, {peer_time / own_time:.1f} times simjury's",
            flush=True,
        )


def show_profile():
    prisms = mesh_beam(Beam(*POINTS[0])).prisms
    points = POINTS * 2
    sizes = [(front.inner, len(front.nodes) - front.inner) for front in prisms.section.plan._fronts]
    n, m = 3.0 * len(prisms.sweep.one) * np.transpose(sizes)
    work = 1e-9 * np.sum(n**3 / 3 + n * n * m + n * m * m)
    total, under = profile(lambda: [solve(point) for point in points])
    parts = {"element matrices": under["stiffness"], "merging fronts": under["_add_lower"]}
    parts["factorising and substituting"] = dense = under["solve_displacement"] - sum(parts.values())
    print(f"{total / len(points):.3f} s under the profiler: {shares(total, parts)}")
    print(f"{work:.1f} GFLOP at {work * len(points) / dense:.0f} GFLOP/s; the core multiplies at {product_rate():.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", choices=("rigid", "elastic"), default="rigid")
    parser.add_argument("--reference", type=Path)
    parser.add_argument("--profile", action="store_true")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        if arguments.profile:
            show_profile()
        else:
            compare_with_calculix(arguments.root)
        if arguments.reference:
            compare_with_files(arguments.reference)
