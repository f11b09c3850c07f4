"""Tables of points: columns of finite numbers that are named after a config's inputs."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simjury.engine.errors import SimjuryError
from simjury.engine.space.variables import Input, Output
from simjury.engine.tables.columns import Quantity, Vocabulary, loosely, split_heading
from simjury.engine.tables.measurements import Measurements, as_frame
from simjury.engine.tables.units import ANY_UNIT, dimension_of, only_in, plain_spelling

# The words by which a heading may mean a fixed quantity
_SYNONYMS = {"nu": ("nu", "poisson", "poissons"), "theta": ("theta", "keel"), "friction": ("friction", "mu", "cof")}
_SHORTEST_TELLING_NAME = 5  # letters; a shorter name is part of too many headings
_NOT_THE_VALUE = {"tol", "tolerance", "err", "error", "sd", "std", "uncertainty"}


@dataclass(frozen=True)
class Points:
    """Points that have been read: one row for each, and one column of numbers for each input."""

    frame: pd.DataFrame
    name_row: Callable[[int], str]  # what an error calls a row

    def with_columns(self, columns: Any, names: Collection[str]) -> pd.DataFrame:
        """A table of the points with further columns on their right."""
        # `assign` would copy each column, and warn if there are more than a hundred.
        further = pd.DataFrame(columns, self.frame.index, list(names), copy=False)
        return pd.concat([self.frame, further], axis="columns")


def read_points(
    source: Any,
    inputs: Mapping[str, Input | Output],
    optional: Collection[str] = (),
    may_be_empty: Collection[str] = (),
) -> Points:
    """Read the columns that `inputs` names, and those of `optional` that are present. Other columns are ignored.

    Args:
        source: A path, a DataFrame, a dict of columns or numbers, a list of dicts, or an array whose columns are in
            the order of `inputs`.
        inputs: The columns that must be there, with their units.
        optional: The quantities that a problem holds fixed. A column that only seems to mean one of them is refused,
            not ignored. With no `inputs` there is no config, and these are just columns in any unit.
        may_be_empty: The columns in which an empty cell is read as NaN. In the others it is refused.
    """
    quantities = {name: _quantity(name, variable.unit) for name, variable in inputs.items()}
    for name in optional:
        if name not in inputs:
            quantities[name] = _quantity(name) if inputs else Quantity(ANY_UNIT)
    if not isinstance(source, str | os.PathLike):
        source = as_frame(source, list(inputs))
    table = Measurements(source, Vocabulary(quantities, prefer_exact=True), only_numbers=True)
    present = table.positions
    missing = [name for name in inputs if name not in present]
    if missing:
        raise SimjuryError(
            f"{table.origin} has no column {', '.join(map(repr, missing))}; its header must name {', '.join(inputs)}"
        )
    if inputs:
        _refuse_near_misses(table, [name for name in optional if name not in present])
    columns = table.read()
    values = {name: columns[name].values for name in quantities if name in present}
    for name, column in values.items():
        if name not in may_be_empty and np.isnan(column).any():
            raise SimjuryError(f"{table.name_row(int(np.isnan(column).argmax()))}: {name} is empty, or is NaN")
    block = np.array(list(values.values())).reshape(len(values), len(table.table))
    return Points(pd.DataFrame(block.T, table.table.index, list(values), copy=False), table.name_row)


def _quantity(name: str, unit: str = "") -> Quantity:
    """The headings and units in which an input may be given.

    A name that ends in a unit, as `theta_deg` does, may also be given as `theta (deg)` or as `theta (rad)`.
    Any other must be in the config's `unit`, since the results show it again under a name that does not state one.
    """
    stem, _, ending = plain_spelling(name).rpartition("_")
    dimension = dimension_of(ending)
    if stem and dimension and ending in dimension.scales and (not unit or dimension.find(unit) == ending):
        return Quantity(dimension.measured_in(ending), (stem,), ending)
    return Quantity(only_in(unit))


def _refuse_near_misses(table: Measurements, absent: Collection[str]) -> None:
    """Refuse an unread column, such as `keel angle` or `friction coefficient`, that may hold one of `absent`."""
    read = set(table.positions.values())
    unread = [str(heading) for position, heading in enumerate(table.table.columns) if position not in read]
    if not unread:
        return
    for name in absent:
        telling = _telling_words(name)
        for heading in unread:
            if _mentions(heading, telling):
                raise SimjuryError(
                    f"{table.origin}: the column '{heading:.60}' may hold {name}, which is otherwise fixed; name it "
                    f"'{name}' if it does, and else rename or remove it"
                )


def _telling_words(name: str) -> tuple[str, ...]:
    """The words that suggest, in a heading, that the column holds the quantity `name`."""
    aliases = _quantity(name).aliases
    stem = loosely(aliases[0] if aliases else name)
    if stem in _SYNONYMS:
        return _SYNONYMS[stem]
    return (stem,) if len(stem) >= _SHORTEST_TELLING_NAME else ()


def _mentions(heading: str, telling: Collection[str]) -> bool:
    """Whether a heading has one of the `telling` words, and is not that of a tolerance or an error."""
    name, _ = split_heading(heading)
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)  # keelAngle is two words
    words = re.findall(r"[^\W_]+", loosely(name))
    joined = f"_{'_'.join(words)}_"
    return _NOT_THE_VALUE.isdisjoint(words) and any(f"_{word}_" in joined for word in telling)
