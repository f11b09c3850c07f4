"""Isotropic linear elasticity on prisms, with Young's modulus 1."""

import numpy as np
from skfem.models.elasticity import lame_parameters

from simjury.problems.fem.prisms import Prisms

# Each of the four `Prisms.factors` differentiates in one direction, and multiplies a mode (0) or its slope (1).
_FACTOR_DIRECTIONS = [0, 1, 2, 1]
_FACTOR_MULTIPLIES = [0, 0, 0, 1]
_FACTORS = len(_FACTOR_DIRECTIONS)
_FACTOR_PAIRS = _FACTORS**2
_COMPONENT_PAIRS = 9


def solve_displacement(
    prisms: Prisms, nu: float, load: np.ndarray, prescribed: np.ndarray, support: np.ndarray | None = None
) -> np.ndarray:
    """The displacement field under nodal `load`, equal to `prescribed` wherever that is not NaN.

    If the section is supported, `support` is the stiffness matrix that acts on those nodes, in ascending order.
    """
    element_stiffness = _ElementStiffness(prisms, nu)

    def stiffness(element: int) -> np.ndarray:
        if support is not None and element == len(prisms.volume):
            return support
        return element_stiffness(element)

    flat = (len(load), -1)
    displacement = prisms.section.plan.solve(stiffness, load.reshape(flat), prescribed.reshape(flat))
    return displacement.reshape(load.shape)


def condensed_stiffness(prisms: Prisms, nu: float, held: np.ndarray) -> np.ndarray:
    """The stiffness matrix at the section's kept nodes, with the field zero at any other node where it is `held`."""
    return prisms.section.plan.condense(_ElementStiffness(prisms, nu), held.reshape(len(held), -1))


class _ElementStiffness:
    """Call it for an element's stiffness matrix. Only the upper triangle counts, and each call overwrites the last.

    The matrices are sum-factorised: integrate over the triangle first, and then along the sweep. Only the pairs of
    nodes in the upper triangle are computed, and two gathers do all of the transposing.
    """

    def __init__(self, prisms: Prisms, nu: float) -> None:
        self._prisms = prisms
        nodes = prisms.section.nodes.shape[1]
        sweep_points, modes = prisms.sweep.value.shape
        material = _moduli_by_factor(nu)
        along_sweep = _times_mode_products(material, prisms)

        # The first gather picks from the Gram matrices of the factors, once for each pair of components.
        row_nodes, column_nodes = np.triu_indices(nodes)
        node_pairs = len(row_nodes)
        positions = np.arange(sweep_points * _FACTOR_PAIRS * nodes * nodes)
        by_factors = positions.reshape(-1, _FACTORS, nodes, _FACTORS, nodes).swapaxes(2, 3)
        gram_index = by_factors.reshape(-1, _FACTOR_PAIRS, nodes, nodes)
        # Most pairs of factors do not couple a given pair of components, so keep only those that do.
        moduli = material.reshape(_FACTOR_PAIRS, _COMPONENT_PAIRS, -1)
        self._from_gram = []
        self._sweep_weights = []
        for components in range(_COMPONENT_PAIRS):
            coupled = np.flatnonzero(moduli[:, components].any(axis=-1))
            i, j = divmod(components, 3)
            self._from_gram.append(gram_index[:, coupled][..., row_nodes, column_nodes].reshape(-1, node_pairs))
            self._sweep_weights.append(along_sweep[i, j][:, coupled].reshape(-1, modes * modes))

        # The second gather orders the blocks by node, then by component, then by mode.
        self._blocks = np.empty((_COMPONENT_PAIRS, node_pairs, modes * modes))
        self._matrix = np.empty((_COMPONENT_PAIRS * nodes * nodes * modes, modes))
        pair_of_nodes = np.zeros((nodes, nodes), int)
        pair_of_nodes[row_nodes, column_nodes] = range(node_pairs)
        block_rows = np.arange(self._blocks.size // modes).reshape(3, 3, node_pairs, modes)
        self._from_blocks = block_rows[:, :, pair_of_nodes].transpose(2, 0, 4, 3, 1).ravel()
        self._modes = modes
        self._unknowns = 3 * nodes * modes

    def __call__(self, element: int) -> np.ndarray:
        volume = self._prisms.volume[element]
        factors = self._prisms.factors[element].reshape(*volume.shape, -1)
        gram = (factors * volume[:, :, None]).swapaxes(1, 2) @ factors
        # No index is out of range: "clip" only spares NumPy a check and a copy.
        for index, weights, block in zip(self._from_gram, self._sweep_weights, self._blocks, strict=True):
            np.matmul(gram.take(index, mode="clip").T, weights, out=block)
        block_rows = self._blocks.reshape(-1, self._modes)
        block_rows.take(self._from_blocks, axis=0, out=self._matrix, mode="clip")
        return self._matrix.reshape(self._unknowns, self._unknowns)


def _moduli_by_factor(nu: float) -> np.ndarray:
    """Hooke's tensor, on the axes (pair of factors, component, component, pair of mode or slope)."""
    lam, mu = lame_parameters(1.0, nu)
    delta = np.eye(3)
    volumetric = np.einsum("ik,jl->ikjl", delta, delta)
    shear = np.einsum("ij,kl->ikjl", delta, delta) + np.einsum("il,kj->ikjl", delta, delta)
    hooke = lam * volumetric + mu * shear
    direction = delta[_FACTOR_DIRECTIONS]
    multiplies = np.eye(2)[_FACTOR_MULTIPLIES]
    moduli = np.einsum("ikjl,fk,gl,fs,gt->fgijst", hooke, direction, direction, multiplies, multiplies)
    return moduli.reshape(_FACTOR_PAIRS, 3, 3, -1)


def _times_mode_products(moduli: np.ndarray, prisms: Prisms) -> np.ndarray:
    """`moduli` times each two modes, on the axes (component, component, sweep point, pair of factors, mode, mode)."""
    sweep_points, modes = prisms.sweep.value.shape
    value_and_slope = np.stack([prisms.sweep.value, prisms.sweep.slope])
    products = np.einsum("spm,tpn->pstmn", value_and_slope, value_and_slope)
    return np.einsum("fijk,pkmn->ijpfmn", moduli, products.reshape(sweep_points, -1, modes, modes))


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
    # Eshelby's energy flux in the direction of growth, which is z.
    flux = np.einsum("...ij,...i->...j", stress, gradient[..., 2])
    flux[..., 2] -= energy
    q_by_mode = advance[:, None, None] * np.eye(len(prisms.sweep.one))
    grad_q = prisms.gradient(q_by_mode, near)
    return np.einsum("epqj,epqmj->m", flux * prisms.volume[near, ..., None], grad_q)
