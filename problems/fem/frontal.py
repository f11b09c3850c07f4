"""Multifrontal Cholesky for meshes of few, large elements.

A high-order element matrix is already a dense front, so the global matrix is never assembled: patches of
elements are merged in pairs and their inner nodes condensed with LAPACK. The merge order depends on the
connectivity alone, so one plan serves every morph of a template. SciPy's banded and SuperLU solvers cannot
reuse a plan and take several times as long here.

A patch is a connected group of elements. Its inner nodes belong to it alone, and it shares those of its rim. Its front
is the dense matrix of both, from which the inner nodes are eliminated.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

_RIGID = 1e30  # a spring this stiff imposes a value to round-off
_OUTSIDE = -1  # stands for the body that a kept node also belongs to
_SMALLEST_BUFFER = 16  # that NumPy allows its ufuncs, in elements


class _Patch(NamedTuple):
    """One element, or two patches merged. Nodes have their original numbers."""

    children: tuple[int, ...]  # the indices of the merged patches
    inner: set[int]  # not counting those that its children have eliminated
    rim: set[int]


class _Step(NamedTuple):
    """A front to factorise, and where its condensed matrix waits to be merged."""

    front: int
    stack: int
    place: slice  # on that stack, in blocks


class _Run(NamedTuple):
    """Consecutive nodes of a patch's rim that stay consecutive in the front that takes it in."""

    source: int
    target: int
    length: int
    in_rim: int  # 1 if `target` counts from the front's rim, and 0 if from its inner nodes


@dataclass(frozen=True)
class _Front:
    """The nodes of one patch, numbered in the order of elimination."""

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
        patches = _merge_patches(connectivity, kept)
        eliminated = [node for patch in patches for node in sorted(patch.inner)]
        self.rank = np.argsort([*eliminated, *sorted(kept)])
        self._fronts: list[_Front] = []
        for patch in patches:
            nodes = np.sort(self.rank[list(patch.inner | patch.rim)])
            inner = len(patch.inner)
            children = tuple((child, _runs(nodes, inner, self._fronts[child])) for child in patch.children)
            self._fronts.append(_Front(nodes, inner, children))
        self._steps = _depth_first(patches)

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
        for inner, rim, pivot, coupling in factors:  # forward substitution
            own = blas.dtrsv(pivot, u[inner].ravel(), lower=1)
            u[inner] = own.reshape(-1, block)
            u[rim] -= (coupling @ own).reshape(-1, block)
        for inner, rim, pivot, coupling in reversed(factors):  # back substitution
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
        stacks, storage = self._allocate(block)
        condensed: dict[int, np.ndarray] = {}
        factors = []
        for index, stack, place in self._steps:
            front = self._fronts[index]
            inner = slice(front.nodes[0], front.nodes[0] + front.inner)
            rim = front.nodes[front.inner :]
            n = front.inner * block  # the unknowns that are eliminated
            m = len(rim) * block  # the unknowns that remain
            # The front's three blocks, transposed because LAPACK stores by columns.
            pivot = storage[index][: n * n].reshape(n, n).T
            coupling = storage[index][n * n :].reshape(n, m).T
            rest = stacks[stack][place].reshape(m, m).T
            condensed[index] = rest
            if front.children:
                rest.fill(0.0)
                for count, (child, runs) in enumerate(front.children):
                    _add_lower((pivot, coupling, rest), condensed.pop(child), runs, block, empty=count == 0)
            else:
                matrix = element_matrix(index).T
                pivot[:] = matrix[:n, :n]
                coupling[:] = matrix[n:, :n]
                rest[:] = matrix[n:, n:]
            if n:
                storage[index][: n * n : n + 1] += springs[inner].ravel()  # the pivot's diagonal
                _eliminate(pivot, coupling, rest)
                factors.append(_Factor(inner, rim, pivot, coupling))
        return factors, condensed[len(self._fronts) - 1]

    def _allocate(self, block: int) -> tuple[np.ndarray, list[np.ndarray]]:
        """Zeroed memory for the two stacks, and for the factor of each front.

        It is one allocation, since many small ones cost a quarter of the time in page faults.
        """
        stack_height = max(step.place.stop for step in self._steps)
        factor_sizes = [front.inner * len(front.nodes) for front in self._fronts]
        ends = block**2 * np.cumsum([2 * stack_height, *factor_sizes])
        stacks, *storage = np.split(np.zeros(ends[-1]), ends)
        return stacks.reshape(2, stack_height, block**2), storage


def _eliminate(pivot: np.ndarray, coupling: np.ndarray, rest: np.ndarray) -> None:
    """Overwrite a front's first two blocks with their Cholesky factor, and `rest` with the Schur complement."""
    _, failed_at = lapack.dpotrf(pivot, lower=1, overwrite_a=1)
    if failed_at:
        raise np.linalg.LinAlgError("the stiffness matrix is not positive definite")
    if len(rest):
        blas.dtrsm(1.0, pivot, coupling, side=1, lower=1, trans_a=1, overwrite_b=1)
        blas.dsyrk(-1.0, coupling, 1.0, rest, lower=1, overwrite_c=1)


def _merge_patches(connectivity: Sequence[Sequence[int]], kept: Collection[int]) -> list[_Patch]:
    """A patch for each element, and then one for each merge, until one patch is the whole mesh.

    Merges that eliminate some node come first. Among those, the one that leaves the smallest rim does.
    """
    owners: dict[int, set[int]] = {node: {_OUTSIDE} for node in kept}  # the unmerged patches that have each node
    for element, nodes in enumerate(connectivity):
        for node in nodes:
            owners.setdefault(node, set()).add(element)
    patches = []
    for nodes in connectivity:
        inner = {node for node in nodes if len(owners[node]) == 1}
        patches.append(_Patch((), inner, set(nodes) - inner))

    def merge(first: int, second: int) -> _Patch:
        shared = patches[first].rim & patches[second].rim
        inner = {node for node in shared if len(owners[node]) == 2}
        rim = (patches[first].rim | patches[second].rim) - inner
        return _Patch((first, second), inner, rim)

    neighbours = {pair for sharing in owners.values() for pair in combinations(sorted(sharing - {_OUTSIDE}), 2)}
    options = [merge(*pair) for pair in neighbours]
    while options:
        best = min(options, key=lambda option: (not option.inner, len(option.rim), option.children))
        index = len(patches)
        patches.append(best)
        merged = set(best.children)
        for node in best.rim:
            owners[node] = (owners[node] - merged) | {index}
        adjacent = {owner for node in best.rim for owner in owners[node]} - {index, _OUTSIDE}
        options = [option for option in options if merged.isdisjoint(option.children)]
        options += [merge(neighbour, index) for neighbour in adjacent]
    return patches


def _depth_first(patches: list[_Patch]) -> list[_Step]:
    """The order of factorisation in which a patch is merged while it is still in the cache, and few wait in memory.

    They wait on two stacks in turn, so that a patch never shares one with its children.
    """
    steps = []
    # Each entry is a patch, its stack, where it starts there, and the top of the other stack.
    unvisited = [(len(patches) - 1, 0, 0, 0)]
    while unvisited:
        index, stack, start, other_top = unvisited.pop()
        steps.append(_Step(index, stack, slice(start, start + len(patches[index].rim) ** 2)))
        for child in patches[index].children:
            unvisited.append((child, 1 - stack, other_top, start))
            other_top += len(patches[child].rim) ** 2
    return steps[::-1]


def _runs(nodes: np.ndarray, inner: int, child: _Front) -> list[_Run]:
    """Where the rim of `child` goes in the front that has `nodes`, of which the first `inner` are eliminated."""
    places = np.searchsorted(nodes, child.nodes[child.inner :])
    follows_a_gap = np.diff(places, prepend=-2) != 1  # the first place always does
    starts = np.flatnonzero(follows_a_gap | (places == inner))
    lengths = np.diff(starts, append=len(places))
    runs = []
    for source, place, length in zip(starts.tolist(), places[starts].tolist(), lengths.tolist(), strict=True):
        if place < inner:
            runs.append(_Run(source, place, length, in_rim=0))
        else:
            runs.append(_Run(source, place - inner, length, in_rim=1))
    return runs


def _add_lower(parts: tuple[np.ndarray, ...], child: np.ndarray, runs: list[_Run], block: int, empty: bool) -> None:
    """Add a patch's lower triangle to a front that is held as (inner-inner, rim-inner, rim-rim).

    If the front is still `empty`, a copy does that sooner.
    """
    spans = []
    for source, target, length, in_rim in runs:
        in_child = slice(source * block, (source + length) * block)
        in_front = slice(target * block, (target + length) * block)
        spans.append((in_child, in_front, in_rim))
    with np.errstate():  # which restores the size of NumPy's buffer
        np.setbufsize(_SMALLEST_BUFFER)  # or else short columns are copied through it
        for first, (child_columns, columns, column_in_rim) in enumerate(spans):
            for child_rows, rows, row_in_rim in spans[first:]:
                part = parts[row_in_rim + column_in_rim][rows, columns]
                if empty:
                    part[:] = child[child_rows, child_columns]
                else:
                    part += child[child_rows, child_columns]
