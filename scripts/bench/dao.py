"""The closed-form analysis of Dao et al. (Acta Materialia 49, 2001), and its errors on the indents of Lu et al.

    python scripts/bench/dao.py FOLDER

FOLDER holds the tables of Lu et al. (PNAS 117, 2020). The coefficients of Dao's dimensionless functions are those that
Lu et al. quote in lululxvi/deep-learning-for-indentation.
"""

import argparse
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from simjury.problems.indentation.load_depth import read_load_depth

CONE = 1.1957
BERKOVICH = 1.2370  # c* in dP/dh = c* E* sqrt(area)
_STRAIN = 0.033  # the representative one
_PI1 = (-1.131, 13.635, -30.594, 29.267)  # C / s, in falling powers of x = ln(E* / s), where s is the stress there
_PI2 = np.array(  # S / E*: rows in falling powers of x, and columns of n
    [
        [-1.40557, 0.77526, 0.15830, -0.06831],
        [17.93006, -9.22091, -2.37733, 0.86295],
        [-79.99715, 40.55620, 9.00157, -2.54543],
        [122.65069, -63.88418, -9.58936, 6.20045],
    ]
)
_X = (2.3, 8.0)  # in which C / E* falls steadily with x
_NO_RECOVERY = 0.9952495  # hr / hm
_NU = 0.3
_DIAMOND = (1 - 0.07**2) / 1100  # per GPa
_LU_DEPTH = 0.2e-6  # m, in their simulations


def _pi2(x, n):
    return np.polyval([np.polyval(row, n) for row in _PI2], x)


def _pi4(residual):
    """The mean pressure over E*, from hr / hm."""
    return 0.268536 * (_NO_RECOVERY - residual) ** 1.1142735


def _pi5(residual):
    """Wp / Wt, from hr / hm."""
    return 1.61217 * (1.13111 - 1.74756 ** (-1.49291 * residual**2.535334) - 0.075187 * residual**1.135826)


def _root(function, low, high):
    return brentq(function, low, high) if function(low) * function(high) <= 0 else math.nan


def reduced_modulus(E_GPa, indenter=_DIAMOND):
    """For a Poisson's ratio of 0.3. `indenter` is its (1 - nu^2) / E, which is 0 if it is rigid."""
    return 1 / ((1 - _NU**2) / E_GPa + indenter)


def youngs_modulus(E_star_GPa, indenter=_DIAMOND):
    return (1 - _NU**2) / (1 / E_star_GPa - indenter)


def stress(E_GPa, sy_MPa, n, plastic_strain):
    """In MPa. It takes Young's modulus, not E*. Dao's plastic strain is the total strain less the yield strain."""
    return sy_MPa * (1 + 1000 * E_GPa * np.asarray(plastic_strain) / sy_MPa) ** n


def forward(E_GPa, sy_MPa, n, c_star=BERKOVICH, indenter=_DIAMOND):
    """(C_GPa, S_GPa, Wp_Wt)."""
    modulus = reduced_modulus(E_GPa, indenter)
    s = stress(E_GPa, sy_MPa, n, _STRAIN) / 1000
    x = math.log(modulus / s)
    c = s * np.polyval(_PI1, x)
    stiffness = modulus * _pi2(x, n)
    pressure = c * modulus * (c_star / stiffness) ** 2
    return c, stiffness, _pi5(_root(lambda residual: _pi4(residual) - pressure, 0, _NO_RECOVERY))


def reverse(C_GPa, S_GPa, Wp_Wt, c_star=BERKOVICH, indenter=_DIAMOND):
    """(E_star_GPa, sy_MPa, n) of one indent.

    Where no n from 0 to 0.5 gives the stiffness, the end that comes nearer is taken, so the stress at 0.033 still
    stands. Where Wp / Wt or C is out of the functions' range, what depends on it is NaN.
    """
    residual = _root(lambda residual: _pi5(residual) - Wp_Wt, 0, _NO_RECOVERY)
    modulus = _pi4(residual) * (S_GPa / c_star) ** 2 / C_GPa
    x = _root(lambda x: np.polyval(_PI1, x) * math.exp(-x) - C_GPa / modulus, *_X)
    if math.isnan(x) or modulus * indenter >= 1:
        return modulus, math.nan, math.nan

    def gap(n):
        return _pi2(x, n) - S_GPa / modulus

    n = _root(gap, 0, 0.5)
    if math.isnan(n):
        n = min(0.0, 0.5, key=lambda n: abs(gap(n)))
    s = 1000 * modulus * math.exp(-x)
    young = youngs_modulus(modulus, indenter)
    return modulus, _root(lambda sy: stress(young, sy, n, _STRAIN) - s, 1e-6 * s, s), n


@dataclass(frozen=True)
class Measured:
    path: Path
    alloy: (
        str  # leave out a whole alloy: the printed titaniums are one alloy, and B3067 and S3067 list one yield stress
    )
    E_star_GPa: float
    flow: tuple[tuple[float, float], ...]  # (plastic strain, stress in MPa)


def lu_materials(folder):
    """By the name of each measured file. The yield stress counts as the stress at a plastic strain of 0.002.

    Lu et al. count the other strains as Dao does, from the yield strain. That is more than the true plastic strain by
    (stress - yield stress) / E, which is at most 0.003 here.
    """
    materials = {}
    for path in sorted(path for pattern in ("Al*.csv", "[BS][0-9]*.csv") for path in Path(folder).glob(pattern)):
        row = pd.read_csv(path).iloc[0]
        listed = row.filter(regex=r"^s(y|[\d.]+) \(GPa\)")
        flow = [(float(name.split()[0][1:].replace("y", "0.002")), 1000 * float(s)) for name, s in listed.items()]
        alloy = path.stem if path.stem.startswith("Al") else "Ti-6Al-4V"
        materials[path.stem] = Measured(path, alloy, float(row["E* (GPa)"]), tuple(sorted(flow)))
    return materials


def errors(features, E_star_GPa, flow, c_star=BERKOVICH, indenter=_DIAMOND):
    """Signed and relative, a row for each indent: of E*, and of the stress at each strain of `flow`; then n itself."""
    strains, true = np.transpose(flow)
    rows = []
    for modulus, sy, n in (reverse(*indent, c_star, indenter) for indent in features):
        found = stress(youngs_modulus(modulus, indenter), sy, n, strains)
        rows.append([modulus / E_star_GPa - 1, *(found / true - 1), n])
    return pd.DataFrame(rows, columns=["E*", *map(str, strains), "n"])


def simulated(path, c_star):
    """These rows fit a rigid indenter."""
    found = []
    ahead = []
    for _, row in pd.read_csv(path).iterrows():
        metal = row["E (GPa)"], 1000 * row["sy (GPa)"], row["n"]
        features = np.array([row["C (GPa)"], row["dP/dh (N/m)"] / _LU_DEPTH / 1e9, row["Wp/Wt"]])
        flow = [(strain, stress(*metal, strain)) for strain in (0, _STRAIN, 0.1)]
        found.append(errors([features], reduced_modulus(metal[0], 0), flow, c_star, 0).drop(columns="n"))
        ahead.append(forward(*metal, c_star, 0) / features - 1)
    table = pd.concat([pd.DataFrame(ahead, columns=["C", "S", "Wp/Wt"]), pd.concat(found, ignore_index=True)], axis=1)
    print(f"{path.name}, {len(table)} rows, {table['0.0'].isna().sum()} unsolved; forward and reverse errors, %")
    print((100 * table.abs()).agg(["median", "mean", "max"]).round(1).to_string())


def measured(name, material):
    features = read_load_depth(material.path).features
    each = errors(features, material.E_star_GPa, material.flow)
    n = each.pop("n")
    pooled = errors([features.mean(axis=0)], material.E_star_GPa, material.flow).iloc[0].drop("n")
    print(f"{name}, {len(n)} indents: {n.isna().sum()} unsolved, n at an end in {n.isin([0, 0.5]).sum()}; errors, %")
    table = pd.DataFrame({"mean absolute": each.abs().mean(), "of the mean indent": pooled})
    print((100 * table.T).round(1).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    simulated(folder / "FEM_70deg.csv", CONE)
    simulated(folder / "Berkovich.csv", BERKOVICH)
    for name, material in lu_materials(folder).items():
        measured(name, material)
