"""Each command and its Python twin, on small and large inputs, beside a peer where there is one.

    python scripts/bench/interfaces.py [WORD ...]     only the cases whose names have one of these words
    python scripts/bench/interfaces.py --million      a million rows for every model, which takes two minutes more

Stores and the models named by their size are synthetic. "12x50" is 12 inputs and 50 outputs. The peer of a table is a
pandas read and write of the table that is given, and that of a store is xarray loading it. A twin runs in this
process, and takes a DataFrame. Where a run takes under a second, the best of two counts.

Times are CPU seconds on one thread of a busy machine. The stores are 12x50. The synthetic models have the largest
default committee. The prediction kernel was tuned on `pentagon`, `cantilever` and 2x1.

Results beyond docs/benchmarks.md: `open_store` takes 1.1 to 1.2 times xarray's load, and `run` on a finished store 1.7
to 1.9 times. The ratios of `predict` to its peer are below. 2x50 writes 52 columns where its peer writes 2.

                     one row   a million
    cantilever       1.6       0.7
    12x1 and 12x50   1.7       1.0 and 1.9
    2x1 and 2x50     1.7       3.0 and 6.3
"""

import argparse
import gc
import resource
import subprocess
import sys
import tempfile
import timeit
import warnings
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from synthetic import random_model, write_problem, write_store

import simjury
from simjury.engine.space.variables import Box, Input
from simjury.engine.tables.writing import write_numbers
from simjury.pages.rendering import counted

COPY = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.stdout, index=False)"
LOAD = "import sys, xarray; xarray.open_zarr(sys.argv[1], group='tables/simulations', consolidated=False).load()"
OPEN = "import sys, simjury; simjury.open_store(sys.argv[1])"
SPECIMEN = {"a (um)": (0.6, 1), "b (um)": (2, 2.5), "w (um)": (3, 4), "L0 (um)": (0.5, 0.7), "L1 (um)": (6, 9)}
ON_A_STORE = "status", "open_store", "resume", "predict 1 row", "report", "export npz", "export onnx", "export html"
FRESH = (f"fresh{number}" for number in count())


@dataclass(frozen=True)
class Case:
    command: Callable
    twin: Callable | None = None
    peer: tuple[str, ...] = ()  # a program and its argument


def seconds(function, repeats=1):
    return min(timeit.repeat(function, gc.enable, number=1, repeat=repeats))


def timed(function):
    """Wall and CPU seconds."""

    def cpu():
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    def once():
        start = cpu()
        return seconds(function), cpu() - start

    first = once()
    return first if first[0] > 1 else min(first, once())


def python(*arguments):
    def run():
        words = [sys.executable, "-P", *(next(FRESH) if word is FRESH else word for word in arguments)]
        ended = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if ended.returncode:
            sys.exit(f"{words}: {ended.stderr}")

    return run


command = partial(python, "-m", "simjury")


@cache
def table(rows, *ranges):
    """Random points, with all their digits, as a DataFrame and as a file. `ranges` are (name, Input)."""
    box = Box(span for _, span in ranges)
    points = box.from_unit(np.random.default_rng(0).random((rows, len(ranges))))
    frame = pd.DataFrame(points, columns=[name for name, _ in ranges])
    path = f"{next(FRESH)}.csv"
    with Path(path).open("w") as file:
        write_numbers(file, frame)
    return frame, path


@cache
def model_file(inputs, outputs, stacked=False):
    model = random_model(inputs, outputs, random_model(inputs, outputs) if stacked else None)
    path = Path(f"{next(FRESH)}.npz")
    path.write_bytes(model.to_bytes())
    return path


@cache
def store(*size):
    return write_store(Path(next(FRESH)), *size)


def predict(model, rows):
    model = model if isinstance(model, str) else model_file(*model)
    frame, path = table(rows, *simjury.load(model).inputs.items())
    return Case(command("predict", model, path), partial(simjury.predict, model, frame), (COPY, path))


def simulate(inputs, outputs, rows):
    config = write_problem(Path(next(FRESH)), inputs, outputs)
    frame, path = table(rows, *((f"x{n}", Input(0, 1)) for n in range(inputs)))
    return Case(command("simulate", config, path), partial(simjury.simulate, config, frame), (COPY, path))


def toughness(rows):
    frame, path = table(
        rows,
        *((name, Input(*span)) for name, span in (SPECIMEN | {"P (mN)": (0.1, 2), "theta (deg)": (45, 90)}).items()),
    )
    return Case(command("toughness", path), partial(simjury.toughness, frame), (COPY, path))


def importance(inputs, outputs):
    config = write_problem(Path(next(FRESH)), inputs, outputs, budget=2**inputs + 10)
    return Case(
        command("analyse", "importance", config, "--store", FRESH),
        lambda: simjury.analyse_importance(config, next(FRESH)),
    )


def grid(inputs, outputs, levels):
    config = write_problem(Path(next(FRESH)), inputs, outputs, budget=10**4)
    model = model_file(inputs, outputs)
    return Case(
        command("analyse", "grid", config, model, "--store", FRESH, "--levels", str(levels)),
        lambda: simjury.analyse_grid(config, model, next(FRESH), levels=levels),
    )


def on_store(name, size):
    config, root = store(*size)
    if name == "open_store":
        return Case(python("-c", OPEN, root), partial(simjury.open_store, root), (LOAD, root))
    if name == "resume":
        return Case(command("run", config, "--store", root), partial(simjury.run, config, root), (LOAD, root))
    if name == "predict 1 row":
        return predict(str(root), 1)
    if name.startswith("export"):
        format = name.split()[1]
        return Case(command("export", root, "--format", format), partial(simjury.export, root, format))
    return Case(command(name, root), partial(getattr(simjury, name), root))


def cases(million):
    """Names, and functions that write a case's files."""
    yield "--help", lambda: Case(command("--help"))
    yield "new", lambda: Case(command("new", FRESH), lambda: simjury.new(next(FRESH)))
    models = {"pentagon": "pentagon", "cantilever": "cantilever", "2x1": (2, 1), "12x1": (12, 1), "12x50": (12, 50)}
    for name, model in (models | {"2x50": (2, 50), "12x1 stacked": (12, 1, True)}).items():
        for rows in (1, 10**6 if million or name in ("pentagon", "cantilever", "2x1") else 10**5):
            yield f"predict {name}, {counted(rows, 'row')}", partial(predict, model, rows)
    for label, size in {"2x1, 100": (2, 1, 100), "12x50, 100,000 with failures": (12, 50, 10**5, True)}.items():
        for name in ON_A_STORE:
            yield f"{name}: store {label}", partial(on_store, name, size)
    yield "simulate 2x1, 1 row", partial(simulate, 2, 1, 1)
    yield "simulate 12x50, 5,000 rows", partial(simulate, 12, 50, 5000)
    yield "analyse importance 2x1, 4 points", partial(importance, 2, 1)
    yield "analyse importance 12x50, 4,096 points", partial(importance, 12, 50)
    yield "analyse grid 2x1, 25 points", partial(grid, 2, 1, 3)
    yield "analyse grid 2x50, 1,089 points", partial(grid, 2, 50, 6)
    for rows in (1, 10**5):
        yield f"toughness, {counted(rows, 'row')}", partial(toughness, rows)


def main(words, million):
    peer = cache(lambda *arguments: timed(python("-c", *arguments)))
    random_model(2, 1).evaluate(np.zeros((40_000, 2)))  # the first use on a machine compiles for about 2 s
    print("| Case | Command, s | Its CPU s | Peer, s | Ratio | Ratio of CPU s | Twin, s |\n" + "|---" * 7 + "|")
    for name, prepare in cases(million):
        if words and not any(word in name for word in words):
            continue
        case = prepare()
        compared = " | | "
        wall, cpu = timed(case.command)
        if case.peer:
            other = peer(*case.peer)
            compared = f"{other[0]:.2f} | {wall / other[0]:.1f} | {cpu / other[1]:.1f}"
        twin = f"{timed(case.twin)[0]:.2g}" if case.twin else ""
        print(f"| {name} | {wall:.2f} | {cpu:.2f} | {compared} | {twin} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--million", action="store_true")
    with tempfile.TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings(action="ignore"):
        main(**vars(parser.parse_args()))
