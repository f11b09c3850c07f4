"""The unloaded specimen as a file for ParaView."""

import tempfile
from pathlib import Path

import meshio
import numpy as np

from simjury.problems.indentation.solver.indent import Indent

_SHOWN_RADIUS = 8.0  # in contact radii: the rest of the mesh would shrink the imprint to a dot
# By the number of corners: VTK's name of the cell, and scikit-fem's corners in VTK's order.
_VTK_ORDER = {4: ("quad", [0, 1, 2, 3]), 8: ("hexahedron", [7, 4, 1, 5, 6, 2, 0, 3])}


def unloaded_as_vtu(indent: Indent, modulus_GPa: float) -> bytes:
    """The part that was solved, deformed, in units of the greatest depth, with z up. Fields are element means."""
    solid = indent.mesh.solid
    body = indent.unloaded.body
    depth = -indent.unloaded.tool[0]
    shown = np.linalg.norm(solid.nodes[solid.elements], axis=-1).max(axis=1) < _SHOWN_RADIUS
    used, cells = np.unique(solid.elements[shown], return_inverse=True)
    kind, order = _VTK_ORDER[cells.shape[1]]

    def as_xyz(vectors: np.ndarray) -> np.ndarray:
        zxy = np.pad(vectors[used], ((0, 0), (0, 3 - vectors.shape[1])))
        return zxy[:, [1, 2, 0]] / depth

    def element_means(values: np.ndarray) -> np.ndarray:
        return np.average(values.reshape(len(shown), -1), axis=1, weights=body.volume.reshape(len(shown), -1))

    von_mises = np.sqrt(1.5 * (body.material.stress**2).sum(axis=1))
    fields = {
        "plastic_strain": element_means(body.material.plastic_strain),
        "von_mises_MPa": 1000 * modulus_GPa * element_means(von_mises),
        "pressure_MPa": -1000 * modulus_GPa * body.pressure,
    }
    mesh = meshio.Mesh(
        as_xyz(solid.nodes + body.displacement),
        [(kind, cells[:, order])],
        point_data={"displacement": as_xyz(body.displacement)},
        cell_data={name: [values[shown]] for name, values in fields.items()},
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "indent.vtu")
        mesh.write(path)
        return path.read_bytes()
