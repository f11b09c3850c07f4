"""A space-filling start, queries at peaks of disagreement, training beside simulation, and a claim with a margin."""

from simjury.engine.active.disagreement import DisagreementPeaks
from simjury.engine.active.rule import Rule
from simjury.engine.active.schedule import BatchSchedule, BatchSizes, SpaceFillingDesign
from simjury.engine.active.stopping import CheckedClaim
from simjury.engine.config.settings import CampaignSettings


def build_rule(settings: CampaignSettings) -> Rule:
    sizes = BatchSizes(settings)
    return Rule(SpaceFillingDesign(sizes), DisagreementPeaks(), BatchSchedule(sizes), CheckedClaim(sizes.checks))
