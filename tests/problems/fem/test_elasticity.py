import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skfem import MeshTri

from simjury.problems.fem.elasticity import solve_displacement
from simjury.problems.fem.prisms import Prisms, Section, Sweep


@given(st.floats(-0.9, 0.49), st.integers(0, 99))
def test_skewed_prisms_pass_the_patch_test(nu, seed):
    """Under the boundary values of a uniform strain, the strain is uniform inside."""
    mesh = MeshTri().refined(1)
    section, sweep = Section(mesh, singular=[0]), Sweep([0, 0.7, 1], 3)
    x, z = mesh.p
    last_z = z * (1.5 + 0.3 * x)
    prisms = Prisms(section, sweep, x, z, last_z, width=2.0)

    t = np.linalg.lstsq(sweep.value, sweep.points)[0]
    x, z, last_z = (section.interpolate(values)[:, None] for values in (x, z, last_z))
    position = np.stack([x * sweep.one, 2 * t + 0 * x, z * sweep.one + (last_z - z) * t], axis=1)
    gradient = np.random.default_rng(seed).normal(size=(3, 3))
    exact = gradient @ position

    held = np.zeros(exact.shape, bool)
    for facet in mesh.facets[:, mesh.boundary_facets()].T:
        held[section.nodes_on(facet)] = True
    held[:, :, [sweep.start, t.argmax()]] = True
    displacement = solve_displacement(prisms, nu, 0 * exact, np.where(held, exact, np.nan))

    assert not held.all()
    assert np.abs(prisms.gradient(displacement) - gradient).max() < 1e-8
