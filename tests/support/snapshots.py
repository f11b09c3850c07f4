"""Campaigns made up for the report, in any size and with known errors."""

from dataclasses import asdict

import numpy as np
from surrogates import points_in

from simjury.engine.campaign.checkpoint import Checkpoint, Round, Rows
from simjury.engine.campaign.status import State, Status
from simjury.pages.snapshot import Columns, Snapshot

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
    claim, trained = model.claim, Rows(checked[0] if checked else 0)
    last = Round(2, len(ok) - CHECKS - LATER, len(model.ensemble), CHECKS, claim.observed_error, claim.error, True)
    history = (Round(1, 16, 5, 16, 0.2, 0.9, False), last) if delivered else ()
    checkpoint = Checkpoint(2, history=history, trained=trained, checked=tuple(checked))
    record = {
        "config": {
            "problem": {"python": "model.py:simulate"},
            "inputs": {name: asdict(variable) for name, variable in model.inputs.items()},
            "outputs": {name: asdict(variable) for name, variable in model.outputs.items()},
            "campaign": {"tolerance": model.tolerance, "batch": None},
        },
        "versions": [{"python": "3.11.9", "simjury": "0.1.0"}],
        "solver": {"version": "1a2b"},
        "files": {"model.py": "0f" * 32},
    }
    done = int(np.sum(columns["status"] != "pending"))
    status = Status(state, 2, done, done - len(ok), budget=10**6, tolerance=model.tolerance)
    return Snapshot(
        7, status, record, checkpoint, Columns(columns), Columns(imported or {}), model if delivered else None
    )
