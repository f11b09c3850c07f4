"""A base for a new kind of member, which leaves it only `forward` to write."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from simjury.engine.models.archive import add_prefix, under_prefix
from simjury.engine.models.base_ensemble import BaseEnsemble

_PER_MEMBER = "member."  # before the names of those arrays in a model file
_SHARED = "shared."


@dataclass(frozen=True, eq=False)
class ArrayEnsemble(BaseEnsemble):
    """Members that named arrays describe completely."""

    outputs: int
    per_member: Mapping[str, np.ndarray]  # each (members, rows, columns); there is at least one
    shared: Mapping[str, np.ndarray] = field(default_factory=dict)  # each (rows, columns), the same for all members

    def parameters(self) -> Mapping[str, np.ndarray]:
        return self.per_member

    @property
    def widths(self) -> list[int]:
        matrices = [*self.per_member.values(), *self.shared.values()]
        return [*(max(matrix.shape[-2:]) for matrix in matrices), self.outputs]

    @property
    def work(self) -> int:
        own = sum(array.size for array in self.per_member.values())
        return own + len(self) * sum(array.size for array in self.shared.values())

    def first(self, count: int) -> Self:
        return replace(self, per_member={name: array[:count] for name, array in self.per_member.items()})

    def to_stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return {}, add_prefix(_PER_MEMBER, self.per_member) | add_prefix(_SHARED, self.shared)

    @classmethod
    def from_stored(cls, metadata: Mapping[str, Any], entries: Mapping[str, np.ndarray]) -> Self:
        return cls(len(metadata["outputs"]), under_prefix(_PER_MEMBER, entries), under_prefix(_SHARED, entries))

    def has_shape(self, inputs: int, outputs: int) -> bool:
        """Only `forward` knows how the arrays must fit, so it is tried at two points."""
        if not self.per_member or any(array.ndim != 3 or len(array) != len(self) for array in self.per_member.values()):
            return False
        if any(array.ndim != 2 for array in self.shared.values()):
            return False
        try:
            return self.members(np.full((2, inputs), 0.5), slice(1)).shape == (1, outputs, 2)
        except (KeyError, ValueError):
            return False
