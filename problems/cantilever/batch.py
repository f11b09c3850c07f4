"""A lab's table of specimens, beside the toughness of each."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from simjury.engine.models.surrogate import Surrogate
from simjury.engine.tables.measurements import Measurements
from simjury.engine.tables.numerals import to_number
from simjury.problems.cantilever.beam import Root
from simjury.problems.cantilever.shape_factor import Solving
from simjury.problems.cantilever.specimen_table import read_specimens
from simjury.problems.cantilever.specimens import Specimens
from simjury.problems.cantilever.toughness import fracture_toughness


@dataclass(frozen=True, eq=False)
class Batch:
    """The user's table, the specimens that it describes, and a row of results for each."""

    given: Measurements
    headings: list[Any]  # of the user's columns, renamed where a result has the same name
    specimens: Specimens
    results: pd.DataFrame
    root: Root

    @classmethod
    def evaluate(
        cls,
        source: Any,
        defaults: Mapping[str, str | float | None],
        tolerances: Mapping[str, str | float],
        model: Surrogate,
        solving: Solving,
    ) -> "Batch":
        """Read a table as `read_specimens` does, and find the toughness of each row."""
        given, specimens = read_specimens(source, defaults, tolerances)
        results = fracture_toughness(specimens, model, solving)
        headings = _rename_clashes(list(given.table.columns), list(results.columns))
        return cls(given, headings, specimens, results, solving.root)

    def to_frame(self) -> pd.DataFrame:
        """The user's columns, and then the results. A file's measured columns become numbers, if all cells are."""
        table = self.given.table.set_axis(pd.Index(self.headings, dtype=object), axis="columns")
        if self.given.from_file:
            for position in self.given.positions.values():
                cells = table.iloc[:, position]
                numbers = cells.map(to_number)
                if (numbers.notna() | (cells == "")).all():
                    table.isetitem(position, numbers)
        return pd.concat([table, self.results.set_axis(table.index)], axis="columns")


def _rename_clashes(headings: list[Any], taken: list[str]) -> list[Any]:
    """The `headings`, with `_old` added to those that are `taken`, as in a table of results that is read again."""
    clashes = [heading for heading in headings if heading in taken]
    if clashes:
        message = f"results take the names {', '.join(clashes)}, so your columns of those names now end in _old"
        warnings.warn(message, RuntimeWarning, stacklevel=5)
    renamed = list(headings)
    for heading in clashes:
        position = renamed.index(heading)
        while heading in renamed or heading in taken:
            heading += "_old"
        renamed[position] = heading
    return renamed
