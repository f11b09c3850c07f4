"""Whether `imprint` refuses a spoilt scan or covers the error by its band, and whether it answers a sound one.

    python scripts/bench/spoilt_scans.py OUT DATA/indentation [--only tuning known unseen sound] [--count 18]

All scans are synthetic. OUT keeps the simulations, and may be that of virtual_lab.py. `tuning` has the metals and
defects on which the test of a scan was designed; the other parts have other metals and seeds. An answer misses if the
true stress is outside its band at any true strain from 0.02 to 0.2.

The 39 metals are not among the shipped shapes. Seven are on the finer mesh, three of those with measured curves, and 16
have a tip radius of 1.2 depths. Each defect runs from slight to gross, and sound scans have 17 kinds of imperfection.
The aims are that at most 10% of answers miss, and under 2% of sound scans are refused. The defects most likely to pass
lower the pile-up smoothly, and so leave a shape much like another metal's.

Results beyond docs/benchmarks.md: the band's median half-width is 12% for spoilt scans, 9.0% for sound ones, and 7.6%
for another solver's. Seven of the 187 sound scans got a warning. The comparison takes under 0.1 s of CPU, whatever the
number of pixels.
"""

import argparse
import os
import warnings
from dataclasses import replace
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # read when the libraries load

import numpy as np
import pandas as pd
from lab import spoiling
from lab.specimens import outside_specimen, tabulated_specimens, tuning_specimens, varied_specimens
from scans import DEFECTS, DEPTH, Trial

import simjury

STRAINS = np.linspace(0.02, 0.2, 19)
# Imperfections that a scan may have and still be sound: the settings of its `Trial`, and what is then done to it.
SOUND = {
    "as it comes": ({}, None),
    "smooth": ({"roughness": 0, "dropouts": 0}, None),
    "100 pixels": ({"pixels": 100}, None),
    "roughness of 2%": ({"roughness": 0.02}, None),
    "grains": ({"roughness": 0.008, "correlation": 0.3}, None),
    "tilt of 4 degrees": ({"tilt": (0.05, -0.05)}, None),
    "30% missing": ({"dropouts": 0.3}, None),
    "blur of 0.5% of the diagonal": ({"dropouts": 0}, lambda trial: spoiling.gaussian_blur(trial, 0)),
    "heights 2% off": ({}, lambda trial: spoiling.height_scale(trial, 0)),
    **{name: DEFECTS[name] for name in ("1% spikes", "dust", "60% of flanks dark", "reach 3", "cylinder 100")},
    **{name: DEFECTS[name] for name in ("sphere 2000", "four tiles 0.03", "neighbour at 8")},
}


def outcome(specimen, scan):
    """What a user would get."""
    try:
        with warnings.catch_warnings(action="ignore"):
            found = simjury.imprint(scan, f"{specimen.C_GPa * DEPTH**2 / 1000} N")
    except simjury.SimjuryError as error:
        return {"refused": True, "reason": str(error)}
    strains = STRAINS[specimen.strain.max() >= STRAINS]
    true = specimen.stress_at(strains)
    stress, lower, upper = (
        np.interp(strains, found.columns["strain"], found.columns[name])
        for name in ("stress_MPa", "lower_MPa", "upper_MPa")
    )
    return {
        "refused": False,
        "missed": bool(np.any((true < lower) | (true > upper))),
        "flagged": any("No simulated metal" in flag for flag in found.flags),
        "error": np.abs(stress / true - 1).max(),
        "band": np.mean((upper - lower) / stress) / 2,
        "reason": " ".join(found.flags),
    }


def spoilt_scan(specimen, defect, strength, seed):
    """Half of the scans get a tilt, noise and gaps after the defect, which hide its traces in the values."""
    random = np.random.default_rng(seed)
    settings = {
        "pixels": int(random.integers(180, 320)),
        "reach": random.uniform(4, 5.5),
        "roughness": random.uniform(0.001, 0.008),
    }
    trial = Trial(specimen.surface, seed, tilt=(0, 0), dropouts=0, **settings)
    scan = defect(trial, strength)
    if random.random() < 0.5:
        return scan
    tilt = random.normal(0, 0.015) * trial.radius * trial.along(trial.direction)
    heights = scan.heights + tilt + random.normal(0, 0.002 * DEPTH, tilt.shape)
    return replace(scan, heights=np.where(random.random(tilt.shape) < 0.02, np.nan, heights))


def spoilt(specimens, defects, count, seed):
    random = np.random.default_rng(seed)
    rows = []
    for defect in defects:
        for strength in (np.arange(count) + 0.5) / count:
            specimen = specimens[random.integers(len(specimens))]
            scan = spoilt_scan(specimen, defect, strength, int(random.integers(2**31)))
            labels = {"kind": defect.__name__, "metal": specimen.name, "strength": strength}
            rows.append(labels | outcome(specimen, scan))
    return pd.DataFrame(rows)


def sound(specimens, count, seed):
    random = np.random.default_rng(seed)
    rows = []
    for name, (settings, change) in SOUND.items():
        for _ in range(count):
            specimen = specimens[random.integers(len(specimens))]
            trial = Trial(specimen.surface, int(random.integers(2**31)), **{"pixels": 240} | settings)
            scan = change(trial) if change else trial.scan
            rows.append({"kind": name, "metal": specimen.name} | outcome(specimen, scan))
    return pd.DataFrame(rows)


def show(title, table, folder):
    """`folder` gets every row, with its message."""
    table.to_csv(folder / f"{title}.csv", index=False)
    rows = {}
    for kind, part in [*table.groupby("kind", sort=False), ("all", table)]:
        answers = part[~part["refused"]].astype({"flagged": int, "missed": int})
        rows[kind] = {
            "scans": len(part),
            "refused": part["refused"].sum(),
            "flagged": answers["flagged"].sum(),
            "missed": answers["missed"].sum(),
            "worst error, %": 100 * answers["error"].max(),
            "median band, %": 100 * answers["band"].median(),
        }
    print(f"\n{title}\n{pd.DataFrame.from_dict(rows, orient='index').round(1).to_string()}", flush=True)


if __name__ == "__main__":
    parts = ("tuning", "known", "unseen", "sound")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts[1:])
    parser.add_argument("--count", type=int, default=18, help="scans of each unseen kind; the others have fewer")
    parser.add_argument("--seed", type=int, default=30)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    out = options.out
    count = options.count
    if "tuning" in options.only:
        metals = tuning_specimens(out, options.workers)
        show("tuning, spoilt", spoilt(metals, spoiling.TUNED_ON, count // 3, 0), out)
        show("tuning, sound", sound(metals, count // 2, 0), out)
    if set(options.only) - {"tuning"}:
        metals = tabulated_specimens(out, options.data / "tensile", options.workers)
        metals += varied_specimens(out, options.workers)
    if "known" in options.only:
        show("known kinds of defect", spoilt(metals, spoiling.TUNED_ON, count // 3, options.seed), out)
    if "unseen" in options.only:
        show("unseen kinds of defect", spoilt(metals, spoiling.UNSEEN, count, options.seed + 1), out)
    if "sound" in options.only:
        show("sound scans", sound(metals, count // 2, options.seed), out)
        outside = outside_specimen(options.data / "vickers_surface.csv")
        show("sound scans of another solver's imprint", sound([outside], 2, options.seed), out)
