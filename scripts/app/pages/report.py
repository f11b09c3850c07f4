"""Put the report on a study of any kind together."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from simjury.engine.models.export.datasheet import caveat_sentences, claim_sentence
from simjury.engine.models.mixture import network_weight
from simjury.engine.models.region import REACH
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.study.names import Kind, prefixed
from simjury.engine.study.record import Record
from simjury.pages.charts import Chart
from simjury.pages.convergence import draw_convergence
from simjury.pages.failures import draw_failures, group_causes
from simjury.pages.levels import summarise_levels, timed_runs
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
    table = snapshot.simulations
    model = snapshot.model
    history = snapshot.checkpoint.history
    causes = group_causes(table, snapshot.inputs)
    timeline = build_timeline(timed_runs(snapshot))
    return render(
        "report.html",
        name=name,
        snapshot=snapshot,
        status=snapshot.status,
        is_campaign=snapshot.status.kind == Kind.CAMPAIGN,
        model=model,
        inverse=None if model else snapshot.delivered,
        levels=summarise_levels(snapshot),
        history=history,
        network_weight=model and float(network_weight(model.ensemble).mean()),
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
        settings=snapshot.record and _settings(snapshot.record),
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


def _settings(record: Record) -> dict[str, str]:
    """The settings under the keys that a config gives them. The scope has the inputs and outputs of its own problem."""
    tables: dict[str, Mapping[str, Any]] = {}
    for name, level in record.levels.items():
        own: dict[str, Mapping[str, Any]] = {"problem": level.physics.problem}
        if level.config:
            own["problem"] = {**level.config.problem, **level.config.run}
        if level.config and name:
            own |= {"inputs": level.config.inputs, "outputs": level.config.outputs, "features": level.features}
        if level.config and record.kind == Kind.CAMPAIGN:
            own |= {"campaign": level.config.campaign, "committee": level.config.committee}
        prefix = f"fidelities.{name}" if name and record.kind == Kind.CAMPAIGN else name
        tables |= {prefixed(prefix, table): values for table, values in own.items()}
    tables |= record.recipe.get("method", {})
    return {
        f"{table}.{key}": json.dumps(value, ensure_ascii=False, default=asdict)
        for table, values in tables.items()
        for key, value in values.items()
        if value not in (None, "", [])
    }
