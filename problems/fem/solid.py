"""Mean-dilatation quadrilaterals and hexahedra at finite strain (Nagtegaal, Parks and Rice, 1974).

Coordinates are (z, r) in an axisymmetric solid and (z, x, y) in 3D. Each element has one pressure, which is an
unknown of its own and is condensed. If it followed from the displacements, the second-order change of volume in a
Newton step would swamp the flow stress of a soft metal.
"""

from dataclasses import dataclass

import numpy as np
from skfem import Basis, Mesh

from simjury.problems.fem.banded import BandMatrix
from simjury.problems.fem.compiled import kernel
from simjury.problems.fem.plasticity import Plasticity, Response


@dataclass(frozen=True)
class Deformed:
    """A solid in one configuration. Material points are ordered by element."""

    displacement: np.ndarray  # (nodes, dimensions)
    gradient: np.ndarray  # (points, 3, corners) of the shape functions; if axisymmetric, the third is N / r
    volume: np.ndarray  # of each point
    material: Response
    pressure: np.ndarray  # of each element: the mean Kirchhoff stress, positive in tension
    excess: np.ndarray  # of each element: the pressure that its volume implies, less `pressure`
    dilatation: np.ndarray  # (elements, corners, dimensions): d(log volume) / d(displacement)
    force: np.ndarray  # (nodes, dimensions): the internal forces, under `pressure`
    excess_force: np.ndarray  # what `excess` would add to them


class Solid:
    """Its nodes must be numbered for a narrow band. An element may repeat a node."""

    def __init__(self, mesh: Mesh) -> None:
        basis = Basis(mesh, mesh.elem(), intorder=3)
        self.nodes, self.elements = np.ascontiguousarray(mesh.p.T), np.ascontiguousarray(mesh.t.T, dtype=np.int64)
        self._axes = tuple(range(mesh.dim()))  # a tuple's length is known to the compiler
        gradient, volume = np.array([shape.grad for (shape,) in basis.basis]), basis.dx
        if mesh.dim() == 2:
            radius = np.asarray(basis.global_coordinates())[1]
            hoop = np.array([[np.asarray(shape) / radius] for (shape,) in basis.basis])
            gradient, volume = np.concatenate([gradient, hoop], axis=1), 2 * np.pi * radius * volume
        self._gradient = np.ascontiguousarray(gradient.transpose(2, 3, 1, 0)).reshape(volume.size, 3, -1)
        self._volume, self.element_volume = volume.ravel(), volume.sum(axis=1)
        self._matrix = BandMatrix(self.nodes.size, mesh.dim() * (int(np.ptp(self.elements, axis=1).max()) + 1) - 1)

    def at_rest(self, material: Plasticity) -> Deformed:
        unit = np.tile(np.eye(3), (len(self._volume), 1, 1))
        response = material.respond(unit, unit, np.zeros(len(unit)))
        still, pressure = np.zeros_like(self.nodes), np.zeros(len(self.elements))
        return self._loaded(material, still, self._gradient, self._volume, response, pressure)

    def deform(self, material: Plasticity, start: Deformed, step: np.ndarray, pressure: np.ndarray) -> Deformed | None:
        """One increment of displacement from `start`. None if that turns an element inside out."""
        deformation, gradient = np.empty_like(start.material.stretch), np.empty_like(start.gradient)
        volume = np.empty_like(start.volume)
        _move(self._axes, self.elements, step, start.gradient, start.volume, deformation, gradient, volume)
        if not volume.min() > 0:
            return None
        response = material.respond(deformation, start.material.stretch, start.material.plastic_strain)
        return self._loaded(material, start.displacement + step, gradient, volume, response, pressure)

    def tangent(self, material: Plasticity, state: Deformed) -> BandMatrix:
        """The consistent stiffness, with the pressures condensed. Each call overwrites the last one's matrix."""
        self._matrix.values.fill(0.0)
        _assemble(
            *(self._axes, self.elements, self._volume, material.bulk_modulus),
            *(state.gradient, state.volume, state.pressure, state.dilatation, *state.material[2:]),
            *(self._matrix.values, self._matrix.stride),
        )
        return self._matrix

    def pressure_after(self, material: Plasticity, state: Deformed, change: np.ndarray) -> np.ndarray:
        """The pressures after a small `change` of displacement, to first order."""
        swelling = np.einsum("eak,eak->e", state.dilatation, change.take(self.elements, axis=0))
        return state.pressure + state.excess + material.bulk_modulus * swelling

    def _loaded(
        self,
        material: Plasticity,
        displacement: np.ndarray,
        gradient: np.ndarray,
        volume: np.ndarray,
        response: Response,
        pressure: np.ndarray,
    ) -> Deformed:
        excess, dilatation = np.empty_like(pressure), np.zeros((*self.elements.shape, len(self._axes)))
        results = excess, dilatation, np.zeros_like(self.nodes), np.zeros_like(self.nodes)
        _integrate(
            *(self._axes, self.elements, self._volume, material.bulk_modulus),
            *(gradient, volume, pressure, response.axes, response.stress, *results),
        )
        return Deformed(displacement, gradient, volume, response, pressure, *results)


@kernel
def _move(
    axes: tuple[int, ...],
    elements: np.ndarray,
    step: np.ndarray,
    old_gradient: np.ndarray,
    old_volume: np.ndarray,
    f: np.ndarray,
    gradient: np.ndarray,
    volume: np.ndarray,
) -> None:
    dim = len(axes)
    n = 1 << dim  # corners, and points too
    u, cofactor = np.zeros((3, n)), np.empty((3, 3))
    for e in range(len(elements)):
        for a in range(n):
            for i in range(dim):
                u[i, a] = step[elements[e, a], i]
        for p in range(e * n, e * n + n):
            for i in range(3):
                for j in range(3):
                    total = 1.0 * (i == j)
                    if dim == 3 or (i == 2) == (j == 2):
                        for a in range(n):
                            total += u[min(i, dim - 1), a] * old_gradient[p, j, a]
                    f[p, i, j] = total
            for i in range(3):
                for j in range(3):
                    k, m, r, s = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
                    cofactor[i, j] = f[p, k, r] * f[p, m, s] - f[p, k, s] * f[p, m, r]
            det = f[p, 0, 0] * cofactor[0, 0] + f[p, 0, 1] * cofactor[0, 1] + f[p, 0, 2] * cofactor[0, 2]
            volume[p] = det * old_volume[p]
            for i in range(3):
                c0, c1, c2 = cofactor[i, 0] / det, cofactor[i, 1] / det, cofactor[i, 2] / det
                for a in range(n):
                    gradient[p, i, a] = (
                        c0 * old_gradient[p, 0, a] + c1 * old_gradient[p, 1, a] + c2 * old_gradient[p, 2, a]
                    )


@kernel
def _integrate(
    axes: tuple[int, ...],
    elements: np.ndarray,
    rest_volume: np.ndarray,
    bulk: float,
    gradient: np.ndarray,
    volume: np.ndarray,
    pressure: np.ndarray,
    principal: np.ndarray,
    stress: np.ndarray,
    excess: np.ndarray,
    dilatation: np.ndarray,
    force: np.ndarray,
    excess_force: np.ndarray,
) -> None:
    dim = len(axes)
    n = 1 << dim
    deviatoric, swelling = np.empty((3, n)), np.empty((3, n))
    for e in range(len(elements)):
        before = after = 0.0
        deviatoric.fill(0.0)
        swelling.fill(0.0)
        for p in range(e * n, e * n + n):
            before, after = before + rest_volume[p], after + volume[p]
            for i in range(3):
                t0 = t1 = t2 = 0.0
                for m in range(3):
                    part = rest_volume[p] * stress[p, m] * principal[p, m, i]
                    t0, t1 = t0 + part * principal[p, m, 0], t1 + part * principal[p, m, 1]
                    t2 += part * principal[p, m, 2]
                for a in range(n):
                    deviatoric[i, a] += t0 * gradient[p, 0, a] + t1 * gradient[p, 1, a] + t2 * gradient[p, 2, a]
                    swelling[i, a] += volume[p] * gradient[p, i, a]
        excess[e] = bulk * np.log(after / before) - pressure[e]
        for a in range(n):
            for i in range(3):
                node, k, rate = elements[e, a], min(i, dim - 1), swelling[i, a] / after  # hoop terms act along r
                dilatation[e, a, k] += rate
                force[node, k] += deviatoric[i, a] + before * pressure[e] * rate
                excess_force[node, k] += before * excess[e] * rate


@kernel
def _assemble(
    axes: tuple[int, ...],
    elements: np.ndarray,
    rest_volume: np.ndarray,
    bulk: float,
    gradient: np.ndarray,
    volume: np.ndarray,
    pressure: np.ndarray,
    dilatation: np.ndarray,
    principal: np.ndarray,
    stress: np.ndarray,
    secant: np.ndarray,
    softening: np.ndarray,
    shear: np.ndarray,
    matrix: np.ndarray,
    stride: int,
) -> None:
    """Each element's matrix is one product, of the velocity gradients in the principal axes and their stress rates."""
    dim = len(axes)
    n, pairs = 1 << dim, 2 * dim - 3
    size, rows = n * dim, 3 + 2 * pairs
    strains, rates = np.empty((n * rows + 1, size)), np.empty((n * rows + 1, size))
    along, local, unknowns = np.empty((3, n)), np.empty((size, size)), np.empty(size, np.uint64)
    for e in range(len(elements)):
        before = after = 0.0
        for p in range(e * n, e * n + n):
            before, after = before + rest_volume[p], after + volume[p]
        for q in range(n):
            p, row = e * n + q, q * rows
            w, mean = rest_volume[p], pressure[e] * volume[p] * before / after
            for i in range(3):
                v0, v1, v2 = principal[p, i, 0], principal[p, i, 1], principal[p, i, 2]
                for a in range(n):
                    along[i, a] = v0 * gradient[p, 0, a] + v1 * gradient[p, 1, a] + v2 * gradient[p, 2, a]
                for k in range(dim):
                    share = principal[p, i, k] + (dim == 2 and i == 2 and k == 1)
                    for a in range(n):
                        strains[row + i, k * n + a] = share * along[i, a]
            for i in range(3):
                own, loss = w * (secant[p] - stress[p, i]) - mean, w * softening[p] * stress[p, i]
                d0 = mean - w * secant[p] / 3 - loss * stress[p, 0] + own * (i == 0)
                d1 = mean - w * secant[p] / 3 - loss * stress[p, 1] + own * (i == 1)
                d2 = mean - w * secant[p] / 3 - loss * stress[p, 2] + own * (i == 2)
                for c in range(size):
                    rates[row + i, c] = d0 * strains[row, c] + d1 * strains[row + 1, c] + d2 * strains[row + 2, c]
            for i in range(pairs):
                j, at = (i + 1) % 3, row + 3 + 2 * i
                first, second = w * shear[p, i, j], w * shear[p, j, i]
                crossed = first - w * stress[p, j] - mean
                for k in range(dim):
                    vi, vj = principal[p, i, k], principal[p, j, k]
                    for a in range(n):
                        c, ij, ji = k * n + a, vi * along[j, a], vj * along[i, a]
                        strains[at, c], strains[at + 1, c] = ij, ji
                        rates[at, c], rates[at + 1, c] = first * ij + crossed * ji, second * ji + crossed * ij
        for k in range(dim):
            for a in range(n):
                unknowns[k * n + a] = elements[e, a] * dim + k
                strains[n * rows, k * n + a] = dilatation[e, a, k]
                rates[n * rows, k * n + a] = before * (bulk - pressure[e]) * dilatation[e, a, k]
        np.dot(strains.T, rates, local)
        for r in range(size):
            start = unknowns[r] * np.uint64(stride)
            for c in range(size):
                matrix[start + unknowns[c]] += local[r, c]
