"""Whether `imprint` answers real metals, from lead to tungsten, and refuses a mistyped load. All indents are synthetic.

    python scripts/bench/real_metals.py OUT

Each metal is a Hollomon law with round handbook values, indented 20 um deep. OUT keeps the simulations, which take
about two minutes. An error is the mean relative error of the stress at true strains from 0.02 to 0.2.

Results beyond docs/benchmarks.md: with the modulus, the error is 1.2% from scans and 6.0% from tables. A load that is a
thousand times off is always refused. The wrong loads that pass turn one real metal into another, within the wide
interval of the modulus, and their curves are ten times off.
"""

import argparse
import os
import warnings
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")

import numpy as np
import pandas as pd

import simjury
from simjury.engine.analysis.stored_solver import StoredSolver
from simjury.engine.config.loading import load_config
from simjury.problems.indentation import diamond
from simjury.problems.indentation.scan.synthetic import rasterise
from simjury.problems.indentation.surface import Surface

METALS = {  # E in GPa, the yield stress in MPa, and n
    "lead": (16, 6, 0.2),
    "tin-lead solder": (30, 30, 0.1),
    "tin": (47, 12, 0.15),
    "magnesium AZ31": (45, 150, 0.15),
    "pure aluminium": (69, 25, 0.22),
    "aluminium 5083": (71, 140, 0.2),
    "aluminium 7075": (71, 500, 0.1),
    "brass": (105, 120, 0.3),
    "Ti-6Al-4V": (114, 950, 0.05),
    "annealed copper": (120, 40, 0.33),
    "stainless steel": (195, 230, 0.25),
    "mild steel": (208, 240, 0.18),
    "hardened steel": (205, 1900, 0.1),
    "molybdenum": (325, 550, 0.08),
    "tungsten": (405, 1100, 0.07),
}
CONDITIONS = {"problem.nu": 0.33, "problem.friction": 0.1}
DEPTH_UM = 20.0
STRAINS = np.linspace(0.02, 0.2, 19)
LOAD_FACTORS = (1, 10, 0.1, 1000, 0.001)


def simulate(store, indenter, points):
    """The results, in the order of the points. A store has its own order."""
    with StoredSolver(load_config(indenter, CONDITIONS), store, workers=1) as archive:
        archive.results(np.array(points, float))
        table = archive.table
    stored = np.transpose([table.columns[name] for name in ("E_GPa", "sy_MPa", "n")])[: len(table)]
    rows = [int(np.abs(stored - point).sum(axis=1).argmin()) for point in points]
    return {name: np.asarray(table.columns[name])[rows] for name in ("C_GPa", "S_GPa", "Wp_Wt", "surface")}


def judge(metal, *indents, **options):
    modulus, yield_MPa, exponent = metal
    try:
        found = simjury.imprint(*indents, **options)
    except simjury.SimjuryError:
        return {"refused": 1.0}
    true = yield_MPa * (1000 * modulus * STRAINS / yield_MPa) ** exponent
    strain, *curves = found.columns.values()
    stress, lower, upper = (np.interp(STRAINS, strain, curve) for curve in curves)
    return {
        "refused": 0.0,
        "flagged": float(bool(found.flags)),
        "error": np.abs(stress / true - 1).mean(),
        "covered": np.mean((lower <= true) & (true <= upper)),
        "half-width": np.mean((upper - lower) / stress) / 2,
        "E error": abs(found.E_GPa.value / modulus - 1),
        "E covered": float(found.E_GPa.lower <= modulus <= found.E_GPa.upper),
    }


def main(out):
    imprints = simulate(out / "vickers", "vickers", list(METALS.values()))
    apparent = [(diamond.apparent_modulus(modulus), *rest) for modulus, *rest in METALS.values()]
    curves = simulate(out / "berkovich", "berkovich", apparent)
    rows = []
    for row, (name, metal) in enumerate(METALS.items()):
        curvature = imprints["C_GPa"][row]
        surface = diamond.left_by_diamond(Surface.from_array(imprints["surface"][row], 4), curvature)
        scan = rasterise(surface, DEPTH_UM, pixels=300, rotation_deg=20, roughness=0.005, seed=row)
        table = {key: [curves[key][row]] for key in ("C_GPa", "S_GPa", "Wp_Wt")} | {"hm (um)": [DEPTH_UM]}
        for condition, modulus in (("", None), (", modulus known", metal[0])):
            for factor in LOAD_FACTORS:
                load = f"{factor * curvature * DEPTH_UM**2:.6f} mN"
                case = f"scan, load x {factor:g}{condition}"
                found = judge(metal, scan, load, modulus=modulus)
                rows.append({"case": case, "metal": name, "sound": factor == 1} | found)
            found = judge(metal, pd.DataFrame(table), model="load-depth", modulus=modulus)
            rows.append({"case": f"table{condition}", "metal": name, "sound": True} | found)
    results = pd.DataFrame(rows)
    print(
        (100 * results.drop(columns="sound").groupby("case", sort=False).mean(numeric_only=True)).round(1).to_string()
    )
    for case, group in results.groupby("case", sort=False):
        is_sound = group["sound"].all()
        missed = group[group["refused"] == float(is_sound)]
        if len(missed):
            print(f"{case}: {'refused' if is_sound else 'answered'} {', '.join(missed['metal'])}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    warnings.simplefilter("ignore", RuntimeWarning)
    main(parser.parse_args().out)
