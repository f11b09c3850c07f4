import numpy as np
import pytest
from campaigns import assert_same_outcome, finish, fit_planes, make_config, nearly_flat, steps
from claims import claims
from functions import FUNCTIONS
from hypothesis import given, settings
from hypothesis import strategies as st

from simjury import SimjuryError, State
from simjury.engine.campaign.loop import Campaign
from simjury.engine.problem import Result


@given(
    st.integers(10, 150), st.sampled_from([None, 1e-6, 0.003, 0.5]), st.sampled_from([None, 3, 50]), st.integers(0, 9)
)
def test_a_campaign_keeps_its_budget_repeats_no_point_and_ends_in_an_honest_state(budget, tolerance, batch, seed):
    campaign = finish(Campaign(make_config(budget=budget, tolerance=tolerance, batch=batch, seed=seed)))
    status, points = campaign.status, campaign.table.matrix(["x1", "x2"])
    assert len(np.unique(points, axis=0)) == len(points) == status.simulations <= budget
    assert campaign.model.claim.checks >= 8
    if status.state == State.CONVERGED:
        assert status.claimed_error <= tolerance
    else:
        assert status.state == (State.BUDGET_SPENT if tolerance else State.COMPLETE)
        assert status.simulations > budget - 8
        assert not tolerance or status.claimed_error > tolerance


@settings(max_examples=5)
@given(st.integers(0, 99))
def test_the_order_of_arrival_changes_nothing(seed):
    config = make_config(budget=90, seed=seed)
    assert_same_outcome(finish(Campaign(config)), finish(Campaign(config), shuffle=np.random.default_rng(seed)))


def test_the_claim_belongs_to_the_delivered_model_and_to_rows_that_it_never_saw():
    fits = []

    def fit(stage):
        fits.append((stage, fit_planes(stage)))
        return fits[-1][1]

    campaign = finish(Campaign(make_config(tolerance=0.01)), fit=fit)
    stage, verdict = fits[-1]
    x, y = campaign.table.matrix(["x1", "x2"]), campaign.table.matrix(["y"])
    unseen = ~(x[:, None] == stage.x).all(axis=2).any(axis=1)
    claim = campaign.model.claim
    assert campaign.status.state == State.CONVERGED
    assert campaign.model.ensemble is verdict.model.ensemble
    assert claim.checks == unseen.sum() == 32
    assert claim.error > claim.observed_error == pytest.approx(np.abs(campaign.model.evaluate(x) / y - 1)[unseen].max())


def test_asking_twice_gives_the_same_work_and_a_result_counts_once():
    campaign = Campaign(make_config())
    assert campaign.ask() == campaign.ask()
    campaign.tell({0: nearly_flat(0, 1)})
    assert 0 not in campaign.ask().points
    with pytest.raises(ValueError, match="row 0"):
        campaign.tell({0: nearly_flat(0, 1)})


def test_failures_are_counted_and_never_trained_on():
    def simulate(x1, x2):
        return Result({}, failure="diverged") if x1 > 0.8 else nearly_flat(x1, x2)

    campaign = finish(Campaign(make_config(budget=80)), simulate=simulate)
    assert campaign.status.failed == np.sum(campaign.table.columns["x1"] > 0.8) > 0
    assert np.isfinite(campaign.status.claimed_error)


def test_a_design_that_only_fails_stops_with_the_cause():
    with pytest.raises(SimjuryError, match=r"all 16 simulations failed.*no licence"):
        finish(Campaign(make_config()), simulate=lambda **_: Result({}, failure="no licence"))


def test_a_zero_crossing_stops_the_campaign_before_any_fit():
    campaign = Campaign(make_config())
    with pytest.raises(SimjuryError, match=r"outputs\.y\.floor="):
        list(steps(campaign, simulate=lambda x1, x2: Result({"y": x1 - 0.5}), fit=None))


def test_noise_above_the_tolerance_is_not_called_converged():
    rng = np.random.default_rng(0)
    campaign = finish(
        Campaign(make_config(tolerance=0.01, budget=200)), simulate=lambda **_: Result({"y": rng.normal(1, 0.005)})
    )
    assert campaign.status.state == State.BUDGET_SPENT


def test_the_real_committee_converges_and_its_claim_covers_the_true_worst_error():
    campaign, ratios = claims(FUNCTIONS["resonance"], seed=0)
    assert campaign.status.state == State.CONVERGED
    assert 1 <= ratios[-1] < 10
