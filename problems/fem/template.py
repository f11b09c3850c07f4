"""Template meshes: pygmsh fixes the connectivity once, and each sample only moves the vertices."""

import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any

import numpy as np
from skfem import MeshQuad, MeshTri

from simjury.engine.errors import SimjuryError
from simjury.problems.fem.system import GMSH_PACKAGES

_GMSH = threading.Lock()  # gmsh has one global model
_GIVEN_POINTS_ONLY = 3  # gmsh's "initial mesh only" algorithm


@contextmanager
def _geometry() -> Iterator[Any]:
    """A pygmsh geometry. Its own context works only in the main thread, and disables Ctrl-C."""
    try:
        import gmsh  # on demand, since it links GUI libraries that headless machines often lack
        import pygmsh
    except OSError as error:
        raise SimjuryError(
            f"gmsh cannot load a system library ({error}); on Debian or Ubuntu: apt-get install {GMSH_PACKAGES}"
        ) from error
    with _GMSH:
        gmsh.initialize(readConfigFiles=False, interruptible=False)
        try:
            yield pygmsh.geo.Geometry()
        finally:
            gmsh.finalize()
            # gmsh leaves SIGPIPE fatal, so a write to a closed pipe would end the process without a word.
            with suppress(ValueError):  # only the main thread may put that back
                signal.signal(signal.SIGPIPE, signal.getsignal(signal.SIGPIPE))


def triangulate(points: np.ndarray, outline: Sequence[int], edges: Iterable[tuple[int, int]]) -> np.ndarray:
    """Triangles (3, n) on exactly these `points` (m, 2), inside `outline`, that keep all of `edges`."""
    boundary = list(pairwise([*outline, outline[0]]))
    inner = sorted(_undirected(edges) - _undirected(boundary))
    with _geometry() as geometry:
        corners = [geometry.add_point([*point, 0.0]) for point in points]
        lines = [geometry.add_line(corners[i], corners[j]) for i, j in boundary + inner]
        surface = geometry.add_plane_surface(geometry.add_curve_loop(lines[: len(boundary)]))
        for line in lines:  # with two points on each, gmsh does not divide them
            geometry.set_transfinite_curve(line, 2, "Progression", 1.0)
        for line in lines[len(boundary) :]:
            geometry.in_surface(line, surface)
        mesh = geometry.generate_mesh(dim=2, algorithm=_GIVEN_POINTS_ONLY)
    # gmsh numbers the points in its own way.
    distances = np.linalg.norm(mesh.points[:, None, :2] - points, axis=-1)
    given_index = distances.argmin(axis=1)
    return np.ascontiguousarray(given_index[mesh.cells_dict["triangle"]].T)


def _undirected(edges: Iterable[tuple[int, int]]) -> set[tuple[int, int]]:
    return {(min(edge), max(edge)) for edge in edges}


def quadrangulate(rows: int, columns: int) -> MeshQuad:
    """A transfinite block of so many quadrilaterals. Each vertex's coordinates are its row and its column."""
    with _geometry() as geometry:
        block = geometry.add_rectangle(0.0, rows, 0.0, columns, 0.0)
        for line, count in zip(block.lines, (rows, columns, rows, columns), strict=True):
            geometry.set_transfinite_curve(line, count + 1, "Progression", 1.0)
        geometry.set_transfinite_surface(block.surface, "Left", [])
        geometry.set_recombined_surfaces([block.surface])
        mesh = geometry.generate_mesh(dim=2)
    return MeshQuad(mesh.points[:, :2].T.round().copy(), mesh.cells_dict["quad"].T.copy())


def refine(mesh: MeshTri, times: int) -> tuple[MeshTri, np.ndarray]:
    """The mesh with every edge halved `times` times, and the weights of the original vertices in each of its own."""
    weights = np.eye(mesh.nvertices)
    for _ in range(times):
        weights = np.vstack([weights, weights[mesh.facets].mean(axis=0)])
        mesh = mesh.refined()
    return mesh, weights


def vertices_between(weights: np.ndarray, points: Sequence[int]) -> list[int]:
    """The vertices of a refined mesh that are among these original `points`, or lie on the edges between them.

    `weights` is from `refine`.
    """
    return np.flatnonzero(weights[:, points].sum(axis=1) == 1).tolist()
