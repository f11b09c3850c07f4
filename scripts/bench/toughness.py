"""`toughness` against converged solves, and its speed beside a pandas read and write of the same table.

    python scripts/bench/toughness.py accuracy [--corners 64] [--random 64] [--seed 0] [--workers N] [--root rigid]
    python scripts/bench/toughness.py outside [the same options]      shapes that are solved directly
    python scripts/bench/toughness.py speed [--rows 100000]

The specimens are synthetic. A converged solve is mesh level 2, which takes about 8 s on a rigid root and 45 s on an
elastic one, and more outside the range.

`accuracy` takes corners of the model's range and random points in it. `outside` takes shapes around that range, or on a
rigid root the widest shapes of the solver's coarsest mesh. The aim is 1%.

Results beyond docs/benchmarks.md: the worst errors in range are at nu = 0.45 and theta = 90 degrees, and are mostly the
mesh's. The four CalculiX solves have bulk that reaches 15 b each way, and are themselves good to about 0.3%. One
specimen takes 1.7 times a pandas read and write, and 100,000 take 2.7 times. With six tolerances those take 5.3 s (3.4
times), and from xlsx with none 5.3 s (3.9 times). A direct solve typically takes 0.25 to 1.3 s of one core on a rigid
root, and several times that on an elastic one.
"""

import argparse
import itertools
import resource
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from interfaces import COPY, python, seconds

import simjury
from simjury.engine.space.variables import Box, Input
from simjury.problems.cantilever.shape_factor import MODELS

OUTSIDE = {
    # The widest shapes that the solver's usual template serves, and so its coarsest meshes.
    "rigid": {
        "a_b": Input(0.1, 0.8),
        "w_b": Input(0.5, 3),
        "L0_b": Input(0.1, 1),
        "L1_b": Input(2, 10),
        "theta_deg": Input(45, 90),
        "nu": Input(0, 0.45),
    },
    # That template's shapes are the model's here, so these lie around them.
    "elastic": {
        "a_b": Input(0.05, 0.85),
        "w_b": Input(0.3, 4, scale="log"),
        "L0_b": Input(0.03, 3, scale="log"),
        "L1_b": Input(1.5, 15, scale="log"),
        "theta_deg": Input(40, 90),
        "nu": Input(0, 0.45),
    },
}
TOLERANCES = {
    "a_tol (nm)": 15,
    "b_tol (nm)": 20,
    "w_tol (nm)": 20,
    "L0_tol (nm)": 20,
    "L1_tol (nm)": 80,
    "P_tol (%)": 1,
}


def shapes(inputs, corners, random, rng):
    """Some of the corners, then random points."""
    cube = rng.permutation(list(itertools.product((0.0, 1.0), repeat=len(inputs))))[:corners]
    unit = np.vstack([cube, rng.random((random, len(inputs)))])
    return pd.DataFrame(Box(inputs.values()).from_unit(unit), columns=list(inputs))


def specimens(shape, rng):
    b = rng.uniform(1, 5, len(shape))
    lengths = {f"{name} (um)": shape[f"{name}_b"] * b for name in ("w", "L0", "L1")}
    rest = {"P (mN)": rng.uniform(0.1, 2, len(shape)), "theta (deg)": shape["theta_deg"], "nu": shape["nu"]}
    return pd.DataFrame({"a (nm)": 1000 * shape["a_b"] * b, "b (um)": b, **lengths, **rest})


def accuracy(inputs, arguments):
    rng = np.random.default_rng(arguments.seed)
    shape = shapes(inputs, arguments.corners, arguments.random, rng)
    table = simjury.toughness(specimens(shape, rng), root=arguments.root, workers=arguments.workers)
    converged = simjury.simulate(MODELS[arguments.root], shape, set={"problem.mesh": 2}, workers=arguments.workers)
    a, b, w, length = (1e-9 * table["a (nm)"], *(1e-6 * table[f"{name} (um)"] for name in ("b", "w", "L1")))
    nominal = 1e-3 * table["P (mN)"] * length * np.sqrt(a) / (b * w**2) / 1e6
    print(f"{len(shape)} specimens: {table['K_IC_source'].value_counts().to_dict()}")
    for name, output, bound in (
        ("K_IC_MPa_sqrt_m", "y", "model_error"),
        ("K_IC_mid_MPa_sqrt_m", "y_mid", "model_error_mid"),
    ):
        error = (table[name] / (converged[output] * nominal) - 1).abs()
        print(
            f"{name}: worst {100 * error.max():.3f}%, median {100 * error.median():.3f}%; {bound} (up to "
            f"{100 * table[bound].max():.2f}%) covers {(error <= table[bound]).sum()} of {len(error)}\n"
            f"  worst at {shape.loc[error.idxmax()].round(3).to_dict()}"
        )


def timed(function):
    """Wall and CPU seconds of the quickest of three runs."""

    def cpu():
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    runs = []
    for _ in range(3):
        start = cpu()
        runs.append((seconds(function, 1), cpu() - start))
    return min(runs)


def speed(inputs, arguments):
    rng = np.random.default_rng(arguments.seed)
    inner = {name: Input(1.01 * one.min, 0.99 * one.max) for name, one in inputs.items()}  # still inside once rounded
    for rows, tolerances, ending in [
        (1, {}, "csv"),
        (arguments.rows, {}, "csv"),
        (arguments.rows, TOLERANCES, "csv"),
        (arguments.rows, {}, "xlsx"),
    ]:
        table = specimens(shapes(inner, 0, rows, rng), rng).round(4).assign(**tolerances)
        table.insert(0, "specimen", [f"beam {row}" for row in range(rows)])
        with tempfile.TemporaryDirectory() as folder:
            text = Path(folder, "specimens.csv")
            table.to_csv(text, index=False)
            if ending == "xlsx":
                table.to_excel(text.with_suffix(".xlsx"), index=False)
            wall, cpu = timed(
                python("-m", "simjury", "toughness", text.with_suffix(f".{ending}"), "--root", arguments.root)
            )
            peer = timed(python("-c", COPY, text))[0]
        twin = timed(partial(simjury.toughness, table, root=arguments.root))[0]
        print(
            f"{rows:,} specimens, {ending}, {len(tolerances)} tolerances: {wall:.2f} s ({cpu:.2f} CPU s), "
            f"{wall / peer:.1f} times pandas on the CSV; from a DataFrame in Python {twin:.3g} s",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("accuracy", "outside", "speed"))
    for option, default in {"corners": 64, "random": 64, "seed": 0, "workers": None, "rows": 100_000}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    parser.add_argument("--root", choices=MODELS, default="elastic")
    given = parser.parse_args()
    warnings.filterwarnings("ignore", ".*left out of the summary")  # the loads are random, and so is the toughness
    ranges = OUTSIDE[given.root] if given.what == "outside" else simjury.load(MODELS[given.root]).inputs
    (speed if given.what == "speed" else accuracy)(ranges, given)
