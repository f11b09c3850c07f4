"""The stress intensity factor of a notched cantilever, from a 3D solve of half of it or a 2D solve."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simjury.problems.cantilever.beam import Beam, Root
from simjury.problems.cantilever.bulk import root_stiffness
from simjury.problems.cantilever.mesh import BeamMesh, mesh_beam
from simjury.problems.fem.elasticity import domain_j, solve_displacement, stress_and_energy

# Components of a field.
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
    """The dimensionless stress intensity factor of `beam`, from a 3D solve on a mesh of this `level`."""
    return _solve(beam, mesh_beam(beam, level, root=root), loading)


def plane_stress_intensity(beam: Beam, loading: Loading = indenter, level: int = 1, root: Root = "rigid") -> float:
    """K / (p L1 a^0.5 b^-2) of a rectangular beam in plane strain, under a line force p (Liu et al., Fig. 4A)."""
    return _solve(beam, mesh_beam(beam, level, plane=True, root=root), loading).y / beam.w_b


def _solve(beam: Beam, mesh: BeamMesh, loading: Loading) -> StressIntensity:
    prisms = mesh.prisms
    force = np.zeros((prisms.section.size, 3, len(prisms.sweep.one)))
    prescribed = np.full_like(force, np.nan)
    root = mesh.template.root
    support = None
    if mesh.bulk is None:
        prescribed[root] = 0.0
    else:
        support = root_stiffness(mesh.bulk, prisms, root, beam.nu)
    prescribed[:, _Y, prisms.sweep.start] = 0.0  # the plane of symmetry
    loading(mesh, force, prescribed)
    displacement = solve_displacement(prisms, beam.nu, force, prescribed, support)

    load = 1.0 if force.any() else _load_of_unit_deflection(mesh, displacement, beam.nu, support)
    k = np.sqrt(_j_integrals(mesh, displacement, beam.nu) / (1 - beam.nu**2))
    y, y_mid = k / (load * beam.L1_b * beam.a_b**0.5 / beam.w_b**2)
    return StressIntensity(float(y), float(y_mid))


def _load_of_unit_deflection(mesh: BeamMesh, displacement: np.ndarray, nu: float, support: np.ndarray | None) -> float:
    """By Clapeyron's theorem, half of the load is the strain energy of both halves of the beam and the bulk."""
    _, energy_density = stress_and_energy(mesh.prisms.gradient(displacement), nu)
    load = 4 * np.sum(energy_density * mesh.prisms.volume)
    if support is not None:
        at_root = displacement[np.sort(mesh.template.root)].ravel()
        load += 2 * at_root @ support @ at_root
    return float(load)


def _j_integrals(mesh: BeamMesh, displacement: np.ndarray, nu: float) -> np.ndarray:
    """The mean of J along the front, and its value at mid-front."""
    sweep = mesh.prisms.sweep
    j_times_modes = domain_j(mesh.prisms, displacement, nu, mesh.template.advance) / mesh.prisms.width
    mean_j = j_times_modes @ sweep.one
    j_in_modes = np.linalg.solve(sweep.mass, j_times_modes)
    return np.array([mean_j, j_in_modes[sweep.start]])
