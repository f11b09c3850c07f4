"""Multifrontal Cholesky for meshes of few, large elements.

A high-order element matrix is already a dense front, so the global matrix is never assembled: patches of
elements are merged in pairs and their inner nodes condensed with LAPACK. The merge order depends on the
connectivity alone, so one plan serves every morph of a template. SciPy's banded and SuperLU solvers cannot
reuse a plan and take several times as long here.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

_RIGID = 1e30  # a spring this stiff imposes a value to round-off
_OUTSIDE = -1  # stands for the body that a kept node also belongs to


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


class _Factor(NamedTuple):
    """The columns of the Cholesky factor that belong to one front's inner nodes."""

    inner: slice
    rim: np.ndarray
    pivot: np.ndarray
    coupling: np.ndarray


class EliminationPlan:
    """The order in which to condense a connected mesh. `connectivity` lists the nodes of each element.

    Nodes are renumbered in the order of elimination: `rank[old]` is the new number. The nodes that are `kept` come
    last and are never eliminated, so a plan that has some can `condense`, and one that has none can `solve`.
    """

    def __init__(self, connectivity: Sequence[Sequence[int]], kept: Collection[int] = ()) -> None:
        merges = _merge_patches(connectivity, kept)
        eliminated = [node for _, inner, _ in merges for node in sorted(inner)]
        self.rank = np.argsort([*eliminated, *sorted(kept)])
        self._fronts: list[_Front] = []
        for children, inner, rim in merges:
            nodes = np.sort(self.rank[list(inner | rim)])
            placed = tuple((child, _runs(nodes, len(inner), self._fronts[child])) for child in children)
            self._fronts.append(_Front(nodes, len(inner), placed))
        # Depth first, so that a patch is merged while it is still in the cache, and few wait in memory. They wait on
        # two stacks in turn, so that a patch never shares one with its children.
        waiting = [(len(merges) - 1, 0, 0, 0)]
        self._order: list[tuple[int, int, slice]] = []  # each front, its stack, and its place there
        while waiting:
            index, stack, start, other_top = waiting.pop()
            place = slice(start, start + len(merges[index][2]) ** 2)
            self._order.append((index, stack, place))
            for child in merges[index][0]:
                waiting.append((child, 1 - stack, other_top, start))
                other_top += len(merges[child][2]) ** 2
        self._order.reverse()

    def solve(
        self, element_matrix: Callable[[int], np.ndarray], load: np.ndarray, prescribed: np.ndarray
    ) -> np.ndarray:
        """Solve K u = `load` (nodes, block), with u = `prescribed` wherever that is not NaN.

        `element_matrix(e)` has the element's nodes in ascending rank, `block` unknowns each. It is symmetric, and only
        its upper triangle counts.
        """
        block = load.shape[1]
        springs = np.where(np.isnan(prescribed), 0.0, _RIGID)
        u = load + springs * np.nan_to_num(prescribed)
        factors, _ = self._factorise(element_matrix, springs)
        for inner, rim, pivot, coupling in factors:
            own = blas.dtrsv(pivot, u[inner].ravel(), lower=1)
            u[inner] = own.reshape(-1, block)
            u[rim] -= (coupling @ own).reshape(-1, block)
        for inner, rim, pivot, coupling in reversed(factors):
            own = u[inner].ravel() - u[rim].ravel() @ coupling
            u[inner] = blas.dtrsv(pivot, own, lower=1, trans=1).reshape(-1, block)
        return u

    def condense(self, element_matrix: Callable[[int], np.ndarray], held: np.ndarray) -> np.ndarray:
        """The stiffness at the kept nodes, in ascending rank, when all the others are free of load.

        `held` (nodes, block) marks the unknowns that are held at zero. It is not applied to the kept nodes.
        """
        _, lower = self._factorise(element_matrix, np.where(held, _RIGID, 0.0))
        return np.tril(lower) + np.tril(lower, -1).T

    def _factorise(
        self, element_matrix: Callable[[int], np.ndarray], springs: np.ndarray
    ) -> tuple[list[_Factor], np.ndarray]:
        """The factors in the order of elimination, and the lower triangle of what remains at the kept nodes."""
        block = springs.shape[1]
        # One allocation for everything: many small ones cost a quarter of the time in page faults.
        height = max(place.stop for *_, place in self._order)
        ends = block**2 * np.cumsum([2 * height, *(front.inner * len(front.nodes) for front in self._fronts)])
        stacks, *storage = np.split(np.zeros(ends[-1]), ends)
        stacks = stacks.reshape(2, height, block**2)
        condensed: dict[int, np.ndarray] = {}
        factors = []
        for index, stack, place in self._order:
            front = self._fronts[index]
            inner, rim = slice(front.nodes[0], front.nodes[0] + front.inner), front.nodes[front.inner :]
            n = front.inner * block
            m = len(rim) * block
            pivot = storage[index][: n * n].reshape(n, n).T
            coupling = storage[index][n * n :].reshape(n, m).T
            condensed[index] = rest = stacks[stack][place].reshape(m, m).T
            if front.children:
                rest.fill(0.0)
                for count, (child, runs) in enumerate(front.children):
                    _add_lower((pivot, coupling, rest), condensed.pop(child), runs, block, empty=not count)
            else:
                matrix = element_matrix(index).T
                pivot[:] = matrix[:n, :n]
                coupling[:] = matrix[n:, :n]
                rest[:] = matrix[n:, n:]
            if not n:
                continue
            storage[index][: n * n : n + 1] += springs[inner].ravel()
            if lapack.dpotrf(pivot, lower=1, overwrite_a=1)[1]:
                raise np.linalg.LinAlgError("the stiffness matrix is not positive definite")
            if m:
                blas.dtrsm(1.0, pivot, coupling, side=1, lower=1, trans_a=1, overwrite_b=1)
                blas.dsyrk(-1.0, coupling, 1.0, rest, lower=1, overwrite_c=1)
            factors.append(_Factor(inner, rim, pivot, coupling))
        return factors, condensed[len(self._fronts) - 1]


def _merge_patches(
    connectivity: Sequence[Sequence[int]], kept: Collection[int]
) -> list[tuple[tuple[int, ...], set[int], set[int]]]:
    """(children, inner nodes, rim nodes) of each element, then of each merge, smallest resulting rim first."""
    owners: dict[int, set[int]] = {node: {_OUTSIDE} for node in kept}
    for element, nodes in enumerate(connectivity):
        for node in nodes:
            owners.setdefault(node, set()).add(element)
    merges: list[tuple[tuple[int, ...], set[int], set[int]]] = []
    for nodes in connectivity:
        inner = {node for node in nodes if len(owners[node]) == 1}
        merges.append(((), inner, set(nodes) - inner))

    def merged(pair: tuple[int, int]) -> tuple[int, tuple[int, int], set[int], set[int]]:
        first = merges[pair[0]][2]
        second = merges[pair[1]][2]
        inner = {node for node in first & second if len(owners[node]) == 2}
        rim = (first | second) - inner
        return len(rim), pair, inner, rim

    pairs = {pair for shared in owners.values() for pair in combinations(sorted(shared - {_OUTSIDE}), 2)}
    options = {pair: merged(pair) for pair in pairs}
    while options:
        eliminating = [option for option in options.values() if option[2]]
        _, pair, inner, rim = min(eliminating or options.values())
        patch = len(merges)
        merges.append((pair, inner, rim))
        for node in rim:
            owners[node] = owners[node] - set(pair) | {patch}
        options = {key: option for key, option in options.items() if not set(key) & set(pair)}
        for neighbour in set().union(*(owners[node] for node in rim)) - {patch, _OUTSIDE}:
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


def _add_lower(parts: tuple[np.ndarray, ...], child: np.ndarray, runs: list[_Run], block: int, empty: bool) -> None:
    """Add a patch's lower triangle to a front that is held as (inner-inner, rim-inner, rim-rim).

    If the front is still `empty`, a copy does that sooner.
    """
    spans = [(slice(i * block, (i + n) * block), slice(j * block, (j + n) * block), k) for i, j, n, k in runs]
    with np.errstate():  # which restores the size of NumPy's buffer
        np.setbufsize(16)  # or else short columns are copied through it
        for first, (child_columns, columns, column_in_rim) in enumerate(spans):
            for child_rows, rows, row_in_rim in spans[first:]:
                target = parts[row_in_rim + column_in_rim][rows, columns]
                if empty:
                    target[:] = child[child_rows, child_columns]
                else:
                    target += child[child_rows, child_columns]
