"""The report's view of the named tables of a store: a campaign's lower fidelities, or an inverse campaign's tables."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from simjury.engine.store.table import BOOKKEEPING
from simjury.pages.failures import Cause, group_causes
from simjury.pages.snapshot import ScalarTable, Snapshot


@dataclass(frozen=True, eq=False)
class LevelSummary:
    name: str
    statuses: Counter[str]
    seconds: float  # that its solver has run
    causes: list[Cause]  # of its failures


def summarise_levels(snapshot: Snapshot) -> list[LevelSummary]:
    """A summary of each named table. The config's own problem has no name, and its own sections in the report."""
    if not snapshot.record:
        return []
    summaries = []
    for name, record in snapshot.record.levels.items():
        if name:
            table = snapshot.tables[name]
            causes = group_causes(table, record.config.inputs if record.config else {})
            summaries.append(LevelSummary(name, Counter(table["status"]), float(np.nansum(table["seconds"])), causes))
    return summaries


def timed_runs(snapshot: Snapshot) -> ScalarTable:
    """The runs that the workers' timeline shows: those of the config's own problem, or else those of all tables."""
    if "" in snapshot.tables:
        return snapshot.simulations
    tables = [table for table in snapshot.tables.values() if table.columns]
    if not tables:
        return ScalarTable()
    return ScalarTable({name: np.concatenate([table[name] for table in tables]) for name in BOOKKEEPING})
