"""Nodes against a rigid tool with Coulomb friction, by a primal-dual active set (Alart and Curnier, 1991).

The nodal forces are unknowns. Each iteration decides from them which nodes touch and which stick, and holds those
with stiff springs about the current forces, so no penetration is left at convergence.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# From positions relative to the tool (nodes, dimensions): their distances outside it, and its outward normals there.
Tool = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Linearised:
    """After a further displacement du of the nodes, the tool's forces on them are `force - stiffness @ du`."""

    force: np.ndarray
    stiffness: np.ndarray
    admissible: np.ndarray  # the nearest forces to the estimate that neither pull nor exceed the friction limit
    misfit: np.ndarray  # how far each node is from where its state says that it should be

    @classmethod
    def dead(cls, force: np.ndarray) -> "Linearised":
        """Forces that stay as they are."""
        return cls(force, np.zeros((*force.shape, force.shape[1])), force, np.zeros(len(force)))


@dataclass(frozen=True)
class Contact:
    tool: Tool
    friction: float
    nodes: np.ndarray
    freedom: np.ndarray  # (nodes, dimensions, dimensions): projects on the directions in which each may move
    stiff: np.ndarray  # at each node, a spring far stiffer than the solid
    soft: np.ndarray  # and one far softer, which weighs gaps and slips against forces

    def linearise(self, position: np.ndarray, travel: np.ndarray, force: np.ndarray) -> Linearised:
        """`position`, and `travel` in this increment, are relative to the tool. `force` is the latest estimate."""
        gap, normal = self.tool(position)
        normal = _apply(self.freedom, normal)  # on a plane of symmetry, the mirror image takes the rest
        across = _outer(normal, normal) / _dot(normal, normal)[:, None, None]
        along = self.freedom - across
        push = _dot(force, normal) / _dot(normal, normal)
        drag = _apply(along, force)
        slip = _apply(along, travel)

        trial_push = push - self.soft * gap
        trial_drag = drag - self.soft[:, None] * slip
        touches = trial_push > 0
        size = np.sqrt(_dot(trial_drag, trial_drag)) + 1e-300
        share = self.friction * np.maximum(trial_push, 0) / size
        sticks = share > 1
        direction = trial_drag / size[:, None] * ~sticks[:, None]
        # A node that slides resists only a turn of its path.
        turning = self.soft * share / np.maximum(1 - share, self.soft / self.stiff)
        sideways = np.where(sticks, self.stiff, turning)[:, None, None] * (along - _outer(direction, direction))
        reaction = (normal + self.friction * direction) * touches[:, None]
        return Linearised(
            reaction * (push - self.stiff * gap)[:, None] + drag * sticks[:, None] - _apply(sideways, slip),
            self.stiff[:, None, None] * _outer(reaction, normal) + sideways,
            reaction * push[:, None] + drag * sticks[:, None],
            np.abs(gap) * touches + np.sqrt(_dot(slip, slip)) * sticks,
        )


def _apply(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nj->ni", matrices, vectors)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ni,ni->n", first, second)


def _outer(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[:, :, None] * second[:, None, :]
