import numpy as np
import pytest
from campaigns import finish, fit_planes, make_campaign, make_config, nearly_flat, run_in_store
from functions import FUNCTIONS, Function
from offline import campaign_on, judge, models_of

import simjury
from simjury import State
from simjury.engine.models.export.datasheet import claim_sentence
from simjury.engine.problem import Result


def scattering(deviation):
    """A solver whose noise, like a mesh's, repeats at one point."""

    def simulate(x1, x2):
        rng = np.random.default_rng(np.array([x1, x2]).view(np.uint32))
        return Result({"y": (10 + x1 + np.log10(x2)) * rng.normal(1, deviation)})

    return simulate


@pytest.mark.parametrize("seed", range(5))
def test_a_tolerance_below_the_noise_is_given_up_early_and_the_noise_is_stated(seed):
    campaign = finish(make_campaign(make_config(tolerance=0.005, seed=seed)), simulate=scattering(0.01))
    status = campaign.status
    assert status.state == State.NOISE_LIMITED
    assert not status.succeeded
    assert status.simulations < status.budget / 3
    assert 0.005 < status.noise < 0.02
    assert "scatter" in status.message
    assert "solver noise" in status.progress


@pytest.mark.parametrize("seed", range(5))
def test_a_noisy_solver_may_converge_but_its_claim_is_never_called_a_bound(seed):
    campaign = finish(make_campaign(make_config(tolerance=0.01, seed=seed)), simulate=scattering(0.0005))
    sentence = claim_sentence(campaign.model)
    assert campaign.status.state == State.CONVERGED
    assert "noisy" in sentence
    assert "at most" not in sentence


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_a_smooth_solver_that_the_model_cannot_learn_is_not_called_noisy(seed):
    config = make_config(tolerance=0.001, budget=100, seed=seed)
    campaign = finish(make_campaign(config), simulate=lambda x1, x2: Result({"y": 3 + np.sin(9 * x1)}))
    assert (campaign.status.state, campaign.status.noise) == (State.BUDGET_SPENT, None)
    assert np.sum(campaign.table.columns["origin"] == "probe") == 3


def test_probes_neither_train_nor_check_nor_count_as_failures():
    stages = []

    def fit(stage):
        stages.append(stage)
        return fit_planes(stage)

    campaign = finish(make_campaign(make_config(budget=80)), simulate=nearly_flat, fit=fit)
    probes = np.flatnonzero(campaign.table.columns["origin"] == "probe")
    assert len(probes) == 3
    assert not np.isin(campaign.table.columns["x1"][probes], stages[-1].x[:, 0]).any()
    assert not len(stages[-1].selector.failed)
    assert not set(probes) & set(campaign.checkpoint.checked)
    assert campaign.checkpoint.history[-1].trained_on == len(stages[-1].x)


@pytest.mark.slow
def test_a_campaign_that_gave_up_stays_so_until_its_tolerance_changes(tmp_path):
    def run(**settings):
        run_in_store(tmp_path, make_config(budget=200, **settings), simulate=scattering(0.01))
        return simjury.status(tmp_path)

    first = run(tolerance=0.005)
    assert run(tolerance=0.005) == first
    with pytest.warns(RuntimeWarning, match="noise-limited"):
        assert simjury.load(tmp_path).claim.noise == first.noise
    assert run(tolerance=0.2).state == State.CONVERGED
    assert (run().state, run().simulations) == (State.COMPLETE, 200)


@pytest.mark.slow
def test_the_jury_smooths_the_noise():
    smooth = Function(lambda u: 2 + np.sin(2 * u[:, 0]) * u[:, 1], 2, 0.005)
    noisy = Function(
        lambda u: smooth.evaluate(u) * FUNCTIONS["noisy"].evaluate(u) / FUNCTIONS["crease"].evaluate(u), 2, 0
    )
    campaign = campaign_on(noisy, members=4, tolerance=0.005)
    *_, model = models_of(campaign, noisy)
    assert campaign.status.state == State.NOISE_LIMITED
    assert judge(smooth, 2000)(model.evaluate) < 0.025 < model.claimed_error
