import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skfem import Basis, ElementTriP2, MeshTri

from simjury.problems.fem.frontal import EliminationPlan


def random_matrices(basis, plan, block, rng):
    """A positive definite matrix for each element, and their assembly."""
    roots = rng.normal(size=(basis.nelems, 6 * block, 7 * block))
    matrices = roots @ roots.swapaxes(1, 2)
    dense = np.zeros((basis.N * block, basis.N * block))
    for nodes, matrix in zip(np.sort(plan.rank[basis.element_dofs.T]), matrices, strict=True):
        dofs = (nodes[:, None] * block + np.arange(block)).ravel()
        dense[np.ix_(dofs, dofs)] += matrix
    return matrices, dense


@given(st.integers(2, 5), st.integers(2, 5), st.integers(1, 3), st.integers(0, 99))
def test_agrees_with_a_dense_solve(columns, rows, block, seed):
    rng = np.random.default_rng(seed)
    basis = Basis(MeshTri.init_tensor(np.arange(columns), np.arange(rows)), ElementTriP2())
    plan = EliminationPlan(basis.element_dofs.T)
    matrices, dense = random_matrices(basis, plan, block, rng)
    load = rng.normal(size=(basis.N, block))
    prescribed = np.where(rng.random(load.shape) < 0.2, rng.normal(size=load.shape), np.nan)

    held = ~np.isnan(prescribed.ravel())
    dense[held] = np.eye(load.size)[held]
    expected = np.linalg.solve(dense, np.where(held, prescribed.ravel(), load.ravel()))

    np.testing.assert_allclose(plan.solve(lambda e: matrices[e].copy(), load, prescribed).ravel(), expected, atol=1e-9)


@given(st.integers(2, 4), st.integers(2, 4), st.integers(1, 3), st.integers(0, 99))
def test_condensing_gives_the_schur_complement(columns, rows, block, seed):
    rng = np.random.default_rng(seed)
    basis = Basis(MeshTri.init_tensor(np.arange(columns), np.arange(rows)), ElementTriP2())
    kept = rng.choice(basis.N, 4, replace=False).tolist()
    plan = EliminationPlan(basis.element_dofs.T, kept)
    matrices, dense = random_matrices(basis, plan, block, rng)
    assert sorted(plan.rank[kept]) == list(range(basis.N - 4, basis.N))

    n = (basis.N - 4) * block
    expected = dense[n:, n:] - dense[n:, :n] @ np.linalg.solve(dense[:n, :n], dense[:n, n:])
    condensed = plan.condense(lambda e: matrices[e].copy(), held=np.zeros((basis.N, block), bool))
    np.testing.assert_allclose(condensed, expected, atol=1e-9)


def test_an_indefinite_matrix_is_refused():
    plan = EliminationPlan(np.array([[0, 1], [1, 2]]))
    with pytest.raises(np.linalg.LinAlgError):
        plan.solve(lambda _: -np.eye(2), np.ones((3, 1)), np.full((3, 1), np.nan))
