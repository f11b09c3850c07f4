"""How often the table reader finds a row that sums up others, and how often it refuses a table that has none.

    python scripts/bench/summary_rows.py [--seed N] [--tables N]

All tables are synthetic. A batch has 3 to 20 specimens with six measured columns, which scatter by 2 to 20% and are
written with 2 to 4 digits. Its summary row has from one digit fewer to three more, and no label that gives it away.

The reader's thresholds were set on another seed of the same generator. The sound tables are batches, factorial designs
with their centre, even sweeps with their middle last, random points and tensile curves.

Results beyond docs/benchmarks.md, for `--seed 1 --tables 2000`: where the other rows have names and the summary row has
none, 99.9% of medians are found, and 100.0% of means, totals and standard deviations.
"""

import argparse
import itertools

import numpy as np
import pandas as pd

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.measurements import Measurements, Quantity
from simjury.engine.tables.units import RATIO

STATISTICS = {
    "mean": lambda rows: rows.mean(axis=0),
    "median": lambda rows: np.median(rows, axis=0),
    "total": lambda rows: rows.sum(axis=0),
    "standard deviation": lambda rows: rows.std(axis=0, ddof=1),
}


def rounded(values, digits):
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values)


def batch(rng):
    """The rows, and the digits that they have."""
    digits = rng.integers(2, 5)
    scatter = rng.uniform(0.02, 0.2, 6) * rng.standard_normal((rng.integers(3, 21), 6))
    return rounded(10 ** rng.uniform(-1, 3, 6) * np.exp(scatter), digits), digits


def factorial(rng):
    """Two or three levels of each input, then the centre. One result is linear, and one has an interaction."""
    inputs = rng.integers(2, 5)
    unit = np.array(list(itertools.product(np.linspace(-1, 1, rng.integers(2, 4)), repeat=inputs)))
    points = np.vstack([rng.permutation(unit), np.zeros(inputs)]) * rng.uniform(0.1, 1, inputs) + 2
    return rounded(np.c_[points, points.sum(axis=1), points[:, 0] * points[:, 1]], 6)


def sweep(rng):
    """Evenly spaced, with the middle point last."""
    half = rng.integers(1, 8)
    steps = np.r_[np.arange(-half, 0), np.arange(1, half + 1), 0]
    return rounded(10 + np.outer(steps, rng.uniform(0.1, 1, rng.integers(1, 6))), 4)


def scattered(rng):
    return rounded(rng.random((rng.integers(3, 60), rng.integers(1, 7))), rng.integers(1, 7))


def tensile_curve(rng):
    strain = np.linspace(0, 1, rng.integers(10, 300)) ** rng.uniform(1, 3) * 0.2
    stress = np.minimum(2e5 * strain, 900 * strain**0.2) + rng.normal(0, rng.uniform(0, 2), len(strain))
    return rounded(np.c_[strain, stress], rng.integers(3, 8))


def is_refused(rows, labels=None):
    table = pd.DataFrame(rows).add_prefix("x")
    quantities = dict.fromkeys(table, Quantity(RATIO))
    if labels:
        table.insert(0, "name", labels)
    try:
        Measurements(table, quantities).read()
    except SimjuryError:
        return True
    return False


def is_found(rng, statistic, blank_label):
    rows, digits = batch(rng)
    summary = rounded(statistic(rows), max(2, digits + rng.integers(-1, 4)))
    labels = [*(f"s{number}" for number in range(len(rows))), ""] if blank_label else None
    return is_refused(np.vstack([rows, summary]), labels)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tables", type=int, default=1000)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    tables = range(arguments.tables)
    print("| Last row | Found, with an empty name | Found, in a table with no names |\n|---|---|---|")
    for name, statistic in STATISTICS.items():
        shares = [np.mean([is_found(rng, statistic, blank) for _ in tables]) for blank in (True, False)]
        print(f"| {name} | {shares[0]:.1%} | {shares[1]:.1%} |")
    print(f"\n| Sound tables | Refused, of {arguments.tables} |\n|---|---|")
    sound = {
        "batch of specimens": lambda rng: batch(rng)[0],
        "factorial design with its centre": factorial,
        "even sweep with its middle last": sweep,
        "random points": scattered,
        "tensile curve": tensile_curve,
    }
    for name, make in sound.items():
        print(f"| {name} | {sum(is_refused(make(rng)) for _ in tables)} |")


if __name__ == "__main__":
    main()
