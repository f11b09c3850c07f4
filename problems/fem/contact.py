"""Nodes against a rigid tool with Coulomb friction, by a primal-dual active set (Alart and Curnier, 1991).

The nodal forces are unknowns. Each iteration decides from them which nodes touch and which stick, and holds those
with stiff springs about the current forces, so no penetration is left at convergence.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# From positions relative to the tool (nodes, dimensions): their distances outside it, and its outward normals there.
Tool = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

_TINY = 1e-300  # keeps a divisor from being zero


@dataclass(frozen=True)
class Linearised:
    """The linearised contact law: after a further displacement du, the tool exerts `force - stiffness @ du`."""

    force: np.ndarray
    stiffness: np.ndarray
    admissible: np.ndarray  # the nearest forces to the estimate that neither pull nor exceed the friction limit
    misfit: np.ndarray  # how far each node is from where it should be: on the tool if it touches, unmoved if it sticks

    @classmethod
    def dead(cls, force: np.ndarray) -> "Linearised":
        """A dead load: forces that do not depend on the displacement."""
        nodes, dimensions = force.shape
        return cls(force, stiffness=np.zeros((nodes, dimensions, dimensions)), admissible=force, misfit=np.zeros(nodes))


@dataclass(frozen=True)
class Contact:
    """The `nodes` of a solid that may touch a `tool`, and the coefficient of friction between them."""

    tool: Tool
    friction: float
    nodes: np.ndarray
    freedom: np.ndarray  # (nodes, dimensions, dimensions): projects on the directions in which each may move
    stiff: np.ndarray  # at each node, a spring far stiffer than the solid
    soft: np.ndarray  # and one far softer, which weighs gaps and slips against forces

    def linearise(self, position: np.ndarray, travel: np.ndarray, force: np.ndarray) -> Linearised:
        """Decide which nodes touch and which stick, and linearise the contact law about the estimate `force`.

        The nodes' `position`, and their `travel` in this increment, are relative to the tool.
        """
        gap, normal = self.tool(position)
        normal = _apply(self.freedom, normal)  # on a plane of symmetry, the mirror image takes the rest
        normal_squared = _dot(normal, normal)
        onto_normal = _outer(normal, normal) / normal_squared[:, None, None]
        onto_tangent = self.freedom - onto_normal
        normal_force = _dot(force, normal) / normal_squared
        friction_force = _apply(onto_tangent, force)
        slip = _apply(onto_tangent, travel)

        trial_normal = normal_force - self.soft * gap
        trial_friction = friction_force - self.soft[:, None] * slip
        trial_magnitude = np.sqrt(_dot(trial_friction, trial_friction)) + _TINY
        limit_ratio = self.friction * np.maximum(trial_normal, 0) / trial_magnitude  # Coulomb's limit, over the trial
        touches = trial_normal > 0
        sticks = limit_ratio > 1

        # A node that slides resists only a turn of its path.
        sliding_direction = trial_friction / trial_magnitude[:, None] * ~sticks[:, None]
        turning_spring = self.soft * limit_ratio / np.maximum(1 - limit_ratio, self.soft / self.stiff)
        tangential_spring = np.where(sticks, self.stiff, turning_spring)
        onto_resisted = onto_tangent - _outer(sliding_direction, sliding_direction)
        tangential_stiffness = tangential_spring[:, None, None] * onto_resisted

        reaction = (normal + self.friction * sliding_direction) * touches[:, None]  # to a unit of normal force
        sticking_force = friction_force * sticks[:, None]
        closing_force = normal_force - self.stiff * gap
        return Linearised(
            force=reaction * closing_force[:, None] + sticking_force - _apply(tangential_stiffness, slip),
            stiffness=self.stiff[:, None, None] * _outer(reaction, normal) + tangential_stiffness,
            admissible=reaction * normal_force[:, None] + sticking_force,
            misfit=np.abs(gap) * touches + np.sqrt(_dot(slip, slip)) * sticks,
        )


def _apply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nj->ni", matrices, vectors)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ni,ni->n", first, second)


def _outer(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[:, :, None] * second[:, None, :]
