import numpy as np
import pytest
from campaigns import assert_same_outcome, finish, fit_planes, make_campaign, make_config, nearly_flat, steps
from claims import claims
from functions import FUNCTIONS
from hypothesis import given, settings
from hypothesis import strategies as st

from simjury import SimjuryError, State
from simjury.engine.models.fit import Fit
from simjury.engine.problem import Result


@pytest.mark.slow
@settings(max_examples=30)
@given(
    st.fixed_dictionaries(
        {
            "budget": st.integers(10, 250),
            "tolerance": st.sampled_from([None, 1e-6, 0.003, 0.5]),
            "batch": st.sampled_from([None, 3, 50]),
            "lag": st.sampled_from([None, 0, 5, 100]),
            "order": st.sampled_from(["repeatable", "arrival"]),
            "seed": st.integers(0, 9),
        }
    ),
    st.integers(1, 40),
)
def test_a_campaign_keeps_its_budget_repeats_no_point_and_ends_in_an_honest_state(chosen, workers):
    budget, tolerance, shuffle = chosen["budget"], chosen["tolerance"], np.random.default_rng(chosen["seed"])
    campaign = finish(make_campaign(make_config(**chosen)), shuffle=shuffle, workers=workers)
    assert set(campaign.models) == {"surrogate"}
    status, points = campaign.status, campaign.table.matrix(["x1", "x2"])
    assert len(np.unique(points, axis=0)) == len(points) == status.simulations <= budget
    assert campaign.model.claim.checks >= 8
    if status.state == State.CONVERGED:
        assert status.claimed_error <= tolerance
    else:
        assert status.state == (State.BUDGET_SPENT if tolerance else State.COMPLETE)
        assert status.simulations > budget - 8
        assert not tolerance or status.claimed_error > tolerance


@pytest.mark.slow
@settings(max_examples=10)
@given(st.integers(0, 99), st.sampled_from([None, 0.003]), st.sampled_from([None, 40]), st.sampled_from([0.7, 1]))
def test_the_order_of_arrival_and_the_number_of_workers_change_nothing(seed, tolerance, lag, edge):
    def simulate(x1, x2):
        return Result({}, failure="diverged") if x1 > edge else nearly_flat(x1, x2)

    config = make_config(budget=170, seed=seed, tolerance=tolerance, lag=lag)
    shuffled = finish(make_campaign(config), simulate=simulate, shuffle=np.random.default_rng(seed), workers=9)
    assert_same_outcome(finish(make_campaign(config), simulate=simulate), shuffled)


def hold_back(campaign, slow, workers):
    """Finish all work but row `slow`. Return how many simulations were out when each fit was asked for."""
    out, fits = {}, []
    while (stages := campaign.ask(workers)) or set(out) - {slow}:
        for stage in stages:
            if isinstance(stage, Fit):
                fits.append(len(out))
                campaign.tell(fit_planes(stage))
            else:
                out |= stage.points
        if (row := min(set(out) - {slow}, default=None)) is not None:
            campaign.tell({row: nearly_flat(**out.pop(row))})
    return fits


def test_training_overlaps_simulation_and_a_slow_run_holds_up_only_what_lies_a_lag_ahead():
    campaign = make_campaign(make_config(budget=400, lag=40))
    assert min(hold_back(campaign, slow=60, workers=4)) == 40
    assert 60 + 40 <= campaign.status.simulations < 60 + 2 * 40


@pytest.mark.slow
def test_in_order_of_arrival_a_slow_run_holds_up_only_the_final_claim():
    campaign = make_campaign(make_config(budget=200, order="arrival"))
    assert len(hold_back(campaign, slow=3, workers=4)) > 3
    assert (campaign.status.simulations, campaign.status.state) == (199, State.RUNNING)


def test_the_claim_belongs_to_the_delivered_model_and_to_rows_that_it_never_saw():
    fits = []

    def fit(stage):
        fits.append((stage, fit_planes(stage)))
        return fits[-1][1]

    campaign = finish(make_campaign(make_config(tolerance=0.01)), fit=fit)
    stage, result = fits[-1]
    x, y = campaign.table.matrix(["x1", "x2"]), campaign.table.matrix(["y"])
    unseen = ~(x[:, None] == stage.x).all(axis=2).any(axis=1) & (campaign.table.columns["origin"] != "probe")
    claim = campaign.model.claim
    assert campaign.status.state == State.CONVERGED
    assert campaign.model.ensemble is result.model.ensemble
    assert claim.checks == unseen.sum() >= campaign.settings.checks
    assert claim.error > claim.observed_error == pytest.approx(np.abs(campaign.model.evaluate(x) / y - 1)[unseen].max())


def test_work_is_handed_out_once_and_a_result_counts_once():
    campaign = make_campaign(make_config())
    assert 0 in campaign.ask()[0].points
    campaign.tell({0: nearly_flat(0, 1)})
    assert not campaign.ask()
    with pytest.raises(ValueError, match="row 0"):
        campaign.tell({0: nearly_flat(0, 1)})


def test_a_zero_crossing_stops_the_campaign_before_any_fit():
    campaign = make_campaign(make_config())
    with pytest.raises(SimjuryError, match=r"outputs\.y\.floor="):
        list(steps(campaign, simulate=lambda x1, x2: Result({"y": x1 - 0.5}), fit=None))


@pytest.mark.slow
def test_an_outlier_among_the_training_rows_refutes_a_lower_claim():
    campaign = make_campaign(make_config(tolerance=0.05, budget=200))
    first = campaign.ask()[0].points
    campaign.tell({row: Result({"y": 8.0 if row == 0 else 10.0}) for row in first})
    finish(campaign, simulate=lambda **_: Result({"y": 10.0}))
    assert campaign.status.state == State.BUDGET_SPENT
    assert campaign.model.claim.observed_error < 0.05 < 0.2 < campaign.status.claimed_error


@pytest.mark.slow
def test_the_real_committee_converges_and_its_claim_covers_the_true_worst_error():
    campaign, ratios = claims(FUNCTIONS["resonance"], seed=0)
    assert campaign.status.state == State.CONVERGED
    assert 1 <= ratios[-1] < 10
