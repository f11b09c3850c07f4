"""An indent in CalculiX beside simjury's: a peer for timing, and an independent check of the physics.

    python scripts/bench/indentation_calculix.py cone|vickers|berkovich [--friction 0 0.15] [--elements N]

The deck shares no code with simjury's solver. Its mesh is a graded grid, swept in sectors for a pyramid, with
node-to-face penalty contact and CalculiX's own choice of increments. Only the measuring of the surface is common.
Times are CPU seconds on one core.

The benchmark's steel has 205 GPa, 520 MPa and n = 0.14. It runs `cone`, `vickers --elements 8 --sectors 3`, the finer
`vickers --elements 11 --sectors 4`, and `berkovich --elements 8 --sectors 4`. These meshes are coarser than ours near
the rim, so the ratios of time are lower bounds for like accuracy; the aim is 10. CalculiX's penalty springs are soft,
and its load is corrected for their give.

Results beyond docs/benchmarks.md: without and with friction, CalculiX takes 32 and 36 s for the cone, 132 and 175 s for
Vickers, and 244 and 326 s for Berkovich. The finer Vickers mesh takes 341 s, and falls 3% in load and 12% in volume
below CalculiX's own cone. We suspect its incompatible-mode bricks, but have not shown it.
"""

import argparse
import math
import os
import re
import resource
import subprocess
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from simjury.problems.indentation.features import measure
from simjury.problems.indentation.solver.indenter import SHAPES, Indenter
from simjury.problems.indentation.surface import Surface

STEEL = {"E_GPa": 205.0, "sy_MPa": 520.0, "n": 0.14}
_CORNERS = [(0, 0), (2, 0), (2, 2), (0, 2)]
_MIDDLES = [(1, 0), (2, 1), (1, 2), (0, 1)]
_PENALTY = 2.0
_STICK = 0.1  # times the modulus; with stiffer contact, CalculiX does not converge
_PATIENCE = 1200  # seconds


def _axis(size: float, growth: float, even: tuple[float, float]) -> np.ndarray:
    """Corner and mid-side coordinates, in contact radii."""
    points = [0.0]
    while points[-1] < 150:
        points.append(points[-1] + size + growth * max(0, even[0] - points[-1], points[-1] - even[1]))
    return np.interp(np.arange(2 * len(points) - 1) / 2, np.arange(len(points)), points)


def _deck(shape: str, friction: float, elements: int, sectors: int) -> tuple[str, np.ndarray, dict]:
    """The text, the surface's node numbers (rings, rays), and where nodes are. y is up, and the depth is 1."""
    faces, angle = SHAPES[shape]
    spread = math.tan(math.radians(angle))
    growth = 0.3 if faces else 0.6
    xs = spread * _axis(1 / elements, growth, (0.7, 1.15))
    ys = -spread * _axis(1 / elements, growth, (0, 0))
    turn = np.linspace(0, 1, sectors + 1)
    slopes = np.tan(math.pi / faces * turn * (1.4 - 0.4 * turn)) if faces else [0.0]
    numbers = {}
    places = {}
    cells = {}

    def node(key, place):
        places[numbers.setdefault(key, len(numbers) + 1)] = place
        return numbers[key]

    def solid(i, j, k):
        return node((i, j, k * (i > 0)), (xs[i], ys[j], xs[i] * slopes[k]))

    for i, j, k in product(range(0, len(xs) - 1, 2), range(0, len(ys) - 1, 2), range(sectors if faces else 1)):
        if not faces:
            kind = "CAX8R"
            nodes = [solid(i + a, j + 2 - b, 0) for a, b in _CORNERS + _MIDDLES]
            top = "S3"
        elif i:
            kind = "C3D8I"
            top = "S5"
            nodes = [solid(i + a, j + 2 - b, k + c) for c in (0, 1) for a, b in _CORNERS]
        else:
            kind = "C3D6"
            top = "S2"
            nodes = [solid(a, j + b, k + c) for b in (2, 0) for a, c in ((0, 0), (2, 1), (2, 0))]
        cells[len(cells) + 1] = kind, nodes, top if j == 0 and xs[i] < 1.5 * spread else ""
    specimen = dict(numbers)

    # The indenter is one element, all of whose nodes are moved.
    left = -0.5
    right = 2 * spread
    outline = [(a, b, left + a / 2 * (right - left)) for a, b in _CORNERS]
    tool = [node(("tool", a, b, z), (x, x / spread + b / 2, z)) for z in (-1, 2 * right) for a, b, x in outline]
    surface = [[numbers[i, 0, k * (i > 0)] for k in range(len(slopes))] for i in range(0, len(xs), 2 if faces else 1)]

    def node_set(name, members):
        return [f"*NSET,NSET={name}", *map(str, members)]

    far = {n for (i, j, _), n in specimen.items() if i == len(xs) - 1 or j == len(ys) - 1}
    held = ["TOOL,1,3", "AXIS,1,1", *(["FAR,1,3", "AXIS,3,3", "MIDDLE,3,3"] if faces else ["FAR,1,2"])]
    edge = [n for (_, _, k), n in specimen.items() if faces and k == sectors and n not in far]
    modulus = 1000 * STEEL["E_GPa"]
    yield_strain = STEEL["sy_MPa"] / modulus
    strain = np.geomspace(yield_strain, 10, 60)
    stress = yield_strain * (strain / yield_strain) ** STEEL["n"]
    lines = [
        "*NODE",
        *(f"{n}," + ",".join(f"{c:.12e}" for c in place) for n, place in places.items()),
        *(f"*ELEMENT,TYPE={kind},ELSET=METAL\n{e},{','.join(map(str, ns))}" for e, (kind, ns, _) in cells.items()),
        f"*ELEMENT,TYPE=C3D8,ELSET=RIGID\n{len(cells) + 1},{','.join(map(str, tool))}",
        *node_set("TOOL", tool),
        *node_set("FAR", far),
        *node_set("AXIS", (n for (i, _, _), n in specimen.items() if i == 0)),
        *node_set("MIDDLE", (n for (_, _, k), n in specimen.items() if k == 0)),
        *node_set("TOP", np.unique(surface)),
        *(f"*EQUATION\n2\n{n},3,1.0,{n},1,{-slopes[-1]:.12e}" for n in edge),
        *("*SURFACE,NAME=SLAVE", *(f"{e},{top}" for e, (_, _, top) in cells.items() if top)),
        *("*SURFACE,NAME=MASTER", f"{len(cells) + 1},S3"),
        *("*MATERIAL,NAME=METAL", "*ELASTIC", f"{modulus},0.3", "*PLASTIC"),
        *(f"{s * modulus:.8e},{e - s:.8e}" for e, s in zip(strain, stress, strict=True)),
        *("*MATERIAL,NAME=RIGID", "*ELASTIC", f"{modulus},0.3"),
        *(f"*SOLID SECTION,ELSET={name},MATERIAL={name}" for name in ("METAL", "RIGID")),
        *(
            "*SURFACE INTERACTION,NAME=TOUCH",
            "*SURFACE BEHAVIOR,PRESSURE-OVERCLOSURE=LINEAR",
            f"{_PENALTY * modulus},1.0",
        ),
        *(("*FRICTION", f"{friction},{_STICK * modulus}") if friction else ()),
        *("*CONTACT PAIR,INTERACTION=TOUCH,TYPE=NODE TO SURFACE", "SLAVE,MASTER", "*BOUNDARY", *held),
        *("*STEP,NLGEOM,INC=2000", "*STATIC", "0.01,1.0,1e-6,0.025", "*BOUNDARY", "TOOL,2,2,-1.0"),
        *("*NODE PRINT,NSET=FAR,TOTALS=ONLY", "RF", "*END STEP"),
        *("*STEP,NLGEOM,INC=2000", "*STATIC", "1.0,1.0,1e-6,1.0", "*BOUNDARY", "TOOL,2,2,-0.5"),
        *("*NODE PRINT,NSET=TOP", "U", "*END STEP\n"),
    ]
    return "\n".join(lines), np.array(surface), places


def in_calculix(shape: str, friction: float, elements: int, sectors: int) -> tuple[dict, float, int]:
    """The results, the CPU seconds and the number of unknowns."""
    deck, surface, places = _deck(shape, friction, elements, sectors)
    faces = SHAPES[shape][0]
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "indent.inp").write_text(deck)
        log = subprocess.run(
            ["ccx", "indent"],
            cwd=folder,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (_PATIENCE, _PATIENCE)),
        )
        printed = Path(folder, "indent.dat").read_text()
    seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    if "Job finished" not in log.stdout:
        raise SystemExit(f"CalculiX had not finished after {seconds:.0f} s:\n{log.stdout[-600:]}")
    depth, load = np.array(re.findall(r"total force.*time +(\S+)\s+\S+ +(\S+)", printed), float).T
    late = (depth > 0.84) & (depth <= 1)  # the load ripples as elements come into contact
    mean = np.trapezoid(load[late] / depth[late] ** 2, depth[late]) / np.ptp(depth[late])
    curvature = mean * (2 * faces or 180) / 1000  # CalculiX gives an axisymmetric force for 2 degrees
    rows = printed.rsplit("displacements", 1)[1].splitlines()[2:][: len(np.unique(surface))]
    moved = {int(n): u for n, *u in np.loadtxt(rows)}
    points = np.array([[np.add(places[n], moved[n]) for n in ring] for ring in surface.tolist()])
    imprint = measure(Surface.from_nodes(points[..., [1, 0, 2]], Indenter(*SHAPES[shape])).profile(), faces)
    hardness = curvature / imprint.area
    sunk = hardness / STEEL["E_GPa"] / _PENALTY / math.sin(math.radians(SHAPES[shape][1]))  # into the penalty springs
    results = {"C_GPa": curvature / (1 - sunk) ** 2, "hardness_GPa": hardness, **vars(imprint.pile_up)}
    return results, seconds, int(re.search(r"number of equations\s+(\d+)", log.stdout)[1])


if __name__ == "__main__":
    from indentation import Solver

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("--friction", type=float, nargs="+", default=[0.0, 0.15])
    parser.add_argument("--elements", type=int, default=14, help="along the contact radius")
    parser.add_argument("--sectors", type=int, default=4)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        solver = Solver(arguments.shape)
        for mu in arguments.friction:
            start = time.process_time()
            ours = solver.solve(STEEL | {"friction": mu})
            own_time = time.process_time() - start
            peer, peer_time, unknowns = in_calculix(arguments.shape, mu, arguments.elements, arguments.sectors)
            print(f"{arguments.shape}, friction {mu}: CalculiX, with {unknowns} unknowns, took {peer_time:.0f} s")
            print(f"  simjury took {own_time:.2f} s, and was {peer_time / own_time:.0f} times as fast")
            for name in ("C_GPa", "hardness_GPa", "volume", "peak"):
                apart = ours[name] / peer[name] - 1
                print(f"  {name}: {ours[name]:.4g}, and {peer[name]:.4g} in CalculiX, {apart:+.1%}", flush=True)
