"""Press an indenter in and take it out again, with Young's modulus 1.

The residual surface is found by taking the contact forces off. The unloading curve is solved in contact, at three
depths.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from simjury.problems.fem.banded import BandMatrix
from simjury.problems.fem.newton import State
from simjury.problems.fem.plasticity import Plasticity, stiffened
from simjury.problems.indentation.solver.curve import LoadCurve
from simjury.problems.indentation.solver.indenter import Indenter, section_area
from simjury.problems.indentation.solver.mesh import GRADINGS, HalfSpaceMesh, graded, mesh_half_space
from simjury.problems.indentation.solver.press import Press
from simjury.problems.indentation.surface import Surface

_SAMPLES = 4  # steps in the last period of the mesh; every second one gives an unloading curve
_UNLOADING = (0.1, 0.4, 0.75)  # shares of the elastic recovery at which the load is found
_FIRST_DEPTH = 0.12  # over the greatest depth
# Steps of loading, in the logarithm of the depth.
_LONGEST_STEP = 0.4
_EARLY_STEP_EXPONENT = 1.5  # an early step grows as the depth to the power of minus this
_STEP_GROWTH = 0.35  # with the distance from the last period


@dataclass(frozen=True)
class Indent:
    """The result of one simulation. `curve` and `surface` are in units of the greatest depth."""

    curve: LoadCurve
    surface: Surface
    mesh: HalfSpaceMesh
    unloaded: State


def indent(indenter: Indenter, material: Plasticity, friction: float, level: float = 1.0) -> Indent:
    """Simulate one indent. Its results are means over the last period of the mesh, as `mesh.py` explains.

    The tip radius is in units of the greatest depth. `level` refines the mesh and the steps alike.
    """
    mesh = mesh_half_space(indenter.faces, level)
    # In the mesh's unit of length: at this depth the indenter's section has the area of a unit circle.
    full_depth = math.sqrt(math.pi / section_area(indenter.faces)) / indenter.spread / (1 + indenter.truncation)
    scaled_indenter = replace(indenter, tip_radius=indenter.tip_radius * full_depth)
    press = Press(mesh, scaled_indenter, material, friction)

    depths = full_depth * _schedule(mesh.period, GRADINGS[indenter.faces].step / level, level)
    loads, samples = _load(press, depths)
    curvature = float(np.mean((loads / depths**2)[-_SAMPLES:]))
    # A sharp tip has no length of its own, so its load is exactly proportional to the square of the depth.
    early = np.empty((0, 2))
    if indenter.tip_radius:
        early = np.c_[depths / full_depth, loads / full_depth**2][:-_SAMPLES]

    surfaces = []
    residual_depths = []
    remaining_loads = []
    for index, loaded in enumerate(samples):
        unloaded = press.release(loaded)
        depth = -loaded.tool[0]
        surface_nodes = (mesh.solid.nodes + unloaded.body.displacement)[mesh.grid[:, 0]]
        # The depth at which the indenter would just touch the unloaded surface.
        residual_depth = float(np.min(scaled_indenter.height(surface_nodes[..., 1]) - surface_nodes[..., 0]))
        surfaces.append(Surface.from_nodes(surface_nodes / depth, indenter))
        residual_depths.append(residual_depth / depth)
        if index % 2:
            lifted = press.unload(loaded, unloaded, residual_depth, _UNLOADING)
            remaining_loads.append([press.force(state) / press.force(loaded) for state in lifted])

    mean_residual_depth = float(np.mean(residual_depths))
    curve = LoadCurve.through(early, curvature, mean_residual_depth, _UNLOADING, np.mean(remaining_loads, axis=0))
    mean_heights = np.mean([surface.heights for surface in surfaces], axis=0)
    return Indent(curve, replace(surfaces[0], heights=mean_heights), mesh, unloaded)


def warm_up(faces: int, level: float) -> None:
    """Build the mesh, and call every kernel once on it."""
    solid = mesh_half_space(faces, level).solid
    material = Plasticity(0.3, np.array([0.0, 1.0]), np.ones(2))
    body = solid.at_rest(material)
    solid.deform(material, body, body.displacement, body.pressure)
    solid.tangent(material, replace(body, material=stiffened(body.material, body.material)))
    BandMatrix(1, 0).solve(np.zeros(1))


def _load(press: Press, depths: np.ndarray) -> tuple[np.ndarray, list[State]]:
    """The load at each of `depths`, and the states at the last few."""
    loads = []
    samples = []
    for state in press.load(depths, final_steps=_SAMPLES):
        loads.append(press.force(state))
        if len(loads) > len(depths) - _SAMPLES:
            samples.append(state)
    return np.array(loads), samples


def _schedule(period: float, step: float, level: float) -> np.ndarray:
    """The depths at which steps end. The last few cover one period of the mesh, about depth 1.

    The load lags by about half of the latest step, so those must be short. An earlier step's error counts in
    proportion to the volume that it displaces.
    """
    final_step = period / _SAMPLES
    window = final_step * (_SAMPLES - 1)

    def size(log_depth: np.ndarray) -> np.ndarray:
        early = np.minimum(step * np.exp(-_EARLY_STEP_EXPONENT * log_depth), _LONGEST_STEP / level)
        late = final_step + _STEP_GROWTH / level * np.maximum(-log_depth - window, 0)
        return np.minimum(late, early)

    log_depths = graded(size, 0, math.log(_FIRST_DEPTH))[::-1]
    return np.exp(window / 2 + log_depths)
