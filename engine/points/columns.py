"""Match a table's headings to the names that are wanted."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping

from simjury.engine.errors import SimjuryError

HEADER_WITHIN = 200  # lines
CountNames = Callable[[Iterable[str]], int]  # how many of the wanted names a row has; the header has the most

_HEADING = re.compile(r"([^(\[]*)[(\[](.*)[)\]]")  # a name, and its unit in brackets
_NO_UNIT = ("", "-", "1")


def split_heading(heading: str) -> tuple[str, str]:
    """`a (mm)` is the name `a` with the unit `mm`."""
    match = _HEADING.fullmatch(heading.strip())
    return (match[1].strip(), match[2].strip()) if match else (heading.strip(), "")


def loosely(name: str) -> str:
    """`L0_b`, `l0 b` and `L0/b` are alike."""
    return re.sub(r"[\s_/-]+", "_", name.casefold())


def count_of(names: Iterable[str]) -> CountNames:
    wanted = {loosely(name) for name in names}
    return lambda headings: len(wanted & {loosely(split_heading(heading)[0]) for heading in headings})


def is_unit_row(cells: Iterable[object], units: Iterable[str]) -> bool:
    """Whether a row under the header only repeats the expected units."""
    stated = [cell.strip("()[] ") if isinstance(cell, str) else "" for cell in cells]
    return any(stated) and all(cell in ("", "-", unit) for cell, unit in zip(stated, units, strict=True))


def choose_columns(
    headings: list[str], units: Mapping[str, str], optional: Collection[str], origin: str
) -> dict[str, int]:
    """The position of each name in `units`, and of those in `optional` that are there.

    Spelling counts only where two wanted names differ in nothing else. Units are checked, never converted.
    """
    parts, wanted = [split_heading(heading) for heading in headings], [*units, *optional]
    columns = {}
    for name in wanted:
        found = [i for i, (given, _) in enumerate(parts) if given == name] or [
            i for i, (given, _) in enumerate(parts) if loosely(given) == loosely(name) and given not in wanted
        ]
        if len(found) > 1:
            raise SimjuryError(f"{origin} has {len(found)} columns named '{name}'; keep one")
        if found:
            columns[name], unit = found[0], parts[found[0]][1]
            if name in units and unit not in (*_NO_UNIT, units[name]):
                expected = f"is in {units[name]}; convert it" if units[name] else "has no unit; remove that"
                raise SimjuryError(f"{origin}: column '{headings[found[0]]}' is in {unit}, but {name} {expected}")
    if missing := [name for name in units if name not in columns]:
        raise SimjuryError(
            f"{origin} has no column {', '.join(map(repr, missing))}; its header must name {', '.join(units)}"
        )
    return columns
