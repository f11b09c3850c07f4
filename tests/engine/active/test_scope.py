import numpy as np
import pytest
from campaigns import finish, make_campaign, make_config, run_in_store

from simjury import State
from simjury.engine.active.scope import unseen_share
from simjury.engine.models.export.datasheet import claim_sentence
from simjury.engine.problem import Result
from simjury.engine.space.design import fill_space


@pytest.mark.parametrize("inputs", [2, 8])
def test_a_part_of_the_stated_size_is_missed_about_once_in_twenty_times_at_most(inputs):
    rng, count = np.random.default_rng(0), 24
    side = unseen_share(count) ** (1 / inputs)
    missed = 0
    for seed in range(400):
        low = rng.uniform(0, 1 - side, inputs)
        points = fill_space(np.empty((0, inputs)), count, seed)
        missed += not ((points > low) & (points < low + side)).all(axis=1).any()
    assert missed <= 400 * 0.05 + 2 * np.sqrt(400 * 0.05)


def test_the_claim_states_the_share_in_its_sentence_and_in_the_status():
    campaign = finish(make_campaign(make_config(tolerance=0.01)))
    assert campaign.status.unseen == campaign.model.claim.unseen == pytest.approx(0.15, abs=0.03)
    assert "% of the box could have gone unseen" in claim_sentence(campaign.model)
    assert "% of the box unseen" in campaign.status.progress


@pytest.mark.slow
def test_asking_for_a_smaller_share_finds_a_narrow_band():
    def banded(x1, x2):
        return Result({"y": 10 + x1 + 2 * (0.5 < x1 < 0.51)})

    for seed in range(5):
        campaign = finish(
            make_campaign(make_config(tolerance=0.01, unseen=0.01, budget=600, seed=seed)), simulate=banded
        )
        assert campaign.status.claimed_error > 0.1


@pytest.mark.slow
def test_a_converged_campaign_goes_on_until_it_meets_a_smaller_share(tmp_path):
    assert run_in_store(tmp_path, make_config(tolerance=0.01)).status.unseen > 0.1
    status = run_in_store(tmp_path, make_config(tolerance=0.01, unseen=0.03)).status
    assert status.state == State.CONVERGED
    assert 0.025 < status.unseen <= 0.03


def test_a_share_that_the_budget_cannot_buy_is_refused():
    with pytest.raises(ValueError, match="299 space-filling simulations; raise the budget"):
        make_config(unseen=0.01, budget=400)
