import numpy as np
import pytest
from campaigns import finish, make_campaign, make_config, nearly_flat

from simjury import SimjuryError, State
from simjury.engine.active.failures import learn_region
from simjury.engine.problem import Result


def diverging(x1, x2):
    return Result({}, failure="diverged") if x1 > 0.7 else nearly_flat(x1, x2)


def test_a_region_holds_every_failure_no_success_and_finds_the_input_that_matters():
    points, fresh = np.random.default_rng(0).random((2, 150, 8))
    region = learn_region(points[points[:, 3] > 0.75], points[points[:, 3] <= 0.75])
    assert region.contains(points).tolist() == (points[:, 3] > 0.75).tolist()
    assert np.mean(region.contains(fresh) == (fresh[:, 3] > 0.75)) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_a_campaign_steers_away_converges_on_the_rest_and_flags_what_it_excludes(seed):
    campaign = finish(make_campaign(make_config(tolerance=0.01, budget=200, checks=32, seed=seed)), simulate=diverging)
    status, later = campaign.status, campaign.table.columns["round"] > 0
    assert status.state == State.CONVERGED
    assert status.failed == np.sum(campaign.table.columns["x1"] > 0.7)
    assert np.mean(~campaign.table.ok[later]) < 0.15  # of a box that fails in 0.3
    assert 0.3 <= status.excluded < 0.4  # doubtful ground is left out too
    x1 = np.linspace(0, 1, 101)
    with pytest.warns(RuntimeWarning, match="where the solver fails"):
        table = campaign.model.predict({"x1": x1, "x2": 3})
    assert table.excluded[x1 > 0.8].all() and not table.excluded[x1 < 0.6].any()
    assert np.abs(table.y / nearly_flat(x1, 3).outputs["y"] - 1)[~table.excluded].max() <= status.claimed_error


def test_if_the_first_few_all_fail_it_stops_at_once_with_the_cause_and_the_log():
    campaign = make_campaign(make_config())
    campaign.ask()
    campaign.tell({row: Result({}, failure="exit code 1", log="*ERROR in deck") for row in range(8)})
    with pytest.raises(SimjuryError, match=r"(?s)first 8 simulations all failed.*exit code 1.*ERROR in deck"):
        campaign.ask()


@pytest.mark.slow
def test_a_solver_that_fails_on_every_face_is_not_taken_for_broken():
    def simulate(x1, x2):
        return nearly_flat(x1, x2) if 0.15 <= x1 <= 0.85 and 0.199 <= x2 <= 5.02 else Result({}, failure="edge")

    for seed in range(5):
        assert finish(make_campaign(make_config(budget=60, seed=seed)), simulate=simulate).model
