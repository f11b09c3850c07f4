"""Campaigns made up for the report, in any size and with known errors."""

import numpy as np
from surrogates import points_in

from simjury.engine.problem import Solver
from simjury.engine.study.checkpoint import Checkpoint, Round, RowSet
from simjury.engine.study.names import Kind
from simjury.engine.study.physics import Physics, StoredConfig
from simjury.engine.study.record import LevelRecord, Record
from simjury.engine.study.status import State, Status
from simjury.pages.snapshot import ScalarTable, Snapshot

CHECKS, LATER = 32, 4


def made_up_rows(model, count, workers=4):
    """The solver gives what the model does, and fails where the model says so."""
    x, rng = points_in(model, count), np.random.default_rng(3)
    failed = model.excludes(x)
    y = np.where(failed[:, None], np.nan, model.evaluate(x))
    row = np.arange(count)
    return {
        **dict(zip(model.inputs, x.T, strict=True)),
        **dict(zip(model.outputs, y.T, strict=True)),
        "status": np.where(failed, "failed", "ok").astype(object),
        "origin": np.full(count, "design", object),
        "failure": np.array([f"diverged at step {n}" if failed[n] else "" for n in row], object),
        "log": np.where(failed, "residual 1e+30", "").astype(object),
        "seconds": rng.uniform(6, 10, count),
        "started": 1.7e9 + 10.0 * (row // workers),
        "worker": row % workers,
    }


def snapshot_of(model, columns, imported=None, state=State.CONVERGED, delivered=True):
    """Of the good rows, the last `LATER` are new to the model, and the `CHECKS` before them are its checks."""
    ok = np.flatnonzero(columns["status"] == "ok")
    checked = ok[-CHECKS - LATER : -LATER].tolist()
    claim, trained = model.claim, RowSet(checked[0] if checked else 0)
    last = Round(2, len(ok) - CHECKS - LATER, len(model.ensemble), CHECKS, claim.observed_error, claim.error, True)
    history = (Round(1, 16, 5, 16, 0.2, 0.9, False), last) if delivered else ()
    checkpoint = Checkpoint(2, history=history, trained=trained, checked=tuple(checked))
    campaign = {"tolerance": model.tolerance, "batch": None}
    config = StoredConfig({"python": "model.py:simulate"}, model.inputs, dict(model.outputs), campaign, {}, {})
    level = LevelRecord(Physics.of(config, Solver("1a2b"), {"model.py": "0f" * 32}), config, checkpoint=checkpoint)
    done = int(np.sum(columns["status"] != "pending"))
    status = Status(state, 2, done, done - len(ok), budget=10**6, tolerance=model.tolerance)
    record = Record(Kind.CAMPAIGN, status, {"": level}, [{"python": "3.11.9", "simjury": "0.1.0"}])
    tables = {"": ScalarTable(columns)}
    return Snapshot(7, status, record, tables, ScalarTable(imported or {}), model if delivered else None)
