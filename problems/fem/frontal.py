"""Multifrontal Cholesky for meshes of few, large elements.

A high-order element matrix is already a dense front, so the global matrix is never assembled: patches of
elements are merged in pairs and their inner nodes condensed with LAPACK. The merge order depends on the
connectivity alone, so one plan serves every morph of a template. SciPy's banded and SuperLU solvers cannot
reuse a plan and take several times as long here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

_RIGID = 1e30  # a spring this stiff imposes a value to round-off


class _Run(NamedTuple):
    """Consecutive nodes of a patch's rim that stay consecutive in the front that takes it in."""

    source: int
    target: int
    length: int
    in_rim: int  # whether `target` counts from the front's rim or from its inner nodes


@dataclass(frozen=True)
class _Front:
    nodes: np.ndarray  # ascending; the first `inner` are eliminated here
    inner: int
    children: tuple[tuple[int, list[_Run]], ...]  # the index of each merged patch, and where its rim goes


class EliminationPlan:
    """The order in which to condense a mesh whose elements have the nodes `connectivity` (elements, k).

    Nodes are renumbered in the order of elimination: `rank[old]` is the new number.
    """

    def __init__(self, connectivity: np.ndarray) -> None:
        merges = _merge_patches(connectivity)
        self.rank = np.argsort([node for _, inner, _ in merges for node in sorted(inner)])
        self._fronts: list[_Front] = []
        for children, inner, rim in merges:
            nodes = np.sort(self.rank[list(inner | rim)])
            placed = tuple((child, _runs(nodes, len(inner), self._fronts[child])) for child in children)
            self._fronts.append(_Front(nodes, len(inner), placed))

    def solve(
        self, element_matrix: Callable[[int], np.ndarray], load: np.ndarray, prescribed: np.ndarray
    ) -> np.ndarray:
        """Solve K u = `load` (nodes, block), with u = `prescribed` wherever that is not NaN.

        `element_matrix(e)` is symmetric, with the element's nodes in ascending rank, `block` unknowns each.
        """
        block = load.shape[1]
        springs = np.where(np.isnan(prescribed), 0.0, _RIGID)
        u = load + springs * np.nan_to_num(prescribed)
        # One allocation for all factors: many small ones cost a quarter of the time in page faults.
        sizes = [front.inner * len(front.nodes) * block**2 for front in self._fronts]
        storage = np.split(np.zeros(sum(sizes)), np.cumsum(sizes))
        condensed: dict[int, np.ndarray] = {}
        factors = []
        for index, front in enumerate(self._fronts):
            inner, rim = front.nodes[: front.inner], front.nodes[front.inner :]
            n, m = len(inner) * block, len(rim) * block
            pivot = storage[index][: n * n].reshape(n, n).T
            coupling = storage[index][n * n :].reshape(n, m).T
            if front.children:
                rest = np.zeros((m, m), order="F")
                for child, runs in front.children:
                    _add_lower((pivot, coupling, rest), condensed.pop(child), runs, block)
            else:
                matrix = element_matrix(index).T
                pivot[:], coupling[:], rest = matrix[:n, :n], matrix[n:, :n], matrix[n:, n:]
            pivot[range(n), range(n)] += springs[inner].ravel()
            if lapack.dpotrf(pivot, lower=1, overwrite_a=1)[1]:
                raise np.linalg.LinAlgError("the stiffness matrix is not positive definite")
            # Inverting the small triangle and multiplying is faster than OpenBLAS's triangular solve.
            inverse, _ = lapack.dtrtri(pivot, lower=1, overwrite_c=1)
            if m:
                blas.dtrmm(1.0, inverse, coupling, side=1, lower=1, trans_a=1, overwrite_b=1)
                condensed[index] = blas.dsyrk(-1.0, coupling, 1.0, rest, lower=1, overwrite_c=1)
            u[inner] = (inverse @ u[inner].ravel()).reshape(-1, block)
            u[rim] -= (coupling @ u[inner].ravel()).reshape(-1, block)
            factors.append((inner, rim, inverse, coupling))
        for inner, rim, inverse, coupling in reversed(factors):
            u[inner] = ((u[inner].ravel() - u[rim].ravel() @ coupling) @ inverse).reshape(-1, block)
        return u


def _merge_patches(connectivity: np.ndarray) -> list[tuple[tuple[int, ...], set[int], set[int]]]:
    """(children, inner nodes, rim nodes) of each element, then of each merge, smallest resulting rim first."""
    owners: dict[int, set[int]] = {}
    for element, nodes in enumerate(connectivity.tolist()):
        for node in nodes:
            owners.setdefault(node, set()).add(element)
    merges: list[tuple[tuple[int, ...], set[int], set[int]]] = []
    for nodes in connectivity.tolist():
        inner = {node for node in nodes if len(owners[node]) == 1}
        merges.append(((), inner, set(nodes) - inner))

    def merged(pair: tuple[int, int]) -> tuple[int, tuple[int, int], set[int], set[int]]:
        first, second = merges[pair[0]][2], merges[pair[1]][2]
        inner = {node for node in first & second if len(owners[node]) == 2}
        rim = (first | second) - inner
        return len(rim), pair, inner, rim

    options = {pair: merged(pair) for shared in owners.values() for pair in combinations(sorted(shared), 2)}
    while options:
        _, pair, inner, rim = min(option for option in options.values() if option[2])
        patch = len(merges)
        merges.append((pair, inner, rim))
        for node in rim:
            owners[node] = owners[node] - set(pair) | {patch}
        options = {key: option for key, option in options.items() if not set(key) & set(pair)}
        for neighbour in set().union(*(owners[node] for node in rim)) - {patch}:
            options[neighbour, patch] = merged((neighbour, patch))
    return merges


def _runs(nodes: np.ndarray, inner: int, child: _Front) -> list[_Run]:
    places = np.searchsorted(nodes, child.nodes[child.inner :])
    starts = np.flatnonzero((np.diff(places, prepend=-2) != 1) | (places == inner))
    lengths = np.diff(starts, append=len(places))
    return [
        _Run(source, place - inner * (place >= inner), length, int(place >= inner))
        for source, place, length in zip(starts.tolist(), places[starts].tolist(), lengths.tolist(), strict=True)
    ]


def _add_lower(parts: tuple[np.ndarray, ...], child: np.ndarray, runs: list[_Run], block: int) -> None:
    """Add a patch's lower triangle to a front that is held as (inner-inner, rim-inner, rim-rim)."""
    spans = [(slice(i * block, (i + n) * block), slice(j * block, (j + n) * block), k) for i, j, n, k in runs]
    for first, (child_columns, columns, column_in_rim) in enumerate(spans):
        for child_rows, rows, row_in_rim in spans[first:]:
            target = parts[row_in_rim + column_in_rim][rows, columns]
            target += child[child_rows, child_columns]
