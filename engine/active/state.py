"""What a campaign knows, and the operations on it that its parts share."""

import numpy as np

from simjury.engine.active.assessment import Assessment
from simjury.engine.active.imports import Imports
from simjury.engine.active.proposals import Proposer
from simjury.engine.config.settings import Config
from simjury.engine.execute.frozen_problem import FrozenProblem
from simjury.engine.models.surrogate import Surrogate
from simjury.engine.store.table import Origin
from simjury.engine.study.checkpoint import Candidate, Round
from simjury.engine.study.level import Level
from simjury.engine.study.names import IMPORTED, SURROGATE


class CampaignState(Level):
    """The tables, the models and the checkpoint. They are all that a campaign's decisions depend on."""

    def __init__(self, config: Config, problem: FrozenProblem, name: str = "") -> None:
        super().__init__(config, problem, name)
        self.settings = config.campaign
        self.imports = Imports(config, self.table)
        self.tables[IMPORTED] = self.imports.table
        self.proposer = Proposer(self.table, self.imports.table, self.settings.seed)

    @property
    def model(self) -> Surrogate | None:
        """The delivered model: the latest that has a claim."""
        return self.models.get(SURROGATE)

    @property
    def budget_left(self) -> int:
        """How many more rows may be proposed."""
        return self.settings.budget - len(self.table)

    @property
    def learnable(self) -> np.ndarray:
        """For each row, whether it has a result that a model may be trained on."""
        return np.asarray(self.table.ok & (self.table.columns["origin"] != Origin.PROBE))

    def propose_from_reserve(self, count: int) -> int:
        """Propose up to `count` of the latest model's planned points. Returns how many there were."""
        checkpoint = self.checkpoint
        taken = checkpoint.reserve[: max(0, count)]
        checkpoint.reserve = checkpoint.reserve[len(taken) :]
        self.proposer.propose(taken, checkpoint.round)
        return len(taken)

    def deliver(
        self, candidate: Candidate, assessment: Assessment, fully_checked: bool, given_up: float | None = None
    ) -> None:
        """Make a candidate the delivered model. One that has got no claim is only discarded."""
        self.discard(candidate)
        model = assessment.model
        if not model.claim:
            return
        checkpoint = self.checkpoint
        simulated = int(np.sum(self.learnable & candidate.seen.mask(len(self.table))))
        imported, _ = self.imports.usable(checkpoint)
        record = Round(
            candidate.round,
            trained_on=simulated + len(imported),
            members=len(model.ensemble),
            checks=model.claim.checks,
            observed_error=model.claim.observed_error,
            claimed_error=model.claim.error,
            fully_checked=fully_checked,
            given_up=given_up,
        )
        checkpoint.history += (record,)
        checkpoint.trained = candidate.seen
        checkpoint.checked = assessment.checks
        checkpoint.outdated = False
        self.models[SURROGATE] = model

    def discard(self, candidate: Candidate) -> None:
        del self.models[candidate.name]
