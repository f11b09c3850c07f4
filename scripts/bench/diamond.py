"""What an elastic diamond does to an indent, in CalculiX, beside the corrections that `imprint` makes.

    python scripts/bench/diamond.py [--metal tungsten|hardened-steel] [--elements N]

A frictionless cone is pressed into one metal twice, on the same mesh: a rigid cone, and a diamond one. Each takes about
a minute. Then simjury's rigid cone shows what the reduced modulus would predict for that change.

For a metal like tungsten, the reduced modulus predicts the change of the load curve, but not that of the imprint:

                                        C       stiffness   slope   peak    volume
    CalculiX, with a diamond            -4.5%   -31%        -1.1%   -2.3%   -0.4%
    rigid, at the reduced modulus       -5.7%   -30%        -0.4%   -13%    -7.0%

So `imprint` corrects only a scan's slope, here by 0.7%. The size of that correction was set partly from this run.
"""

import argparse
import os
import re
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from indentation_calculix import _CORNERS, _MIDDLES, _axis

import simjury
from simjury.problems.indentation import diamond
from simjury.problems.indentation.features import measure
from simjury.problems.indentation.solver.indenter import SHAPES, Indenter
from simjury.problems.indentation.surface import Surface

METALS = {"tungsten": (400.0, 1200.0, 0.1), "hardened-steel": (210.0, 1900.0, 0.1)}  # E in GPa, sy in MPa, and n
CONE = Indenter(*SHAPES["cone"])
RIGID_GPA = 1e5
FIRST_UNLOADING = 0.004  # of the depth: the step that gives the stiffness
SECTORS = 180  # CalculiX gives an axisymmetric force for 2 degrees


def mesh(elements):
    """The deck's nodes, elements and sets, then the metal's surface nodes with their radii. The depth is 1."""
    radii = CONE.spread * _axis(1 / elements, 0.6, (0.7, 1.15))
    levels = CONE.spread * _axis(1 / elements, 0.6, (0, 0))
    numbers = {}
    cells = {"METAL": [], "CONE": []}
    touching = {"METAL": [], "CONE": []}
    corners = product(cells, range(0, len(radii) - 1, 2), range(0, len(levels) - 1, 2))
    for count, (body, i, j) in enumerate(corners, 1):
        keys = [(body, i + a, j + (b if body == "CONE" else 2 - b)) for a, b in _CORNERS + _MIDDLES]
        cells[body].append(",".join(map(str, [count, *(numbers.setdefault(key, len(numbers) + 1) for key in keys)])))
        if j == 0 and radii[i] < (2 if body == "CONE" else 1.5) * CONE.spread:
            touching[body].append(f"{count},{'S1' if body == 'CONE' else 'S3'}")
    lines = ["*NODE"]
    for (body, i, j), number in numbers.items():
        height = radii[i] / CONE.spread + levels[j] if body == "CONE" else -levels[j]
        lines.append(f"{number},{radii[i]:.12e},{height:.12e},0")
    for body in cells:
        far = [n for (own, i, j), n in numbers.items() if own == body and (i == len(radii) - 1 or j == len(levels) - 1)]
        lines += [f"*ELEMENT,TYPE=CAX8R,ELSET={body}", *cells[body], f"*SURFACE,NAME=S{body}", *touching[body]]
        lines += [f"*NSET,NSET=FAR{body}", *map(str, far)]
    surface = [numbers["METAL", i, 0] for i in range(len(radii))]
    lines += ["*NSET,NSET=AXIS", *(str(number) for (_, i, _), number in numbers.items() if i == 0)]
    lines += ["*NSET,NSET=TOP", *map(str, surface)]
    return lines, surface, radii


def indent(metal, cone_GPa, elements):
    """The features of one indent."""
    modulus_GPa, yield_MPa, exponent = metal
    strain = np.geomspace(yield_MPa / modulus_GPa / 1000, 10, 60)
    stress = yield_MPa * (strain / strain[0]) ** exponent
    lines, surface, radii = mesh(elements)
    lines += ["*MATERIAL,NAME=METAL", "*ELASTIC", f"{1000 * modulus_GPa},0.3", "*PLASTIC"]
    lines += [f"{s:.8e},{e - s / modulus_GPa / 1000:.8e}" for e, s in zip(strain, stress, strict=True)]
    lines += ["*MATERIAL,NAME=CONE", "*ELASTIC", f"{1000 * cone_GPa},{diamond.POISSON}"]
    lines += [f"*SOLID SECTION,ELSET={body},MATERIAL={body}" for body in ("METAL", "CONE")]
    lines += ["*SURFACE INTERACTION,NAME=TOUCH", "*SURFACE BEHAVIOR,PRESSURE-OVERCLOSURE=LINEAR"]
    lines += [f"{2000 * modulus_GPa},1.0"]
    lines += ["*CONTACT PAIR,INTERACTION=TOUCH,TYPE=NODE TO SURFACE", "SMETAL,SCONE"]
    lines += ["*BOUNDARY", "AXIS,1,1", "FARMETAL,1,2", "FARCONE,1,2"]
    for increments, depth in (("0.01,1,1e-6,0.025", 1), ("1,1,1e-6,1", 1 - FIRST_UNLOADING), ("1,1,1e-6,1", 0.5)):
        lines += ["*STEP,NLGEOM,INC=2000", "*STATIC", increments, "*BOUNDARY", f"FARCONE,2,2,{-depth}"]
        lines += ["*CONTROLS,PARAMETERS=FIELD", "0.1,0.01,,,0.2"]  # the usual tolerance stalls between curved faces
        lines += ["*NODE PRINT,NSET=FARMETAL,TOTALS=ONLY", "RF", "*NODE PRINT,NSET=TOP", "U", "*END STEP"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "indent.inp").write_text("\n".join(lines) + "\n")
        one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
        log = subprocess.run(["ccx", "indent"], cwd=folder, env=one_thread, capture_output=True, text=True)
        printed = Path(folder, "indent.dat").read_text()
    if "Job finished" not in log.stdout:
        raise SystemExit(f"CalculiX did not finish:\n{log.stdout[-600:]}")
    time, load = np.array(re.findall(r"total force.*time +(\S+)\s+\S+ +(\S+)", printed), float).T
    load *= SECTORS / 1000
    late = (time > 0.7) & (time <= 1)  # the load ripples as elements come into contact
    curvature = np.trapezoid(load[late] / time[late] ** 2, time[late]) / np.ptp(time[late])
    peak_load = load[time == 1][0]
    rows = printed.rsplit("displacements", 1)[1].splitlines()[2:][: len(surface)]
    moved = {int(number): motion for number, *motion in np.loadtxt(rows)}
    points = [[(moved[number][1], radius + moved[number][0])] for number, radius in zip(surface, radii, strict=True)]
    imprint = measure(Surface.from_nodes(np.array(points), CONE).profile(), 0)
    return {
        "C_GPa": curvature,
        "S_GPa": (peak_load - load[time == 2][0]) / FIRST_UNLOADING,
        "hardness_GPa": peak_load / imprint.area,
        **{name: getattr(imprint.pile_up, name) for name in ("slope", "peak", "volume", "volume_inner")},
    }


def change_by_reduced_modulus(metal, features):
    modulus, yield_MPa, exponent = metal
    points = {"E_GPa": [modulus, diamond.apparent_modulus(modulus)], "sy_MPa": yield_MPa, "n": exponent}
    points = pd.DataFrame(points).assign(friction=0.0)
    # Hollomon's law depends on the modulus, so the yield stress is adjusted to keep the curve at large strains.
    points["sy_MPa"] *= (modulus / points["E_GPa"]) ** (exponent / (1 - exponent))
    results = simjury.simulate("cone", points, workers=1)[features]
    return results.iloc[1] / results.iloc[0] - 1


def main(name, elements):
    metal = METALS[name]
    table = pd.DataFrame(
        {
            "rigid": indent(metal, RIGID_GPA, elements),
            "diamond": indent(metal, diamond.MODULUS_GPA, elements),
        }
    )
    table["change"] = table["diamond"] / table["rigid"] - 1
    table["by the reduced modulus"] = change_by_reduced_modulus(metal, table.index)
    print(table.round(4).to_string())
    found = table["rigid"]["slope"] - table["diamond"]["slope"]
    expected = diamond.flattening(table["diamond"]["hardness_GPa"])
    print(f"The diamond lowers the slope by {found:.4f}, and `imprint` adds back {expected:.4f}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--metal", choices=METALS, default="tungsten")
    parser.add_argument("--elements", type=int, default=12, help="along the contact radius")
    main(*vars(parser.parse_args()).values())
