import shutil
from itertools import islice

import pytest
from campaigns import (
    assert_same_outcome,
    finish,
    make_campaign,
    make_config,
    nearly_flat,
    run_in_store,
    steps,
    writing,
)

import simjury
from simjury import SimjuryError
from simjury.engine.problem import Result

pytestmark = pytest.mark.filterwarnings("ignore:.*trained again")


def cut_short(root):
    for path in (root / "models").iterdir():
        path.write_bytes(path.read_bytes()[:-100])


def failing_in_part(x1, x2):
    return Result({}, failure="diverged") if x1 > 0.8 else nearly_flat(x1, x2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "simulate"),
    [
        ({"tolerance": 0.01}, nearly_flat),
        ({"budget": 50}, failing_in_part),
        ({"rule": "paper", "grid": (2, 3), "pool": (20, 30), "budget": 30}, nearly_flat),
    ],
    ids=["converged", "budget spent", "paper"],
)
def test_a_finished_campaign_gets_its_model_and_claim_back_with_no_simulation(tmp_path, settings, simulate):
    first = run_in_store(tmp_path, make_config(**settings), simulate=simulate)
    cut_short(tmp_path)
    with pytest.warns(RuntimeWarning, match="is trained again"):
        second = run_in_store(tmp_path, make_config(**settings), simulate=None)
    assert_same_outcome(first, second)
    assert second.model.claim == first.model.claim
    assert simjury.status(tmp_path) == first.status


@pytest.mark.slow
@pytest.mark.parametrize("stop", [12, 18])
def test_an_unfinished_campaign_whose_models_are_lost_goes_on_to_the_same_points_and_model(tmp_path, stop):
    config = make_config(budget=80)
    with writing(tmp_path, config) as (campaign, commit):
        list(islice(steps(campaign), stop))
        commit()
    assert campaign.models
    shutil.rmtree(tmp_path / "models")
    with writing(tmp_path, config) as (campaign, commit):  # stopped again before anything is trained
        commit()
    resumed = run_in_store(tmp_path, config)
    undisturbed = finish(make_campaign(config))
    assert resumed.model.claim == undisturbed.model.claim
    assert resumed.table.matrix(config.inputs).tolist() == undisturbed.table.matrix(config.inputs).tolist()


def test_each_command_that_needs_the_model_says_how_to_get_it_back(tmp_path):
    store = tmp_path / "store"
    run_in_store(store, make_config(budget=20))
    cut_short(store)
    for command in (
        lambda: simjury.predict(store, {"x1": 0, "x2": 1}),
        lambda: simjury.export(store, "npz", tmp_path),
        lambda: simjury.report(store, tmp_path),
    ):
        with pytest.raises(SimjuryError, match=r"is damaged or missing; repeat the `simjury run`"):
            command()
