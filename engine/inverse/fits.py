"""What an inverse campaign and a calibration share: any tables to simulate, then some fits, then one model.

A recipe is plain code that calls `fit(name, stage)`. Each fit is committed, and comes from the store when the recipe
is run again, so the work resumes at the fit where it was stopped.
"""

import hashlib
import json
from abc import abstractmethod
from dataclasses import asdict
from functools import cached_property
from typing import Any

from simjury.engine.execute.executor import Outcome, Stage
from simjury.engine.inverse.networks import Fitter
from simjury.engine.models.fit import Fit, FitResult
from simjury.engine.models.inverse.model import InverseModel
from simjury.engine.models.model import Model
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.store.table import Table
from simjury.engine.study.names import INVERSE
from simjury.engine.study.physics import as_json
from simjury.engine.study.protocols import Drive, SequenceState, StudySequence
from simjury.engine.study.status import State, Status
from simjury.engine.study.store import StudyStore


class SingleFit:
    """A study of one `Fit`, whose model it adds to `fits` under `name`."""

    problem = None

    def __init__(self, name: str, stage: Fit, fits: dict[str, Surrogate]) -> None:
        self._name = name
        self._stage = stage
        self._fits = fits

    def ask(self, workers: int = 1) -> list[Stage]:
        return [] if self._name in self._fits else [self._stage]

    def tell(self, outcome: Outcome) -> None:
        assert isinstance(outcome, FitResult)
        self._fits[self._name] = outcome.model


class FitSequence(StudySequence):
    """Simulates its `levels`, and then follows its recipe. A subclass gives those and the facts that they rest on."""

    def __init__(self) -> None:
        self.levels = []
        self.tables: dict[str, Table] = {}  # to keep, beside those of the levels
        self.model: InverseModel | None = None  # once it is finished
        self._fits: dict[str, Surrogate] = {}
        self._current_fit = ""

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """All that the fits depend on, as JSON or dataclasses. If any of it changes, they are all made again."""

    @abstractmethod
    def recipe(self, fit: Fitter) -> InverseModel:
        """Make the model from finished tables. Each call of `fit` has a name of its own, the same in every run."""

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.facts(), default=asdict).encode()).hexdigest()

    def resume(self, store: StudyStore) -> None:
        """Take the stored fits up to the first that is damaged. Later ones may rest on it, so they are made again."""
        same_facts = store.record and store.record.recipe.get("fingerprint") == self.fingerprint
        if not same_facts or any(level.table.pending for level in self.levels):
            return
        for name, model in store.read_models(""):
            if model is None:
                break
            if isinstance(model, InverseModel):
                self.model = model
            elif isinstance(model, Surrogate):
                self._fits[name] = model

    def run(self, drive: Drive) -> None:
        def fit(name: str, stage: Fit) -> Surrogate:
            if name not in self._fits:
                self._current_fit = name
                drive(SingleFit(name, stage, self._fits))
            return self._fits[name]

        for level in self.levels:
            drive(level)
        self.model = self.model or self.recipe(fit)

    def state(self) -> SequenceState:
        models: dict[str, Model] = dict(self._fits)
        message = f"training '{self._current_fit}'" if self._current_fit else ""
        if self.model:
            models[INVERSE] = self.model
            message = self.model.summary
        status = Status(
            State.COMPLETE if self.model else State.RUNNING,
            round=len(self._fits),
            simulations=sum(level.table.settled for level in self.levels),
            failed=sum(level.table.failed for level in self.levels),
            budget=sum(len(level.table) for level in self.levels),
            message=message,
            kind=self.kind,
        )
        return SequenceState(status, self.tables, models, self._stored_recipe)

    @cached_property
    def _stored_recipe(self) -> dict[str, Any]:
        return {**as_json(self.facts()), "fingerprint": self.fingerprint}
