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

_Vector = tuple[float, float, float]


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
    """A mesh of quadrilaterals (axisymmetric) or hexahedra, with its internal forces and its tangent stiffness.

    The nodes must be numbered for a narrow band. An element may repeat a node.
    """

    def __init__(self, mesh: Mesh) -> None:
        basis = Basis(mesh, mesh.elem(), intorder=3)
        self.nodes = np.ascontiguousarray(mesh.p.T)
        self.elements = np.ascontiguousarray(mesh.t.T, dtype=np.int64)
        self.first_nodes = self.elements.min(axis=1)
        self._axes = tuple(range(mesh.dim()))  # a tuple's length is known to the compiler
        gradient = np.array([shape.grad for (shape,) in basis.basis])
        volume = basis.dx
        if mesh.dim() == 2:
            radius = np.asarray(basis.global_coordinates())[1]
            hoop = np.array([[np.asarray(shape) / radius] for (shape,) in basis.basis])
            gradient = np.concatenate([gradient, hoop], axis=1)
            volume = 2 * np.pi * radius * volume
        self._gradient = np.ascontiguousarray(gradient.transpose(2, 3, 1, 0)).reshape(volume.size, 3, -1)
        self._volume = volume.ravel()
        self.element_volume = volume.sum(axis=1)
        nodes_spanned = int(np.ptp(self.elements, axis=1).max()) + 1
        self._matrix = BandMatrix(self.nodes.size, width=mesh.dim() * nodes_spanned - 1)

    def at_rest(self, material: Plasticity) -> Deformed:
        """The solid before any load."""
        unit = np.tile(np.eye(3), (len(self._volume), 1, 1))
        response = material.respond(unit, unit, np.zeros(len(unit)))
        displacement = np.zeros_like(self.nodes)
        pressure = np.zeros(len(self.elements))
        return self._with_forces(material, displacement, self._gradient, self._volume, response, pressure)

    def deform(self, material: Plasticity, start: Deformed, step: np.ndarray, pressure: np.ndarray) -> Deformed | None:
        """One increment of displacement from `start`. None if that turns an element inside out."""
        deformation = np.empty_like(start.material.stretch)
        gradient = np.empty_like(start.gradient)
        volume = np.empty_like(start.volume)
        _move(self._axes, self.elements, step, start.gradient, start.volume, deformation, gradient, volume)
        if not volume.min() > 0:
            return None
        response = material.respond(deformation, start.material.stretch, start.material.plastic_strain)
        return self._with_forces(material, start.displacement + step, gradient, volume, response, pressure)

    def tangent(self, material: Plasticity, state: Deformed, first: int = 0) -> BandMatrix:
        """The consistent stiffness, with the pressures condensed.

        Each call overwrites the last one's matrix, in the rows of the nodes from `first` on.
        """
        self._matrix.clear(first * len(self._axes))
        response = state.material
        _assemble(
            self._axes,
            self.elements,
            self._volume,
            material.bulk_modulus,
            state.gradient,
            state.volume,
            state.pressure,
            state.dilatation,
            response.axes,
            response.stress,
            response.secant,
            response.softening,
            response.shear,
            self._matrix.values,
            self._matrix.stride,
            first,
        )
        return self._matrix

    def pressure_after(self, material: Plasticity, state: Deformed, change: np.ndarray) -> np.ndarray:
        """The pressures after a small `change` of displacement, to first order."""
        swelling = np.einsum("eak,eak->e", state.dilatation, change.take(self.elements, axis=0))
        return state.pressure + state.excess + material.bulk_modulus * swelling

    def _with_forces(
        self,
        material: Plasticity,
        displacement: np.ndarray,
        gradient: np.ndarray,
        volume: np.ndarray,
        response: Response,
        pressure: np.ndarray,
    ) -> Deformed:
        """The configuration that these arrays describe, completed by its internal forces."""
        excess = np.empty_like(pressure)
        dilatation = np.zeros((*self.elements.shape, len(self._axes)))
        force = np.zeros_like(self.nodes)
        excess_force = np.zeros_like(self.nodes)
        _integrate(
            self._axes,
            self.elements,
            self._volume,
            material.bulk_modulus,
            gradient,
            volume,
            pressure,
            response.axes,
            response.stress,
            excess,
            dilatation,
            force,
            excess_force,
        )
        return Deformed(displacement, gradient, volume, response, pressure, excess, dilatation, force, excess_force)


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
    """Fill in the deformation gradient `f` of a `step` at each point, and the `gradient` and `volume` after it."""
    dim = len(axes)
    n = 1 << dim  # the corners of an element, and its points too
    u = np.zeros((3, n))  # the step at the corners
    cofactor = np.empty((3, 3))
    for e in range(len(elements)):
        for a in range(n):
            for i in range(dim):
                u[i, a] = step[elements[e, a], i]
        for p in range(e * n, e * n + n):
            for i in range(3):
                for j in range(3):
                    total = 1.0 * (i == j)
                    if dim == 3 or (i == 2) == (j == 2):  # the hoop direction has no shear
                        for a in range(n):
                            total += u[min(i, dim - 1), a] * old_gradient[p, j, a]
                    f[p, i, j] = total
            for i in range(3):
                for j in range(3):
                    k = (i + 1) % 3
                    m = (i + 2) % 3
                    r = (j + 1) % 3
                    s = (j + 2) % 3
                    cofactor[i, j] = f[p, k, r] * f[p, m, s] - f[p, k, s] * f[p, m, r]
            det = f[p, 0, 0] * cofactor[0, 0] + f[p, 0, 1] * cofactor[0, 1] + f[p, 0, 2] * cofactor[0, 2]
            volume[p] = det * old_volume[p]
            for i in range(3):
                c0 = cofactor[i, 0] / det
                c1 = cofactor[i, 1] / det
                c2 = cofactor[i, 2] / det
                for a in range(n):
                    gradient[p, i, a] = (
                        c0 * old_gradient[p, 0, a] + c1 * old_gradient[p, 1, a] + c2 * old_gradient[p, 2, a]
                    )


@kernel
def _integrate(
    axes: tuple[int, ...],
    elements: np.ndarray,
    rest_volume: np.ndarray,
    bulk_modulus: float,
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
    """Fill in `excess`, and add to `dilatation`, `force` and `excess_force`. These are the fields of `Deformed`."""
    dim = len(axes)
    n = 1 << dim
    deviatoric = np.empty((3, n))
    swelling = np.empty((3, n))
    for e in range(len(elements)):
        element_rest_volume = element_volume = 0.0
        deviatoric.fill(0.0)
        swelling.fill(0.0)
        for p in range(e * n, e * n + n):
            element_rest_volume = element_rest_volume + rest_volume[p]
            element_volume = element_volume + volume[p]
            for i in range(3):
                t0 = t1 = t2 = 0.0  # row i of the stress deviator in the global axes, times the volume
                for m in range(3):
                    part = rest_volume[p] * stress[p, m] * principal[p, m, i]
                    t0 = t0 + part * principal[p, m, 0]
                    t1 = t1 + part * principal[p, m, 1]
                    t2 += part * principal[p, m, 2]
                for a in range(n):
                    deviatoric[i, a] += t0 * gradient[p, 0, a] + t1 * gradient[p, 1, a] + t2 * gradient[p, 2, a]
                    swelling[i, a] += volume[p] * gradient[p, i, a]
        excess[e] = bulk_modulus * np.log(element_volume / element_rest_volume) - pressure[e]
        for a in range(n):
            for i in range(3):
                node = elements[e, a]
                k = min(i, dim - 1)
                rate = swelling[i, a] / element_volume  # hoop terms act along r
                dilatation[e, a, k] += rate
                force[node, k] += deviatoric[i, a] + element_rest_volume * pressure[e] * rate
                excess_force[node, k] += element_rest_volume * excess[e] * rate


@kernel
def _assemble(
    axes: tuple[int, ...],
    elements: np.ndarray,
    rest_volume: np.ndarray,
    bulk_modulus: float,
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
    first: int,
) -> None:
    """Add the tangent stiffness to the band `matrix`, in the rows of the nodes from `first` on.

    Each element's matrix is one product: of the velocity gradients in the principal axes (`strains`) and their stress
    rates (`rates`). Both have a column for each unknown, some rows for each point, and a last row for the volume.
    """
    dim = len(axes)
    n = 1 << dim
    size = n * dim
    rows = 4 * dim - 3  # at each point: three normal components, and two or six of shear
    strains = np.empty((n * rows + 1, size))
    rates = np.empty((n * rows + 1, size))
    local = np.empty((size, size))
    g = np.empty((3, size))  # the gradient of each unknown's shape function
    unit = np.empty((3, size))  # the direction in which each unknown moves
    for c in range(size):  # of an element's unknowns, which are ordered by corner
        for i in range(3):
            unit[i, c] = c % dim == min(i, dim - 1)  # hoop terms act along r
    for e in range(len(elements)):
        element_rest_volume = element_volume = 0.0
        last = 0
        for q in range(n):
            element_rest_volume = element_rest_volume + rest_volume[e * n + q]
            element_volume = element_volume + volume[e * n + q]
            last = max(last, elements[e, q])
        if last < first:
            continue
        for q in range(n):
            p = e * n + q
            row = q * rows
            w = rest_volume[p]
            mean = pressure[e] * volume[p] * element_rest_volume / element_volume
            for i in range(3):
                for a in range(n):
                    for k in range(dim):
                        g[i, a * dim + k] = gradient[p, i, a]
            # The principal axes and stresses, and the moduli in those axes, weighted by the point's volume.
            x = _row(principal, p, 0)
            y = _row(principal, p, 1)
            z = _row(principal, p, 2)
            s = stress[p, 0], stress[p, 1], stress[p, 2]
            own = w * secant[p] - mean
            common = mean - w * secant[p] / 3
            loss = w * softening[p]
            xy = w * shear[p, 0, 1]
            yx = w * shear[p, 1, 0]
            yz = w * shear[p, 1, 2]
            zy = w * shear[p, 2, 1]
            zx = w * shear[p, 2, 0]
            xz = w * shear[p, 0, 2]
            cross_xy = xy - w * s[1] - mean
            cross_yz = yz - w * s[2] - mean
            cross_zx = zx - w * s[0] - mean
            for c in range(size):  # with no loop inside it, so that it becomes vector instructions
                moved = (unit[0, c], unit[1, c], unit[2, c])
                slope = (g[0, c], g[1, c], g[2, c])
                ux = _dot(x, moved)
                uy = _dot(y, moved)
                uz = _dot(z, moved)
                dx = _dot(x, slope)
                dy = _dot(y, slope)
                dz = _dot(z, slope)
                normal = ux * dx, uy * dy, uz * dz
                swelling = common * (normal[0] + normal[1] + normal[2])
                flow = loss * _dot(s, normal)
                strains[row, c], strains[row + 1, c], strains[row + 2, c] = normal
                rates[row, c] = swelling - flow * s[0] + (own - w * s[0]) * normal[0]
                rates[row + 1, c] = swelling - flow * s[1] + (own - w * s[1]) * normal[1]
                rates[row + 2, c] = swelling - flow * s[2] + (own - w * s[2]) * normal[2]
                _shear(strains, rates, row + 3, c, ux * dy, uy * dx, xy, yx, cross_xy)
                if dim == 3:
                    _shear(strains, rates, row + 5, c, uy * dz, uz * dy, yz, zy, cross_yz)
                    _shear(strains, rates, row + 7, c, uz * dx, ux * dz, zx, xz, cross_zx)
        for a in range(n):
            for k in range(dim):
                strains[n * rows, a * dim + k] = dilatation[e, a, k]
                rates[n * rows, a * dim + k] = element_rest_volume * (bulk_modulus - pressure[e]) * dilatation[e, a, k]
        np.dot(strains.T, rates, local)
        for r in range(size):
            node = elements[e, r // dim]
            if node >= first:
                for a in range(n):
                    start = np.uint64((node * dim + r % dim) * stride + elements[e, a] * dim)
                    for k in range(dim):
                        matrix[start + np.uint64(k)] += local[r, a * dim + k]


@kernel
def _row(matrices: np.ndarray, p: int, i: int) -> _Vector:
    return matrices[p, i, 0], matrices[p, i, 1], matrices[p, i, 2]


@kernel
def _dot(u: _Vector, v: _Vector) -> float:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


@kernel
def _shear(
    strains: np.ndarray,
    rates: np.ndarray,
    row: int,
    c: int,
    ij: float,
    ji: float,
    ijij: float,
    jiji: float,
    ijji: float,
) -> None:
    """The two rows of the velocity gradients `ij` and `ji`, under the moduli of those indices."""
    strains[row, c] = ij
    strains[row + 1, c] = ji
    rates[row, c] = ijij * ij + ijji * ji
    rates[row + 1, c] = jiji * ji + ijji * ij
