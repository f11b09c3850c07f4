"""Equilibrium of a plastic solid against a rigid tool, one increment at a time."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from simjury.problems.fem.banded import PANEL, BandMatrix
from simjury.problems.fem.contact import Contact, Linearised
from simjury.problems.fem.plasticity import Plasticity, stiffened
from simjury.problems.fem.solid import Deformed, Solid

_MOST_ITERATIONS = 30
_MOST_TRIALS = 6  # in one line search
_SLOPE_REDUCTION = 0.6  # the line search ends when the slope is this share of what it was
_WITHIN_BRACKET = (0.2, 0.8)  # how near to either end of its bracket the line search may try next
_SUPPORT_STIFFNESS = 1e8  # over the stiffness of the node that the support holds
_VOLUME_ERROR_DISCOUNT = 30  # an error in volume shows as a far larger force than the one that it is worth
_RENEWAL_STRAIN = 1e-3  # the strain or rotation after which an elastic element's stiffness is renewed
_INVERTED = "an element turned inside out"


class Diverged(Exception):
    """Newton's method found no equilibrium. The text says how it ended."""


@dataclass(frozen=True)
class State:
    """The solid and the tool, in equilibrium."""

    body: Deformed
    contact_force: np.ndarray  # on the contact's nodes
    tool: np.ndarray  # its position


@dataclass(frozen=True)
class Iterate:
    """An estimate of the unknowns of an increment."""

    step: np.ndarray  # the displacements that it adds
    pressure: np.ndarray
    contact_force: np.ndarray


class Tolerance(NamedTuple):
    """What may remain when an increment has converged."""

    force: float  # out of balance, as a norm over all nodes
    gap: float  # between any node and where the contact should hold it


class _Trial(NamedTuple):
    """A point of the line search."""

    share: float  # of the Newton step
    slope: float  # of the Lagrangian along the step


class Supports:
    """Fixed nodes and rollers. `freedom` (nodes, dimensions, dimensions) projects on where each node may move."""

    def __init__(self, freedom: np.ndarray) -> None:
        self.freedom = freedom
        dim = freedom.shape[1]
        free_directions = np.einsum("nii->n", freedom).round()
        self._nodes = np.flatnonzero(free_directions < dim)
        self._free = freedom[self._nodes]
        self._held = np.eye(dim) - freedom[self._nodes]

    def release(self, vectors: np.ndarray) -> np.ndarray:
        """Nodal vectors without the parts that the supports take."""
        free = vectors.copy()
        free[self._nodes] = np.einsum("nij,nj->ni", self._free, vectors[self._nodes])
        return free

    def hold(self, matrix: BandMatrix, first: int) -> None:
        """Add the supports of the nodes from `first` on to `matrix`, as stiff springs."""
        start = np.searchsorted(self._nodes, first)
        nodes = self._nodes[start:]
        diagonal = matrix.diagonal().reshape(len(self.freedom), -1)
        node_stiffness = np.abs(diagonal[nodes]).max(axis=1)
        matrix.add_blocks(nodes, _SUPPORT_STIFFNESS * node_stiffness[:, None, None] * self._held[start:])


class _Renewal:
    """Which rows of the tangent to assemble and factorise again. The residual is always exact.

    Far from the tool the solid stays elastic and barely moves. Where those nodes come first, their factors are kept.
    """

    def __init__(self) -> None:
        self._shape: np.ndarray | None = None  # of each element when it was last renewed, and NaN if it was flowing

    def first_node(self, solid: Solid, material: Plasticity, body: Deformed, at_most: int) -> int:
        """The node from which on the rows are to be renewed. It is no later than `at_most`."""
        shape = body.dilatation.reshape(len(solid.elements), -1).copy()
        points_per_element = solid.elements.shape[1]
        flowing_points = np.flatnonzero(body.material.secant < 2 * material.shear_modulus)
        shape[flowing_points // points_per_element] = np.nan
        if self._shape is None:
            self._shape = shape
            return 0
        change = shape - self._shape
        is_unchanged = np.einsum("ei,ei->e", change, change) < _RENEWAL_STRAIN**2 * np.einsum("ei,ei->e", shape, shape)
        first_changed = int(solid.first_nodes[~is_unchanged].min(initial=at_most))
        first = first_changed // PANEL * PANEL
        np.copyto(self._shape, shape, where=solid.first_nodes[:, None] >= first)
        return first


@dataclass(frozen=True)
class Equilibrium:
    """Newton's method, with a line search, for a solid in contact.

    It keeps factors in the solid's matrix from one call to the next, so only one may use a solid at a time.
    """

    solid: Solid
    material: Plasticity
    supports: Supports
    contact: Contact
    _renewal: _Renewal = field(default_factory=_Renewal, init=False)

    def advance(
        self, start: State, tool: np.ndarray, guess: Iterate, tolerance: Tolerance, dead_load: bool = False
    ) -> State:
        """The equilibrium after the tool has moved from its position in `start` to `tool`. It may raise `Diverged`.

        With `dead_load`, the guessed contact forces act in place of the tool.
        """
        nodes = self.contact.nodes
        step = self.supports.release(guess.step)
        force = guess.contact_force
        earlier = start.body.material
        body = self.solid.deform(self.material, start.body, step, guess.pressure)
        if body is None:
            raise Diverged(_INVERTED)
        for iteration in range(_MOST_ITERATIONS):
            step = body.displacement - start.body.displacement
            position = self.solid.nodes[nodes] + body.displacement[nodes] - tool
            travel = step[nodes] - (tool - start.tool)
            law = Linearised.dead(force) if dead_load else self.contact.linearise(position, travel, force)
            error = self._force_error(body, law)
            if iteration > 0 and error < tolerance.force and law.misfit.max() < tolerance.gap:
                return State(body, force, tool)
            stiffer_body = replace(body, material=stiffened(body.material, earlier))
            update = self._newton_step(stiffer_body, law)
            earlier = body.material
            force = update.contact_force
            body = self._line_search(start.body, body, update)
        raise Diverged(f"no equilibrium in {_MOST_ITERATIONS} iterations")

    def _force_error(self, body: Deformed, law: Linearised) -> float:
        """The force that is out of balance, or the one that stands for the error in volume if that is greater."""
        unbalanced = -body.force
        unbalanced[self.contact.nodes] += law.admissible
        out_of_balance = np.linalg.norm(self.supports.release(unbalanced))
        volume_error = np.linalg.norm(self.supports.release(body.excess_force)) / _VOLUME_ERROR_DISCOUNT
        return float(max(out_of_balance, volume_error))

    def _newton_step(self, body: Deformed, law: Linearised) -> Iterate:
        """Solve the linearised problem for a further step, and the pressures and forces after it."""
        nodes = self.contact.nodes
        release = self.supports.release
        first = self._renewal.first_node(self.solid, self.material, body, at_most=nodes.min())
        matrix = self.solid.tangent(self.material, body, first)
        matrix.add_blocks(nodes, law.stiffness)
        self.supports.hold(matrix, first)
        residual = -body.force - body.excess_force
        residual[nodes] += law.force
        first_row = first * residual.shape[1]
        change = release(matrix.solve(release(residual), first_row))
        if not np.isfinite(change).all():
            raise Diverged("the stiffness matrix is singular")
        force = law.force - np.einsum("nij,nj->ni", law.stiffness, change[nodes])
        return Iterate(change, self.solid.pressure_after(self.material, body, change), force)

    def _line_search(self, start: Deformed, body: Deformed, update: Iterate) -> Deformed:
        """Go along the update until the Lagrangian, with the new pressures and contact forces, stops falling."""
        contact_work = np.vdot(update.contact_force, update.step[self.contact.nodes])
        pressure_change = update.pressure - body.pressure
        volume_strain = (pressure_change - body.excess) / self.material.bulk_modulus
        pressure_work = np.dot(pressure_change * self.solid.element_volume, volume_strain)
        initial_slope = np.vdot(body.force, update.step) + pressure_work - contact_work
        step = body.displacement - start.displacement
        found = None
        share = 1.0
        # The minimum lies between a trial that falls short and one that overshoots.
        short = _Trial(0.0, initial_slope)
        beyond = None
        for _ in range(_MOST_TRIALS):
            deformed = self.solid.deform(self.material, start, step + share * update.step, update.pressure)
            if deformed is None:
                share = 0.5 * (share + short.share)
                continue
            found = deformed
            slope = np.vdot(deformed.force, update.step) - contact_work
            if slope > 0:
                beyond = _Trial(share, slope)
            else:
                short = _Trial(share, slope)
            is_flat = abs(slope) < -_SLOPE_REDUCTION * initial_slope
            if beyond is None or initial_slope >= 0 or is_flat:
                break
            zero_of_slope = np.clip(short.slope / (short.slope - beyond.slope), *_WITHIN_BRACKET)
            share = short.share + (beyond.share - short.share) * zero_of_slope
        if found is None:
            raise Diverged(_INVERTED)
        return found
