"""Put a campaign's report together."""

import json
from collections import Counter
from dataclasses import dataclass

from simjury.engine.campaign.shelves import FIDELITIES
from simjury.engine.surrogate.datasheet import caveat_sentences, claim_sentence
from simjury.engine.surrogate.model import Surrogate
from simjury.engine.surrogate.region import REACH
from simjury.pages.charts import Chart
from simjury.pages.convergence import draw_convergence
from simjury.pages.failures import draw_failures, group_causes
from simjury.pages.parity import Breach, Comparison, Role, Score, compare, draw_parity, find_breach, score
from simjury.pages.rendering import render
from simjury.pages.response import Response, study_response
from simjury.pages.snapshot import Snapshot
from simjury.pages.workers import PAUSE, build_timeline, draw_timeline

_MOST_CHARTED = 6  # outputs; the tables hold them all


@dataclass(frozen=True, eq=False)
class Findings:
    """The parts of a report that need a model."""

    claim: str
    caveats: list[str]
    comparisons: dict[Role, Comparison]
    scores: list[Score]
    breach: Breach | None
    parity: list[Chart]
    response: Response


def render_report(snapshot: Snapshot, name: str) -> bytes:
    table, model, history = snapshot.simulations, snapshot.model, snapshot.checkpoint.history
    causes, timeline = group_causes(table, snapshot.inputs), build_timeline(table)
    return render(
        "report.html",
        name=name,
        snapshot=snapshot,
        status=snapshot.status,
        model=model,
        history=history,
        findings=model and _examine(snapshot, model),
        roles=Role,
        statuses=Counter(table["status"]),
        imported=Counter(snapshot.imported["status"]),
        convergence=history and draw_convergence(history, snapshot.status.tolerance),
        causes=causes,
        failure_map=causes and draw_failures(table, snapshot.inputs),
        reach=REACH,
        timeline=timeline,
        timeline_chart=timeline and draw_timeline(timeline),
        pause=PAUSE,
        settings=_settings(snapshot),
    )


def _examine(snapshot: Snapshot, model: Surrogate) -> Findings:
    assert model.claim, "a model is delivered with its claim"
    comparisons = compare(snapshot, model)
    scores = score(model, comparisons[Role.CHECK])
    worst = {entry.name for entry in scores[:_MOST_CHARTED]}
    charted = [name for name in model.outputs if name in worst]
    return Findings(
        claim_sentence(model),
        caveat_sentences(model),
        comparisons,
        scores,
        find_breach(comparisons, model.claim.error),
        [draw_parity(model, comparisons, name) for name in charted],
        study_response(model, charted),
    )


def _settings(snapshot: Snapshot) -> dict[str, str]:
    """The config's keys as its file has them, but for its own inputs and outputs, which are shown elsewhere."""
    tables = {name: values for name, values in snapshot.config.items() if name not in ("inputs", "outputs")}
    levels = {"": tables} | {
        f"{FIDELITIES}.{name}.": {**record["config"], "features": record["features"], "files": record["files"]}
        for name, record in snapshot.record.get(FIDELITIES, {}).items()
    }
    return {
        f"{prefix}{'problem' if table == 'run' else table}.{key}": json.dumps(value, ensure_ascii=False)
        for prefix, level in levels.items()
        for table, values in level.items()
        for key, value in values.items()
        if value not in (None, "", [])
    }
