"""The indentation solvers against Sneddon's elastic cone, the tables of Lu et al., and abapy's Abaqus surfaces.

    python scripts/bench/indentation_outside.py FOLDER

FOLDER holds lu2020/FEM_70deg.csv and Berkovich.csv (Lu et al., PNAS 117, 2020), and abapy/axi_surface.csv and
berk_surface.csv (the nodes of lcharleux/abapy's examples, with the columns state, x, y and height).

Sneddon neglects the surface's radial movement, which grows as the cone sharpens: our load is 1.3% above his at 88
degrees. The aim is 2% for a blunt cone.

Lu et al.'s set-up is inferred to be the `swift` law with no friction and nu = 0.3. The least, median and greatest
differences are:

                  C                   dP/dh               Wp/Wt
    50 cones      +0.6, +2.1, +3.4%   -0.2, +2.3, +5.7%   -0.5, 0.0, +1.1%
    6 Berkovich   +0.3, +4.1, +5.5%   +4.7, +6.9, +9.0%   -0.2, +0.9, +1.4%

abapy's metal has a yield strain of 0.01, and no hardening or friction. Its cone has eight nodes in contact, about 0.3 h
apart, and the flank rises by 0.1 h from one to the next, so near the rim its heights are uncertain by up to 0.05 h.
Heights over h are:

                           worst difference   lowest: ours, theirs   highest: ours, theirs
    cone, 14 nodes         0.016              -0.875, -0.861         0.130, 0.122
    Berkovich, 141 nodes   0.033              -0.878, -0.876         0.211, 0.222
"""

import argparse
import math
from pathlib import Path

import numpy as np
import pandas as pd
from indentation import Solver
from threadpoolctl import threadpool_limits

from simjury.problems.fem.plasticity import Plasticity
from simjury.problems.indentation.hardening import swift
from simjury.problems.indentation.solver.indent import indent
from simjury.problems.indentation.solver.indenter import SHAPES, Indenter
from simjury.problems.indentation.surface import Surface, strip_coordinates

_LU_DEPTH = 0.2e-6  # m, at which their dP/dh is given


def sneddon():
    for angle in (89.5, 88, 85):
        indenter = Indenter(0, angle)
        found = indent(indenter, Plasticity(0.3, *swift(10, 0)), 0).curve.features().curvature
        print(f"Sneddon, {angle} degrees: {found / (2 / math.pi * indenter.spread / (1 - 0.3**2)) - 1:+.2%}")


def lu(shape, path):
    solver = Solver(shape, law="swift", friction=0.0)
    errors = []
    for _, row in pd.read_csv(path).iterrows():
        ours = solver.solve({"E_GPa": row["E (GPa)"], "sy_MPa": 1000 * row["sy (GPa)"], "n": row["n"]})
        found = ours["C_GPa"], 1e9 * _LU_DEPTH * ours["S_GPa"], ours["Wp_Wt"]
        errors.append(100 * (np.array(found) / row[["C (GPa)", "dP/dh (N/m)", "Wp/Wt"]].astype(float) - 1))
    print(f"Lu et al., {len(errors)} {shape} rows, %")
    print(pd.DataFrame(errors).agg(["min", "median", "max"]).round(1).to_string(), flush=True)


def abapy(shape, path):
    """Heights at their unloaded nodes, over the greatest depth."""
    nodes = pd.read_csv(path)
    faces = SHAPES[shape][0]
    loaded, unloaded = (nodes[nodes.state == state] for state in ("loaded", "unloaded"))
    # Their contact lets the tip sink in a little, so the depth is that of the face on which the loaded nodes lie.
    touching = loaded[loaded.pressure > 0]
    depth = np.median(touching.x / Indenter(*SHAPES[shape]).spread - touching.height)
    x, y, theirs = (unloaded[column].to_numpy() / depth for column in ("x", "y", "height"))
    ours = Solver(shape, friction=0.0).solve({"E_GPa": 100, "sy_MPa": 1000, "n": 0})
    heights = Surface.from_array(ours["surface"], faces).heights_at(x, y)
    near = strip_coordinates(x, y, faces)[0] < 6
    difference = (heights - theirs)[near]
    print(
        f"abapy, {shape}, {near.sum()} nodes: RMS {np.sqrt(np.mean(difference**2)):.4f}, "
        f"worst {np.abs(difference).max():.4f}; lowest {heights.min():.3f} and their {theirs.min():.3f}; "
        f"highest {ours['surface'][1:].max():.3f} and their {theirs.max():.3f}; C / E {ours['C_GPa'] / 100:.3f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with threadpool_limits(1):
        sneddon()
        abapy("cone", folder / "abapy" / "axi_surface.csv")
        abapy("berkovich", folder / "abapy" / "berk_surface.csv")
        lu("cone", folder / "lu2020" / "FEM_70deg.csv")
        lu("berkovich", folder / "lu2020" / "Berkovich.csv")
