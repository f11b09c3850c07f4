"""Which letters a table uses for a beam's dimensions.

Ours are those of Liu et al.: b is the height, w the width, and L1 the distance from the notch to the load. In ASTM E399
and in Matoy's formula, B is the width, W the height, and L that distance. The two swap the meanings of b and w, so
a table that mixes them is refused.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from simjury.engine.errors import SimjuryError
from simjury.engine.tables.measurements import Measurements


@dataclass(frozen=True)
class Notation:
    """A table's notation. `letters` has the table's name for each of our quantities that it calls otherwise."""

    letters: Mapping[str, str]

    def label(self, name: str) -> str:
        """What the table calls one of our quantities, such as `b` or `b_tol`."""
        stem = name.removesuffix("_tol")
        return self.letters.get(stem, stem) + name.removeprefix(stem)

    def column(self, name: str) -> str:
        """The name under which the reader, which ignores letter case, has found one of our quantities."""
        label = self.label(name)
        return label[0].lower() + label[1:] if label[0] in "BW" else label

    @property
    def is_astm(self) -> bool:
        """Whether the table has B for the width and W for the height."""
        return "b" in self.letters


def find_notation(table: Measurements) -> Notation:
    """The notation of a table that was read with the quantities a, b, w, L1 and P, and also L and F."""
    initials = {name: table.heading(name).strip()[0] for name in ("a", "b", "w", "L") if name in table.positions}
    load = {"P": "F"} if "P" not in table.positions and "F" in table.positions else {}
    capitals = [initials[name] for name in ("b", "w") if initials.get(name, "").isupper()]
    if "L1" in table.positions:
        # Where even a is a capital, letter case says nothing, and L1 tells whose notation it is.
        all_capitals = all(initials.get(name, "A").isupper() for name in ("a", "b", "w"))
        if not capitals or all_capitals:
            return Notation(load)
    elif "L" not in table.positions:
        return Notation(load)  # it lacks a column either way
    elif capitals == ["B", "W"]:
        return Notation({"b": "W", "w": "B", "L1": "L", **load})
    shown = ", ".join(f"'{table.heading(name):.30}'" for name in ("b", "w", "L", "L1") if name in table.positions)
    raise SimjuryError(
        f"{table.origin}: with the columns {shown}, either of b and w could be the height; write b, w and L1 if b is "
        "the height, or B, W and L if B is the width, as in ASTM's notation and Matoy's"
    )
