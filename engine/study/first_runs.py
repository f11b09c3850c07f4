"""The rule that gives up on a solver whose first simulations all fail."""

from collections.abc import Iterable, Mapping
from itertools import islice

import numpy as np

from simjury.engine.store.table import NO_WORKER, Origin, RowStatus

LOG_FOLLOWS = "; its log ends:\n"  # between the cause and the solver's log, in an error's text
_FIRST_FEW = 8


def only_failures(columns: Mapping[str, np.ndarray], rows: Iterable[int]) -> list[int]:
    """The first of `rows` if they show that the solver is broken, and otherwise none.

    They do if eight have failed, and no simulation has succeeded. Results that were taken from elsewhere say nothing
    about this solver, and spot checks only repeat those, so neither counts. Fewer than eight suffice where there are
    no more to run, and the table has no result at all.

    `rows` are in the order in which they start. The first to start count, and not the first to end, since failures
    tend to be quick.
    """
    status = columns["status"]
    own_rows = (row for row in rows if not _is_borrowed(columns, row))
    first = list(islice(own_rows, _FIRST_FEW))
    if not first or any(status[row] in (RowStatus.PENDING, RowStatus.OK) for row in first):
        return []
    successes = np.flatnonzero(status == RowStatus.OK).tolist()
    if len(first) < _FIRST_FEW and successes:
        return []
    return first if all(_is_borrowed(columns, row) for row in successes) else []


def _is_borrowed(columns: Mapping[str, np.ndarray], row: int) -> bool:
    if columns["origin"][row] == Origin.SPOT_CHECK:
        return True
    return bool(columns["status"][row] == RowStatus.OK and columns["worker"][row] == NO_WORKER)
