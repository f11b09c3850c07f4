"""High-order prisms: a triangle mesh in (x, z), swept along y.

scikit-fem supplies the two factors (elements, quadrature and numbering); this module takes their product.
A field has the shape (nodes, components, modes): `modes` are the basis functions along the sweep.
"""

from collections.abc import Sequence

import numpy as np
from skfem import Basis, Element, ElementLinePp, ElementTriP2, ElementTriP3, ElementTriP4, MeshLine, MeshTri

from simjury.problems.fem.frontal import EliminationPlan

_TRIANGLES = {3: ElementTriP3, 4: ElementTriP4}  # by their order


class Sweep:
    """The basis along the sweep, in layers between `breaks` from t = 0, tabulated as (quadrature points, modes)."""

    def __init__(self, breaks: Sequence[float], order: int) -> None:
        basis = Basis(MeshLine(np.array(breaks)), ElementLinePp(order), intorder=2 * order)
        fields = [basis.interpolate(mode) for mode in np.eye(basis.N)]
        self.value = np.stack([np.ravel(field) for field in fields], axis=1)
        self.slope = np.stack([field.grad.ravel() for field in fields], axis=1)
        self.points = np.ravel(basis.global_coordinates())
        self.weights = basis.dx.ravel()
        self.mass = self.value.T @ (self.value * self.weights[:, None])
        self.start = int(basis.nodal_dofs[0, 0])  # the only mode that is not zero at t = 0
        self.one = np.zeros(basis.N)  # the constant 1
        self.one[basis.nodal_dofs] = 1.0
        self.layer_modes = basis.element_dofs.T  # (layers, order + 1)
        self.breaks = tuple(breaks)


class Section:
    """Triangles of some `order` on a template, with nodes in the order of elimination.

    Edges that meet a `singular` vertex get their mid-node at the quarter point, which puts sqrt(r) in the
    space (Barsoum, 1976).

    A body may be solved in two parts that share a face. One is condensed onto the face, whose vertices are `kept`.
    The other is `supported` at the face's vertices by that stiffness, which its plan takes as one more element.
    """

    def __init__(
        self,
        mesh: MeshTri,
        singular: Sequence[int],
        order: int = 4,
        kept: Sequence[int] = (),
        supported: Sequence[int] = (),
    ) -> None:
        self.mesh = mesh
        self.order = order
        self._basis = Basis(mesh, _TRIANGLES[order](), intorder=2 * order)
        elements = self._basis.element_dofs.T.tolist()
        if supported:
            elements.append(self._dofs_on(supported))
        self.plan = EliminationPlan(elements, self._dofs_on(kept))
        self.size = self._basis.N
        nodes = self.plan.rank[self._basis.element_dofs.T]
        ascending = np.argsort(nodes, axis=1)
        self.nodes = np.take_along_axis(nodes, ascending, axis=1)  # (elements, nodes of one)
        self.weights = self._basis.W
        shape_functions = _tabulate(self._basis.elem, self._basis.X)
        # (elements, points, value and two reference derivatives, nodes of one element)
        self.shape = shape_functions[:, :, ascending].transpose(2, 0, 1, 3).copy()
        self._from_vertices = self._interpolation_matrix(nodes, singular)

    def interpolate(self, at_vertices: np.ndarray) -> np.ndarray:
        """Nodal values of the field that is linear in space on each triangle."""
        return self._from_vertices @ at_vertices

    def nodes_on(self, vertices: Sequence[int] | np.ndarray) -> np.ndarray:
        """The nodes of these vertices and of the edges between them."""
        return self.plan.rank[self._dofs_on(vertices)]

    def nodes_down(self, vertices: Sequence[int]) -> np.ndarray:
        """The nodes on a vertical line of vertices, in the order of increasing z."""
        nodes = self.nodes_on(vertices)
        z = self.interpolate(self.mesh.p[1])
        return nodes[np.argsort(z[nodes])]

    def _interpolation_matrix(self, element_nodes: np.ndarray, singular: Sequence[int]) -> np.ndarray:
        """The weight of each vertex in the position of each node, under the quadratic map with quarter points."""
        mesh = self.mesh
        first_ends, second_ends = mesh.facets
        towards_first = np.isin(first_ends, singular).astype(int) - np.isin(second_ends, singular)
        first_weight = (0.5 + 0.25 * towards_first)[:, None]
        vertices = np.eye(mesh.nvertices)
        mid_nodes = first_weight * vertices[first_ends] + (1 - first_weight) * vertices[second_ends]
        quadratic_nodes = np.concatenate([vertices[mesh.t], mid_nodes[mesh.t2f]])
        quadratic_shapes = _tabulate(ElementTriP2(), self._basis.elem.doflocs.T)[:, 0]
        matrix = np.zeros((self.size, mesh.nvertices))
        matrix[element_nodes] = np.einsum("nk,kev->env", quadratic_shapes, quadratic_nodes)
        return matrix

    def _dofs_on(self, vertices: Sequence[int] | np.ndarray) -> list[int]:
        """As `nodes_on`, but in scikit-fem's numbering."""
        facets = np.isin(self.mesh.facets, vertices).all(axis=0)
        return np.append(self._basis.nodal_dofs[0, list(vertices)], self._basis.facet_dofs[:, facets]).tolist()


class Prisms:
    """A section swept along y = t `width`. Its vertices go linearly from `first_z` at t = 0 to `last_z` at t = 1.

    If the sweep goes beyond t = 1, they stay at `last_z` there. Arrays at quadrature points start with the axes
    (elements, sweep points, section points).
    """

    def __init__(
        self,
        section: Section,
        sweep: Sweep,
        x: np.ndarray,
        first_z: np.ndarray,
        last_z: np.ndarray,
        width: float,
    ) -> None:
        self.section = section
        self.sweep = sweep
        self.width = width
        nodal = section.interpolate(np.stack([x, first_z, last_z - first_z], axis=1))
        # Each of these holds a value at index 0, and its two reference derivatives at 1 and 2.
        x, z, rise = np.einsum("eqdn,enc->cdeq", section.shape, nodal[section.nodes])[:, :, :, None]
        z = z + np.minimum(sweep.points, 1)[:, None] * rise
        jacobian = x[1] * z[2] - x[2] * z[1]
        self.volume = np.abs(jacobian) * section.weights * (width * sweep.weights[:, None])
        value, d1, d2 = np.moveaxis(section.shape, 2, 0)[:, :, None]
        d_dx = (z[2] / jacobian)[..., None] * d1 - (z[1] / jacobian)[..., None] * d2
        d_dz = (x[1] / jacobian)[..., None] * d2 - (x[2] / jacobian)[..., None] * d1
        # Along the sweep, the section's vertices move in z.
        incline = rise[0] * (sweep.points < 1)[:, None] / width
        d_dy = -incline[..., None] * d_dz
        # grad(N mode) = factors[:3] * mode + e_y * factors[3] * d(mode)/dt; the last two axes are (4, nodes).
        self.factors = np.stack(np.broadcast_arrays(d_dx, d_dy, d_dz, value / width), axis=3)

    def gradient(self, field: np.ndarray, elements: np.ndarray | slice = slice(None)) -> np.ndarray:
        """d(field_i)/dx_j at the quadrature points of `elements`, on the last two axes."""
        local = field[self.section.nodes[elements]]
        factors = self.factors[elements]
        value = np.moveaxis(local @ self.sweep.value.T, -1, 1)
        slope = np.moveaxis(local @ self.sweep.slope.T, -1, 1)
        gradient = factors[:, :, :, :3] @ value[:, :, None]
        gradient[:, :, :, 1] += factors[:, :, :, 3] @ slope
        return gradient.swapaxes(-1, -2)


def _tabulate(element: Element, points: np.ndarray) -> np.ndarray:
    """The shape functions on the reference triangle, with the axes (points, value and two derivatives, functions)."""
    functions = [np.vstack(element.lbasis(points, i)) for i in range(len(element.doflocs))]
    return np.array(functions).transpose(2, 1, 0)
