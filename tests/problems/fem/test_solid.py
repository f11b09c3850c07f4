import numpy as np
import pytest
from skfem import MeshHex, MeshQuad

from simjury.problems.fem.plasticity import Plasticity
from simjury.problems.fem.solid import Solid

METAL = Plasticity(0.3, np.array([0, 1.0]), np.array([0.01, 0.05]))
EDGE = np.linspace(0, 1, 3)
MESHES = [MeshQuad.init_tensor(EDGE, EDGE), MeshHex.init_tensor(EDGE, EDGE, EDGE)]


def balanced(solid, start, step):
    """With the pressures that the volumes imply."""
    return solid.deform(METAL, start, step, solid.deform(METAL, start, step, 0 * start.pressure).excess)


@pytest.mark.parametrize("mesh", MESHES)
@pytest.mark.parametrize("size", [1e-4, 0.02])
def test_the_tangent_is_the_derivative_of_the_forces(mesh, size):
    solid, rng = Solid(mesh), np.random.default_rng(0)
    first, second, direction = rng.normal(size=(3, *solid.nodes.shape))
    start = balanced(solid, solid.at_rest(METAL), size * first)
    more, less = (balanced(solid, start, size * second + h * direction).force for h in (1e-7, -1e-7))
    band = solid.tangent(METAL, balanced(solid, start, size * second))
    i, j = np.indices((band.size, band.size))
    dense = np.where(abs(i - j) <= band.width, band.values[i * band.stride + j], 0)
    assert dense @ direction.ravel() == pytest.approx((more - less).ravel() / 2e-7, abs=1e-6)


@pytest.mark.parametrize(("mesh", "area"), [(MESHES[0], np.pi), (MESHES[1], 1)])
def test_a_small_uniform_stretch_takes_the_force_of_hookes_law(mesh, area):
    solid = Solid(mesh)
    force = balanced(solid, solid.at_rest(METAL), 1e-6 * solid.nodes * [1, -0.3, -0.3][: mesh.dim()]).force
    assert force[solid.nodes[:, 0] == 1, 0].sum() == pytest.approx(1e-6 * area, rel=1e-5)
    assert force[:, 1:] == pytest.approx(0, abs=1e-11)


def test_an_element_turned_inside_out_gives_no_state():
    solid = Solid(MESHES[0])
    rest = solid.at_rest(METAL)
    assert solid.deform(METAL, rest, solid.nodes * [-2, 0], rest.pressure) is None
