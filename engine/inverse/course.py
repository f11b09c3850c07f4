"""Fixed stages, kept in a store: some tables to simulate, then fits, then one model to deliver.

A recipe is plain code that calls `fit(name, stage)`. Each fit is committed, and comes from the store when the recipe
is run again, so a course resumes at the stage where it was stopped.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol, Self

from simjury.engine.campaign.first_runs import LOG_FOLLOWS
from simjury.engine.campaign.shelves import INVERSE
from simjury.engine.campaign.stages import Regression
from simjury.engine.campaign.status import State, Status
from simjury.engine.errors import SimjuryError
from simjury.engine.inverse.file import read_inverse
from simjury.engine.inverse.model import InverseModel
from simjury.engine.inverse.networks import Fitter
from simjury.engine.inverse.sampling import Sampling
from simjury.engine.store.marker import Marker
from simjury.engine.store.models import read_if_sound
from simjury.engine.store.table import Table
from simjury.engine.store.writer import StoreWriter
from simjury.engine.surrogate.model import Surrogate


class Plan(Protocol):
    """It is sent to the orchestrator, so it holds plain values."""

    @property
    def kind(self) -> str: ...

    def facts(self) -> dict[str, Any]:
        """JSON. If any of it changes, all fits are made again."""

    def open(self, root: Path, marker: Marker) -> tuple[Sequence[Sampling], Mapping[str, Table]]:
        """The sample stages, as far as the store has them, and any further tables to keep."""

    def recipe(self, samplings: Sequence[Sampling], fit: Fitter) -> InverseModel: ...


def fingerprint(plan: Plan) -> str:
    return hashlib.sha256(json.dumps(plan.facts(), default=asdict).encode()).hexdigest()


def open_plan(root: Path, marker: Marker, plan: Plan) -> tuple[Sequence[Sampling], Mapping[str, Table]]:
    if marker.record and marker.record.get(INVERSE) != plan.kind:
        raise SimjuryError(f"{root} holds something other than this {plan.kind}; give a new --store")
    return plan.open(root, marker)


def has_sound_models(root: Path, marker: Marker) -> bool:
    """Whether the file of every fit, and of the delivered model, can be read."""
    readers = {name: read_inverse if name == INVERSE else Surrogate.read for name in marker.models}
    return all(read_if_sound(root, marker, name, read) for name, read in readers.items())


def _sound_fits(root: Path, marker: Marker) -> dict[str, Surrogate]:
    """The stored fits before the first whose file is damaged. Later ones may rest on that, so they are made again."""
    fits = {}
    for name in marker.models:
        if name != INVERSE:
            model = read_if_sound(root, marker, name)
            if model is None:
                break
            fits[name] = model
    return fits


class Course:
    """A user's error inside the `with` block is recorded as a failure."""

    def __init__(self, root: Path, plan: Plan) -> None:
        self._root, self._plan, self._fitting = root, plan, ""
        self._models: dict[str, Any] = {}

    def __enter__(self) -> Self:
        self._writer = StoreWriter(self._root)
        try:
            marker, facts = self._writer.marker, json.loads(json.dumps(self._plan.facts(), default=asdict))
            self.samplings, self._tables = open_plan(self._root, marker, self._plan)
            self._record = facts | {INVERSE: self._plan.kind, "fingerprint": fingerprint(self._plan)}
            self._record["versions"] = [{"simjury": version("simjury")}]
            if marker.record.get("fingerprint") == self._record["fingerprint"] and not self._pending:
                self._models = _sound_fits(self._root, marker)
            # A table that starts afresh may have other points or columns, so the store first lets go of the old one.
            self.commit(without=[each.name for each in self.samplings if not each.restored])
            self.commit()
        except BaseException:
            self._writer.close()
            raise
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with closing(self._writer):
            if isinstance(error, SimjuryError):
                self.commit(str(error).partition(LOG_FOLLOWS)[0], State.FAILED)

    def finish(self, train: Callable[[Regression], Surrogate]) -> InverseModel:
        def fit(name: str, stage: Regression) -> Surrogate:
            if name not in self._models:
                self.commit(f"training '{name}'")
                self._models[name] = train(stage)
            return self._models[name]

        self._models[INVERSE] = model = self._plan.recipe(self.samplings, fit)
        self.commit(model.summary, State.COMPLETE)
        return model

    def commit(self, message: str = "", state: State = State.RUNNING, without: Sequence[str] = ()) -> None:
        tables = {each.name: each.table for each in self.samplings}
        status = Status(
            state,
            round=len(self._models.keys() - {INVERSE}),
            simulations=sum(table.settled for table in tables.values()),
            failed=sum(table.failed for table in tables.values()),
            budget=sum(map(len, tables.values())),
            message=message,
            kind=self._plan.kind,
        )
        kept = {name: table for name, table in {**tables, **self._tables}.items() if len(table) and name not in without}
        self._writer.commit(kept, self._models, self._record | {"status": asdict(status)})

    @property
    def _pending(self) -> bool:
        return any(each.table.pending for each in self.samplings)
