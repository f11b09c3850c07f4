"""The rule that gives up on a solver whose first simulations all fail. Campaigns and analyses of every kind use it."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice

import numpy as np

from simjury.engine.errors import SimjuryError
from simjury.engine.store.table import NO_WORKER, Origin, RowStatus, Table

LOG_FOLLOWS = "; its log ends:\n"  # between the cause and the solver's log, in the error's text
_FIRST_FEW = 8


class OnlyFailures(SimjuryError):
    """The solver has given no result of its own. The store starts afresh next time, so that it can be mended."""


def only_failures(columns: Mapping[str, np.ndarray], rows: Iterable[int] | None = None) -> list[int]:
    """The first rows of a table if they show that the solver is broken, and otherwise none.

    They do if eight have failed, and no simulation has succeeded. Results that were taken from elsewhere say nothing
    about this solver, and spot checks only repeat those, so neither counts. Fewer than eight suffice where there are
    no more to run, and the table has no result at all.

    `rows` are those to judge by, in the order in which they start; by default all. The first to start count, and not
    the first to end, since failures tend to be quick.
    """
    status = columns["status"]
    candidates = range(len(status)) if rows is None else rows
    first = list(islice((row for row in candidates if not _is_borrowed(columns, row)), _FIRST_FEW))
    if not first or any(status[row] in (RowStatus.PENDING, RowStatus.OK) for row in first):
        return []
    successes = np.flatnonzero(status == RowStatus.OK).tolist()
    if len(first) < _FIRST_FEW and successes:
        return []
    return first if all(_is_borrowed(columns, row) for row in successes) else []


def require_a_success(
    table: Table, rows: Iterable[int] | None = None, name: str = "", place: Callable[[int], str] = "row {}".format
) -> None:
    """Raise `OnlyFailures` with the first cause and log. `name` is the table's, and `place` says where a row is."""
    if not table.failed:
        return
    failed = only_failures(table.columns, rows)
    if not failed:
        return
    row = failed[0]
    simulations = f"simulations of '{name}'" if name else "simulations"
    message = f"the first {len(failed)} {simulations} all failed; {place(row)}: {table.columns['failure'][row]}"
    log = table.columns["log"][row].strip()
    raise OnlyFailures(message + LOG_FOLLOWS + log if log else message)


def _is_borrowed(columns: Mapping[str, np.ndarray], row: int) -> bool:
    if columns["origin"][row] == Origin.SPOT_CHECK:
        return True
    return bool(columns["status"][row] == RowStatus.OK and columns["worker"][row] == NO_WORKER)
