import pytest
from campaigns import assert_same_outcome
from claims import claims
from literature import STANDARD
from offline import campaign_on, models_of

from simjury import State
from simjury.engine.active.schedule import BatchSizes
from simjury.engine.active.trials import rows_needed, scores_before
from simjury.engine.config.settings import CampaignSettings
from simjury.engine.study.checkpoint import Checkpoint, Trial
from simjury.engine.study.names import SURROGATE

CUBIC = [Trial(number, rows, (20 / rows) ** 3, [[number]]) for number, rows in enumerate((100, 120, 140))]


def test_the_trend_of_the_claims_sizes_the_last_batch():
    sizes = BatchSizes(CampaignSettings(lag=0))
    needed = rows_needed(CUBIC, tolerance=(20 / 179.5) ** 3)
    assert needed == 180
    assert (sizes.after(162, 162).size, sizes.after(162, 162, needed).size) == (27, 18)
    assert sizes.after(162, 162, needed=100).size == 13
    assert rows_needed(CUBIC, None) is rows_needed(CUBIC[:2], 0.01) is None


def test_a_round_is_weighed_by_earlier_rounds_alone():
    assert [score.item() for score in scores_before(CUBIC, round=2)] == [1, 0]


@pytest.mark.slow
def test_wing_weight_converges_within_half_of_the_default_budget_and_its_claim_covers():
    campaign, ratios = claims(STANDARD["wing_weight"], seed=0)
    assert campaign.status.state == State.CONVERGED
    assert len(campaign.table) < 200
    assert 1 <= ratios[-1] < 10


@pytest.mark.slow
def test_a_jury_resumes_from_its_checkpoint_and_a_lost_model_is_made_again_as_it_was():
    function = STANDARD["ishigami"]
    steady, disturbed = (campaign_on(function, members=4, budget=60) for _ in range(2))
    list(models_of(steady, function))
    for _ in models_of(disturbed, function):
        disturbed.checkpoint = Checkpoint.from_json(disturbed.checkpoint.to_json())
    del disturbed.models[SURROGATE]
    list(models_of(disturbed, function))
    assert_same_outcome(steady, disturbed)
