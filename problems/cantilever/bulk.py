"""The elastic bulk that a milled beam is joined to, as a stiffness matrix on the beam's root.

A rigid clamp beside the notch holds the crack shut, so it gives too low a stress intensity for a milled beam.

The bulk is a quarter-space of the beam's material: flush with the top face, behind the root, wide and deep. It is
meshed with cubic prisms that continue the beam's layers sideways, and are graded towards the re-entrant edges, where
stress is singular. It is condensed onto the root, so the beam's solve takes it as one more element.

At mesh level 1 it reaches 2.5 diagonals of the beam's section backwards and down, and 1.6 sideways. Level 2 takes 16
and 12, so the difference between the levels includes the effect of that size. `mesh.py` sets these.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.polynomial.legendre import Legendre, legvander
from scipy.linalg import cholesky, solve_triangular
from skfem import MeshTri

from simjury.problems.fem.elasticity import condensed_stiffness
from simjury.problems.fem.prisms import Prisms, Section
from simjury.problems.fem.template import refine, triangulate, vertices_between

_ORDER = 3  # of the triangles. Quadratic ones are 2% off, and quartic ones make a solve 1.7 times as slow.
_COARSE_LINES = 2  # the farthest lines have a half and a quarter of the stations


@dataclass(frozen=True)
class BulkTemplate:
    """Vertices lie on vertical lines, as in the beam's template. Line 0 has the root, and goes on below it."""

    section: Section
    line: np.ndarray  # of each control point
    station: np.ndarray  # its place in the list of depths
    vertex_weights: np.ndarray  # (vertices, control points): each vertex as a mean of control points
    root: np.ndarray  # the nodes that the beam is joined to, from the top face down
    far: np.ndarray  # the nodes of the back and the bottom, which are clamped


@dataclass(frozen=True)
class BulkMesh:
    """A template of the bulk, morphed to one specimen."""

    template: BulkTemplate
    prisms: Prisms


@lru_cache(maxsize=16)
def build_bulk_template(along_root: int, below: int, behind: int, level: int) -> BulkTemplate:
    """A template with so many intervals along the root, below it and behind it, halved `level` - 1 times."""
    bottom = along_root + below

    def stations(line: int) -> list[int]:
        halvings = max(0, line - behind + _COARSE_LINES)
        stride = 2**halvings
        return [k for k in range(bottom + 1) if (k - along_root) % stride == 0 or k in (0, bottom)]

    places = [(line, station) for line in range(behind + 1) for station in stations(line)]
    point = {place: index for index, place in enumerate(places)}
    drawn = np.array(places, float)

    def down(line: int) -> list[int]:
        """The control points of a line, from the top."""
        return [point[line, station] for station in stations(line)]

    top = [point[line, 0] for line in range(behind + 1)]
    floor = [point[line, bottom] for line in range(behind, -1, -1)]
    outline = [*top[:-1], *down(behind)[:-1], *floor[:-1], *down(0)[:0:-1]]
    edges = [edge for line in range(behind + 1) for edge in pairwise(down(line))]
    coarse = MeshTri(drawn.T.copy(), triangulate(drawn, outline, edges))
    mesh, vertex_weights = refine(coarse, level - 1)
    root = vertices_between(vertex_weights, down(0)[: along_root + 1])
    # The beam has quarter-point elements at both ends of the root, and the nodes must match.
    section = Section(mesh, singular=[point[0, 0], point[0, along_root]], order=_ORDER, kept=root)
    far = [section.nodes_on(vertices_between(vertex_weights, side)) for side in (down(behind), floor)]
    return BulkTemplate(
        section,
        line=np.array(places)[:, 0],
        station=np.array(places)[:, 1],
        vertex_weights=vertex_weights,
        root=section.nodes_down(root),
        far=np.concatenate(far),
    )


def root_stiffness(bulk: BulkMesh, beam: Prisms, root: np.ndarray, nu: float) -> np.ndarray:
    """The bulk's stiffness matrix for the unknowns of `beam` at its nodes `root`, which run from the top face down.

    Its rows are in the order of a field's values: by ascending node, then by component, then by mode.
    """
    sweep = bulk.prisms.sweep
    held = np.zeros((bulk.template.section.size, 3, len(sweep.one)), bool)
    held[bulk.template.far] = True
    held[:, 1, sweep.start] = True  # the plane of symmetry
    stiffness = condensed_stiffness(bulk.prisms, nu, held)

    # The bulk's first layers are the beam's. Beside those, the face that has the root is free.
    beam_modes = np.empty(len(beam.sweep.one), int)
    beam_modes[beam.sweep.layer_modes] = sweep.layer_modes[: len(beam.sweep.layer_modes)]
    unknowns = np.arange(len(stiffness)).reshape(-1, 3, len(sweep.one))
    root_among_kept = bulk.template.root - bulk.template.root.min()
    joined = unknowns[root_among_kept][..., beam_modes]
    stiffness = _condense(stiffness, joined.ravel())

    transfer = _transfer(len(root), beam.section.order)[:, np.argsort(root)]
    block = joined[0].size  # the unknowns of one node
    by_node = stiffness.reshape(len(transfer), block, len(transfer), block)
    at_beam_nodes = np.einsum("ai,ambn,bj->imjn", transfer, by_node, transfer, optimize=True)
    return at_beam_nodes.reshape(len(root) * block, -1)


def _condense(stiffness: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The stiffness at the unknowns `kept`, in that order, when the others are free of load."""
    free = np.setdiff1d(np.arange(len(stiffness)), kept)
    factor = cholesky(stiffness[np.ix_(free, free)], lower=True)
    coupling = solve_triangular(factor, stiffness[np.ix_(free, kept)], lower=True)
    return stiffness[np.ix_(kept, kept)] - coupling.T @ coupling


def _transfer(beam_nodes: int, beam_order: int) -> np.ndarray:
    """The matrix that gives the bulk's nodal values down the root from the beam's, which are of a higher order.

    On each edge the two agree at the Gauss-Lobatto points of the bulk's order. Their difference then does no work
    against a linear traction, so the joint passes the patch test.
    """
    lobatto = np.r_[-1, Legendre.basis(_ORDER).deriv().roots(), 1]
    to_lobatto = _interpolation(np.linspace(-1, 1, beam_order + 1), lobatto)
    on_one_edge = _interpolation(lobatto, np.linspace(-1, 1, _ORDER + 1)) @ to_lobatto
    edges = beam_nodes // beam_order
    transfer = np.zeros((edges * _ORDER + 1, beam_nodes))
    for edge in range(edges):
        rows = slice(edge * _ORDER, (edge + 1) * _ORDER + 1)
        columns = slice(edge * beam_order, (edge + 1) * beam_order + 1)
        transfer[rows, columns] = on_one_edge
    return transfer


def _interpolation(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The matrix that gives a polynomial's values at the points `target` from those at the points `source`."""
    degree = len(source) - 1
    return legvander(target, degree) @ np.linalg.inv(legvander(source, degree))
