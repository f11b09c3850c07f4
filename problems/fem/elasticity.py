"""Isotropic linear elasticity on prisms, with Young's modulus 1."""

from collections.abc import Callable

import numpy as np
from skfem.models.elasticity import lame_parameters

from simjury.problems.fem.prisms import Prisms


def solve_displacement(
    prisms: Prisms, nu: float, load: np.ndarray, prescribed: np.ndarray, support: np.ndarray | None = None
) -> np.ndarray:
    """The displacement field under nodal `load`, equal to `prescribed` wherever that is not NaN.

    If the section is supported, `support` is the stiffness matrix that acts on those nodes, in ascending order.
    """
    element_stiffness = _element_stiffness(prisms, nu)

    def stiffness(element: int) -> np.ndarray:
        if support is not None and element == len(prisms.volume):
            return support
        return element_stiffness(element)

    flat = (len(load), -1)
    return prisms.section.plan.solve(stiffness, load.reshape(flat), prescribed.reshape(flat)).reshape(load.shape)


def condensed_stiffness(prisms: Prisms, nu: float, held: np.ndarray) -> np.ndarray:
    """The stiffness matrix at the section's kept nodes, with the field zero at any other node where it is `held`."""
    return prisms.section.plan.condense(_element_stiffness(prisms, nu), held.reshape(len(held), -1))


def _element_stiffness(prisms: Prisms, nu: float) -> Callable[[int], np.ndarray]:
    """A function that gives an element's matrix, of which only the upper triangle counts, and overwrites the last.

    The matrices are sum-factorised: integrate over the triangle first, and then along the sweep.
    """
    lam, mu = lame_parameters(1.0, nu)
    delta = np.eye(3)
    hooke = lam * np.einsum("ik,jl->ikjl", delta, delta) + mu * (
        np.einsum("ij,kl->ikjl", delta, delta) + np.einsum("il,kj->ikjl", delta, delta)
    )
    # Each of the four factors differentiates in one direction, and multiplies a mode or its slope.
    direction = delta[[0, 1, 2, 1]]
    kind = np.eye(2)[[0, 0, 0, 1]]
    material = np.einsum("ikjl,fk,gl,fs,gt->fgijst", hooke, direction, direction, kind, kind).reshape(16, 36)
    modes = np.stack([prisms.sweep.value, prisms.sweep.slope])
    m = modes.shape[-1]
    n = prisms.section.nodes.shape[1]
    along = np.einsum("spm,tpn->pstmn", modes, modes)
    along = np.einsum("fijk,pkmn->ijpfmn", material.reshape(16, 3, 3, 4), along.reshape(-1, 4, m, m))
    # Most pairs of factors do not couple a given pair of components, so keep only those that do.
    coupled = [np.flatnonzero(used) for used in material.reshape(16, 9, 4).any(axis=-1).T]
    kernels = [along[ij // 3, ij % 3][:, used].reshape(-1, m * m) for ij, used in enumerate(coupled)]
    # Only the pairs of nodes in the upper triangle are computed. Two gathers do all of the transposing; their
    # "clip" only spares NumPy a check and a copy.
    a, b = np.triu_indices(n)
    in_gram = np.arange(len(along[0, 0]) * 16 * n * n).reshape(-1, 4, n, 4, n).swapaxes(2, 3).reshape(-1, 16, n, n)
    sources = [in_gram[:, used][..., a, b].reshape(-1, len(a)) for used in coupled]
    pair = np.zeros((n, n), int)
    pair[a, b] = range(len(a))
    parts = np.empty((9, len(a), m * m))
    matrix = np.empty((9 * n * n * m, m))
    in_parts = np.arange(parts.size // m).reshape(3, 3, -1, m)[:, :, pair].transpose(2, 0, 4, 3, 1).ravel()

    def stiffness(element: int) -> np.ndarray:
        factors = prisms.factors[element].reshape(*prisms.volume.shape[1:], 4 * n)
        gram = (factors * prisms.volume[element, :, :, None]).swapaxes(1, 2) @ factors
        for source, kernel, part in zip(sources, kernels, parts, strict=True):
            np.matmul(gram.take(source, mode="clip").T, kernel, out=part)
        return parts.reshape(-1, m).take(in_parts, axis=0, out=matrix, mode="clip").reshape(3 * n * m, -1)

    return stiffness


def stress_and_energy(gradient: np.ndarray, nu: float) -> tuple[np.ndarray, np.ndarray]:
    """Cauchy stress and strain energy density, from displacement gradients on the last two axes."""
    lam, mu = lame_parameters(1.0, nu)
    dilatation = np.trace(gradient, axis1=-2, axis2=-1)[..., None, None]
    stress = mu * (gradient + gradient.swapaxes(-1, -2)) + lam * dilatation * np.eye(3)
    return stress, 0.5 * np.einsum("...ij,...ij", stress, gradient)


def domain_j(prisms: Prisms, displacement: np.ndarray, nu: float, advance: np.ndarray) -> np.ndarray:
    """The integral of J times each sweep mode along a front that grows in z (Shih, Moran and Nakamura, 1986).

    `advance` holds the nodal values of the virtual crack extension q: 1 at the front, 0 far from it.
    """
    section = prisms.section
    near = np.flatnonzero(advance[section.nodes].any(axis=1))
    gradient = prisms.gradient(displacement, near)
    stress, energy = stress_and_energy(gradient, nu)
    flux = np.einsum("...ij,...i->...j", stress, gradient[..., 2])
    flux[..., 2] -= energy
    grad_q = prisms.gradient(advance[:, None, None] * np.eye(len(prisms.sweep.one)), near)
    return np.einsum("epqj,epqmj->m", flux * prisms.volume[near, ..., None], grad_q)
