"""A mixed jury: smooth MLPs beside Gaussian processes, weighed by their errors on rows that they had not seen."""

from dataclasses import replace

from simjury.engine.models.members import networks
from simjury.engine.models.mixing import MixedLearner
from simjury.engine.models.settings import CommitteeSettings

_NETWORKS = 12


def build_learner(settings: CommitteeSettings) -> MixedLearner:
    return MixedLearner(networks.build_learner(replace(settings, members=settings.members or _NETWORKS)))
