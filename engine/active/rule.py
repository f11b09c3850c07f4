"""The four parts that a campaign is composed of. `rules/` has the choices of them that a config can name."""

from dataclasses import dataclass
from typing import Protocol

from simjury.engine.active import rules
from simjury.engine.active.acquisition import Acquisition
from simjury.engine.active.assessment import Assessment
from simjury.engine.active.state import CampaignState
from simjury.engine.config.settings import CampaignSettings
from simjury.engine.models.fit import FitResult
from simjury.engine.plugins import load_plugin
from simjury.engine.study.checkpoint import Candidate, RowSet


class Design(Protocol):
    """Where to simulate before there is a model."""

    def propose(self, state: CampaignState) -> None:
        """Add the rows of round 0, and set the horizon that the first model waits for."""


class Schedule(Protocol):
    """How many of a model's queries are simulated, and when."""

    def count_queries(self, state: CampaignState, rows: RowSet, workers: int) -> int:
        """How many queries to ask of the model that is about to be trained on `rows`."""

    def propose(self, state: CampaignState, result: FitResult, seen: RowSet) -> None:
        """Add rows for a model that has just been trained on the rows `seen`, and set the next horizon."""

    def keep_busy(self, state: CampaignState, workers: int) -> None:
        """Add rows between two decisions, if workers would otherwise idle and the config allows it."""


class StopRule(Protocol):
    """What a model may claim, and when it has been checked enough. A campaign ends on a claim within its tolerance."""

    def assess(self, state: CampaignState, candidate: Candidate, rows: RowSet) -> Assessment:
        """The claim that `rows` support."""

    def judge(self, state: CampaignState, latest: Candidate, rows: RowSet) -> None:
        """With `rows` in: deliver the latest model, propose further checks of it, or set it aside for the next."""


@dataclass(frozen=True)
class Rule:
    design: Design
    acquisition: Acquisition
    schedule: Schedule
    stop: StopRule
    mixes_kinds: bool = True  # if not, the default jury is its networks alone


def find_rule(settings: CampaignSettings) -> Rule:
    """The rule that `settings` name."""
    rule: Rule = load_plugin(rules, settings.rule, "campaign.rule").build_rule(settings)
    return rule
