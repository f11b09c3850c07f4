"""Equilibrium of a plastic solid against a rigid tool, one increment at a time."""

from dataclasses import dataclass, field, replace

import numpy as np

from simjury.problems.fem.banded import PANEL, BandMatrix
from simjury.problems.fem.contact import Contact, Linearised
from simjury.problems.fem.plasticity import Plasticity, stiffened
from simjury.problems.fem.solid import Deformed, Solid

_MOST_ITERATIONS = 30
_MOST_TRIALS = 6
_FLAT = 0.6  # the line search ends when the slope is this share of what it was
_RIGID = 1e8  # the stiffness of a support, over that of the node which it holds
_SLACK = 30  # an error in volume shows as a far larger force than the one that it is worth
_DRIFT = 1e-3  # the strain or rotation after which an elastic element's stiffness is renewed


class Diverged(Exception):
    """Newton's method found no equilibrium. The text says how it ended."""


@dataclass(frozen=True)
class State:
    body: Deformed
    contact_force: np.ndarray  # on the contact's nodes
    tool: np.ndarray  # its position


@dataclass(frozen=True)
class Iterate:
    """An estimate of the unknowns of an increment."""

    step: np.ndarray  # the displacements that it adds
    pressure: np.ndarray
    contact_force: np.ndarray


class Supports:
    """`freedom` (nodes, dimensions, dimensions) projects on the directions in which each node may move."""

    def __init__(self, freedom: np.ndarray) -> None:
        self.freedom = freedom
        dim = freedom.shape[1]
        self._nodes = np.flatnonzero(np.einsum("nii->n", freedom) < dim - 0.5)
        self._free = freedom[self._nodes]
        self._held = np.eye(dim) - freedom[self._nodes]

    def release(self, vectors: np.ndarray) -> np.ndarray:
        """Nodal vectors without the parts that the supports take."""
        free = vectors.copy()
        free[self._nodes] = np.einsum("nij,nj->ni", self._free, vectors[self._nodes])
        return free

    def hold(self, matrix: BandMatrix, first: int) -> None:
        """Add the supports of the nodes from `first` on."""
        nodes, held = (part[np.searchsorted(self._nodes, first) :] for part in (self._nodes, self._held))
        own = np.abs(matrix.diagonal().reshape(len(self.freedom), -1)[nodes]).max(axis=1)
        matrix.add_blocks(nodes, _RIGID * own[:, None, None] * held)


class _Renewal:
    """Which rows of the tangent to assemble and factorise again. The residual is always exact.

    Far from the tool the solid stays elastic and barely moves. Where those nodes come first, their factors are kept.
    """

    def __init__(self) -> None:
        self._shape: np.ndarray | None = None  # of each element when it was last renewed, and NaN if it was flowing

    def first_node(self, solid: Solid, material: Plasticity, body: Deformed, at_most: int) -> int:
        shape = body.dilatation.reshape(len(solid.elements), -1).copy()
        flowing = np.flatnonzero(body.material.secant < 2 * material.shear_modulus)
        shape[flowing // solid.elements.shape[1]] = np.nan
        if self._shape is None:
            self._shape = shape
            return 0
        change = shape - self._shape
        kept = np.einsum("ei,ei->e", change, change) < _DRIFT**2 * np.einsum("ei,ei->e", shape, shape)
        first = int(solid.first_nodes[~kept].min(initial=at_most)) // PANEL * PANEL
        np.copyto(self._shape, shape, where=solid.first_nodes[:, None] >= first)
        return first


@dataclass(frozen=True)
class Equilibrium:
    """It keeps factors in the solid's matrix from one call to the next, so only one may use a solid at a time."""

    solid: Solid
    material: Plasticity
    supports: Supports
    contact: Contact
    _renewal: _Renewal = field(default_factory=_Renewal, init=False)

    def advance(
        self, start: State, tool: np.ndarray, guess: Iterate, tolerance: tuple[float, float], dead_load: bool = False
    ) -> State:
        """Move the tool to `tool`. `tolerance` is the force that may stay out of balance, and the gap that may remain.

        With `dead_load`, the guessed contact forces act in place of the tool.
        """
        nodes = self.contact.nodes
        release = self.supports.release
        step = release(guess.step)
        force = guess.contact_force
        earlier = start.body.material
        body = self.solid.deform(self.material, start.body, step, guess.pressure)
        if body is None:
            raise Diverged("an element turned inside out")
        for iteration in range(_MOST_ITERATIONS):
            step = body.displacement - start.body.displacement
            position = self.solid.nodes[nodes] + body.displacement[nodes] - tool
            travel = step[nodes] - (tool - start.tool)
            law = Linearised.dead(force) if dead_load else self.contact.linearise(position, travel, force)
            unbalanced = -body.force
            unbalanced[nodes] += law.admissible
            error = max(np.linalg.norm(release(unbalanced)), np.linalg.norm(release(body.excess_force)) / _SLACK)
            if iteration and error < tolerance[0] and law.misfit.max() < tolerance[1]:
                return State(body, force, tool)
            update = self._solve(replace(body, material=stiffened(body.material, earlier)), law)
            earlier = body.material
            force = update.contact_force
            body = self._search(start.body, body, update)
        raise Diverged(f"no equilibrium in {_MOST_ITERATIONS} iterations")

    def _solve(self, body: Deformed, law: Linearised) -> Iterate:
        """The linearised problem: a further step, and the pressures and forces after it."""
        nodes = self.contact.nodes
        release = self.supports.release
        first = self._renewal.first_node(self.solid, self.material, body, at_most=nodes.min())
        matrix = self.solid.tangent(self.material, body, first)
        matrix.add_blocks(nodes, law.stiffness)
        self.supports.hold(matrix, first)
        residual = -body.force - body.excess_force
        residual[nodes] += law.force
        change = release(matrix.solve(release(residual), first * residual.shape[1]))
        if not np.isfinite(change).all():
            raise Diverged("the stiffness matrix is singular")
        force = law.force - np.einsum("nij,nj->ni", law.stiffness, change[nodes])
        return Iterate(change, self.solid.pressure_after(self.material, body, change), force)

    def _search(self, start: Deformed, body: Deformed, update: Iterate) -> Deformed:
        """Go along the update until the Lagrangian, with the new pressures and contact forces, stops falling."""
        work = np.vdot(update.contact_force, update.step[self.contact.nodes])
        swelling = (update.pressure - body.pressure - body.excess) / self.material.bulk_modulus
        pressing = np.dot((update.pressure - body.pressure) * self.solid.element_volume, swelling)
        initial = np.vdot(body.force, update.step) + pressing - work
        step = body.displacement - start.displacement
        found = None
        share = 1.0
        low = (0.0, initial)
        high = None
        for _ in range(_MOST_TRIALS):
            trial = self.solid.deform(self.material, start, step + share * update.step, update.pressure)
            if trial is None:
                share = 0.5 * (share + low[0])
                continue
            found = trial
            slope = np.vdot(trial.force, update.step) - work
            low, high = (low, (share, slope)) if slope > 0 else ((share, slope), high)
            if high is None or initial >= 0 or abs(slope) < -_FLAT * initial:
                break
            share = low[0] + (high[0] - low[0]) * np.clip(low[1] / (low[1] - high[1]), 0.2, 0.8)
        if found is None:
            raise Diverged("an element turned inside out")
        return found
