"""The stress intensity factor of a notched cantilever, from a 3D solve of half of it or a 2D solve."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simjury.problems.cantilever.beam import Beam, Root
from simjury.problems.cantilever.bulk import root_stiffness
from simjury.problems.cantilever.mesh import BeamMesh, mesh_beam
from simjury.problems.fem.elasticity import domain_j, solve_displacement, stress_and_energy

_Y = 1
_Z = 2

# Writes into (nodal forces, prescribed displacements): a unit force on the whole beam, or a unit deflection.
Loading = Callable[[BeamMesh, np.ndarray, np.ndarray], None]


def indenter(mesh: BeamMesh, force: np.ndarray, prescribed: np.ndarray) -> None:
    """A force at the top centre of the free end. Half of it acts on this half."""
    force[mesh.template.load_point, _Z, mesh.prisms.sweep.start] = 0.5


def strip(mesh: BeamMesh, force: np.ndarray, prescribed: np.ndarray) -> None:
    """One vertical displacement on the top face over the last 5% of L1."""
    prescribed[mesh.template.strip, _Z] = mesh.prisms.sweep.one


LOADINGS: dict[str, Loading] = {"indenter": indenter, "strip": strip}


@dataclass(frozen=True)
class StressIntensity:
    """K / (P L1 a^0.5 b^-1 w^-2) (Liu et al., Eq. 1), with K = sqrt(J E / (1 - nu^2))."""

    y: float  # from the mean of J along the front
    y_mid: float  # from J at mid-front


def stress_intensity(beam: Beam, loading: Loading = indenter, level: int = 1, root: Root = "rigid") -> StressIntensity:
    return _solve(beam, mesh_beam(beam, level, root=root), loading)


def plane_stress_intensity(beam: Beam, loading: Loading = indenter, level: int = 1, root: Root = "rigid") -> float:
    """K / (p L1 a^0.5 b^-2) of a rectangular beam in plane strain, under a line force p (Liu et al., Fig. 4A)."""
    return _solve(beam, mesh_beam(beam, level, plane=True, root=root), loading).y / beam.w_b


def _solve(beam: Beam, mesh: BeamMesh, loading: Loading) -> StressIntensity:
    prisms, sweep = mesh.prisms, mesh.prisms.sweep
    force = np.zeros((prisms.section.size, 3, len(sweep.one)))
    prescribed = np.full_like(force, np.nan)
    root = mesh.template.root
    support = None
    if mesh.bulk is None:
        prescribed[root] = 0.0
    else:
        support = root_stiffness(mesh.bulk, prisms, root, beam.nu)
    prescribed[:, _Y, sweep.start] = 0.0
    loading(mesh, force, prescribed)
    displacement = solve_displacement(prisms, beam.nu, force, prescribed, support)

    load = 1.0
    if not force.any():  # Clapeyron: load x unit deflection / 2 is the energy of both halves
        load = 4 * np.sum(stress_and_energy(prisms.gradient(displacement), beam.nu)[1] * prisms.volume)
        if support is not None:
            at_root = displacement[np.sort(root)].ravel()
            load += 2 * at_root @ support @ at_root
    weighted_j = domain_j(prisms, displacement, beam.nu, mesh.template.advance) / prisms.width
    j = np.array([weighted_j @ sweep.one, np.linalg.solve(sweep.mass, weighted_j)[sweep.start]])
    y, y_mid = np.sqrt(j / (1 - beam.nu**2)) / (load * beam.L1_b * beam.a_b**0.5 / beam.w_b**2)
    return StressIntensity(float(y), float(y_mid))
