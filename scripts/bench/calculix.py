"""The notched cantilever in CalculiX: a peer for timing, and an independent check of the physics.

It shares no code with simjury's solver. The mesh is a graded grid of 20-node bricks with quarter-point nodes
at the tip, and J is the derivative of the compliance, from two solves with slightly different notches. An elastic
root continues that grid into a block of bulk, whose far faces are clamped.
"""

import math
import os
import re
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

_CORNERS = [(0, 0, 0), (2, 0, 0), (2, 2, 0), (0, 2, 0), (0, 0, 2), (2, 0, 2), (2, 2, 2), (0, 2, 2)]
_EDGES = [(0, 1), (1, 2), (2, 3), (3, 0), (4, 5), (5, 6), (6, 7), (7, 4), (0, 4), (1, 5), (2, 6), (3, 7)]
_BRICK = np.array(_CORNERS + [np.add(_CORNERS[i], _CORNERS[j]) // 2 for i, j in _EDGES])
_THINNING = 0.4  # of each layer, towards the side face


@dataclass(frozen=True)
class Grid:
    step: float  # the natural logarithm of the growth from one element to the next
    tip: float  # the smallest element, as a share of the distance from the tip to the nearest face
    layers: int  # across the half width
    element: str = "C3D20R"
    strip_edge: float = 0.02  # the smallest element at the edge of the strip, as a share of the strip
    bulk: float = 0.0  # how far the bulk reaches each way, in units of b; 0 is a rigid root


@dataclass(frozen=True)
class Answer:
    y: float
    seconds: float  # of the CPU, for one solve: CalculiX alone, without writing its deck
    unknowns: int


def stress_intensity(a, w, L0, L1, theta, nu, loading: str, grid: Grid, mid_front: bool = False) -> Answer:
    """`y`, or `y_mid` if `mid_front` is set."""
    shift = 0.02 * min(a, 1 - a)
    (less, seconds, unknowns), (more, again, _) = (
        _compliance(a, w, L0, L1, theta, nu, loading, grid, sign * shift, mid_front) for sign in (-1, 1)
    )
    moved = w * (2 / 9 * (1 - _THINNING) if mid_front else 1)  # the integral of the front's advance
    j = (more - less) / (2 * shift) / (2 * moved)
    return Answer(math.sqrt(j / (1 - nu**2)) / (L1 * a**0.5 / w**2), min(seconds, again), unknowns)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _graded(start: float, stop: float, first: float, last: float, step: float) -> np.ndarray:
    """Corner and mid-side coordinates after `start`, for elements that grow from both ends."""
    length = stop - start
    low = -math.log(length / first - 1)
    high = math.log(length / last - 1)
    inner = length / (1 + np.exp(-np.linspace(low, high, max(1, round((high - low) / step)) + 1)))
    return start + np.r_[inner, length]


def _outwards(first: float, reach: float, step: float) -> np.ndarray:
    """Distances of corner nodes from the beam, in the bulk. Far from the notch, elements can grow faster."""
    return np.geomspace(first, reach, round(math.log(reach / first) / (1.2 * step)) + 1)


def _compliance(a, w, L0, L1, theta, nu, loading, grid, shift, mid_front) -> tuple[float, float, int]:
    tip = grid.tip * min(a, 1 - a, L0)
    end = L0 + L1
    edge = L0 + 0.95 * L1
    corner = min(grid.tip * L0, 0.3 * a)
    xs = np.r_[0, _graded(0, L0, corner, tip, grid.step)]
    behind = _outwards(corner, grid.bulk, grid.step) if grid.bulk else []
    xs = np.r_[np.negative(behind)[::-1], xs]
    notch = 2 * (len(xs) - 1)
    if loading == "strip":
        fine = grid.strip_edge * 0.05 * L1
        xs = np.r_[xs, _graded(L0, edge, tip, fine, grid.step), _graded(edge, end, fine, 0.02 * L1, grid.step)]
        corner = min(corner, fine)
    else:
        xs = np.r_[xs, _graded(L0, end, tip, 0.2 * L1, grid.step)]
    above = np.r_[0, _graded(0, a, corner, tip, grid.step)]
    front = 2 * (len(above) - 1)
    keel = w / 2 / math.tan(math.radians(theta))
    below = _graded(0, 1, tip / (1 - a + keel / 2), grid.tip if grid.bulk else 0.2, grid.step)
    ys = w / 2 * np.r_[1 - _THINNING ** np.arange(grid.layers), 1]
    zs = np.array([np.r_[above, a + below * (1 - a + keel * (1 - 2 * y / w))] for y in ys])
    beam_cells = grid.layers, zs.shape[1] - 1  # across the width, and down
    if grid.bulk:
        ys = np.r_[ys, w / 2 + _outwards(ys[-1] - ys[-2], grid.bulk, grid.step)]
        zs = np.c_[zs, zs[:, -1:] + _outwards(zs[-1, -1] - zs[-1, -2], grid.bulk, grid.step)]
        zs[:, -1] = zs[0, -1]
        zs = np.pad(zs, ((0, len(ys) - len(zs)), (0, 0)), mode="edge")

    corners = np.empty((len(xs), *zs.shape, 4))  # x, y, z, and the shift in z
    corners[..., 0] = xs[:, None, None]
    corners[..., 1] = ys[:, None]
    corners[..., 2] = zs
    # Move the front, and fade that out before the load, whose own deflection depends on the mesh.
    fade = np.interp(xs, [0, L0, L0 + L1 / 2], [1, 1, 0])[:, None, None]
    corners[..., 3] = shift * fade * np.interp(corners[..., 2], [0, a - tip, a + tip, 1], [0, 1, 1, 0])

    def position(i: int, j: int, k: int) -> np.ndarray:
        ends = corners[i // 2, j // 2, k // 2], corners[(i + 1) // 2, (j + 1) // 2, (k + 1) // 2]
        share = 0.5 - 0.25 * (i - notch + k - front) if abs(i - notch) + abs(k - front) == 1 else 0.5
        x, y, z, advance = (1 - share) * ends[0] + share * ends[1]
        t = min(y / ys[1], 1)  # this weight picks the value at t = 0 out of any even quadratic
        return np.array([x, y, z + advance * ((1 - t) * (1 - 5 * t / 3) if mid_front else 1)])

    nodes: dict[tuple[int, int, int, bool], int] = {}
    bricks: dict[str, list[str]] = {grid.element: [], "C3D20": []}
    for origin in product(*(range(0, 2 * n - 2, 2) for n in corners.shape[:3])):
        if origin[0] >= 2 * len(behind) and (origin[1] >= 2 * beam_cells[0] or origin[2] >= 2 * beam_cells[1]):
            continue  # the air around the beam
        keys = [(i, j, k, i == notch == origin[0] and k < front) for i, j, k in (origin + _BRICK).tolist()]
        numbers = [str(nodes.setdefault(key, len(nodes) + 1)) for key in keys]
        # Reduced integration would hourglass under the load.
        kind = grid.element if xs[origin[0] // 2 + 1] < L0 + L1 / 2 else "C3D20"
        bricks[kind].append(f"{sum(map(len, bricks.values())) + 1},{','.join(numbers[:15])},\n{','.join(numbers[15:])}")
    places = {number: position(*key[:3]) for key, number in nodes.items()}

    def node_set(name: str, belongs) -> list[str]:
        return [f"*NSET,NSET={name}", *(str(n) for n, place in places.items() if belongs(*place))]

    def is_clamped(x: float, y: float, z: float) -> bool:
        is_far = y > ys[-1] - 1e-9 or z > zs[0, -1] - 1e-9
        return x < xs[0] + 1e-9 or (bool(grid.bulk) and is_far)

    if loading == "strip":
        held = node_set("LOAD", lambda x, y, z: x > edge - 1e-9 and z == 0)
        action = ["LOAD,3,3,1.0", "*NODE PRINT,NSET=LOAD,TOTALS=ONLY", "RF"]
    else:
        held = node_set("LOAD", lambda x, y, z: x > end - 1e-9 and y == z == 0)
        action = ["*CLOAD", "LOAD,3,0.5", "*NODE PRINT,NSET=LOAD", "U"]
    deck = [
        "*NODE",
        *(f"{n}," + ",".join(f"{c:.12e}" for c in place) for n, place in places.items()),
        *(line for kind, lines in bricks.items() for line in (f"*ELEMENT,TYPE={kind},ELSET=ALL", *lines)),
        *node_set("CLAMP", is_clamped),
        *node_set("MIDDLE", lambda x, y, z: y == 0),
        *held,
        *("*MATERIAL,NAME=M", "*ELASTIC", f"1.0,{nu}", "*SOLID SECTION,ELSET=ALL,MATERIAL=M"),
        *("*STEP", "*STATIC", "*BOUNDARY", "CLAMP,1,3", "MIDDLE,2,2", *action, "*END STEP\n"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "beam.inp").write_text("\n".join(deck))
        start = _children_seconds()
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        log = subprocess.run(["ccx", "beam"], cwd=folder, env=environment, check=True, capture_output=True, text=True)
        seconds = _children_seconds() - start
        value = float(Path(folder, "beam.dat").read_text().split()[-1])
    unknowns = int(re.search(r"number of equations\s+(\d+)", log.stdout)[1])
    return (1 / (2 * value) if loading == "strip" else value), seconds, unknowns
