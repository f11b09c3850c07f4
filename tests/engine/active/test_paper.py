from itertools import product

import numpy as np
import pytest
from campaigns import finish, make_campaign, make_config, nearly_flat

from simjury.engine.active.acquisition import QuerySearch
from simjury.engine.active.rules.paper import PoolMaxima
from simjury.engine.config.loading import load_config
from simjury.engine.errors import SimjuryError
from simjury.engine.problem import Result
from simjury.engine.space.design import grid
from simjury.engine.space.variables import Box
from simjury.engine.study.imported import ImportedResults

RULE = {"rule": "paper", "grid": (2, 3), "pool": (20, 30), "budget": 50}


def bulging(x1, x2):
    """Nearly a plane on the first grid, and 3% above it between its lines."""
    return Result({"y": nearly_flat(x1, x2).outputs["y"] + 0.3 * (x1 not in (0, 0.5, 1))})


def test_the_bundled_config_has_the_papers_sizes():
    config = load_config("paper")
    assert (len(grid(config.campaign.grid)), len(grid(config.campaign.pool))) == (486, 439_956)
    assert (config.committee.members, config.committee.trainer) == (20_000, "paper")


def test_the_scan_finds_each_new_peak_above_the_threshold_highest_first():
    def waves(unit):  # twelve peaks, which rise with both inputs
        return (np.sin(np.pi * unit * [4, 3]) ** 2).prod(axis=1, keepdims=True) * (1 + unit @ [[0.01], [0.1]])

    peaks = [(x, y) for y, x in product((5 / 6, 3 / 6, 1 / 6), (7 / 8, 5 / 8, 3 / 8, 1 / 8))]
    queries = PoolMaxima((40, 30), 1.02).choose(QuerySearch(None, waves, np.array([peaks[1]]), None, None, 99, None))
    np.testing.assert_allclose(queries.points, [peaks[0], *peaks[2:11]])
    assert queries.greatest_disagreement == pytest.approx(waves(np.array(peaks[:1]))[0])


def test_it_starts_on_the_grid_and_claims_the_worst_member_at_points_of_the_pool():
    campaign = finish(make_campaign(make_config(tolerance=0.05, **RULE)), simulate=bulging)
    model, table = campaign.model, campaign.table
    unit = Box(model.inputs.values()).to_unit(table.matrix(model.inputs))
    np.testing.assert_allclose(np.unique(unit[:12].round(12), axis=0), grid((2, 3)), atol=1e-9)
    np.testing.assert_allclose(unit[12:] * [20, 30], np.round(unit[12:] * [20, 30]), atol=1e-9)
    errors = np.abs(model.ensemble.members(unit[12:])[:, 0] / table.columns["y"][12:] - 1)
    assert (campaign.status.state, model.claim.rule, model.claim.checks) == ("converged", "paper", 8)
    learnt = np.abs(model.ensemble.mean(unit[:12])[:, 0] / table.columns["y"][:12] - 1)
    assert errors.max() > learnt.max()
    assert model.claimed_error == pytest.approx(errors.max())
    assert model.claimed_error > model.claim.observed_error


def test_a_tolerance_out_of_reach_spends_the_budget_on_new_points():
    campaign = finish(make_campaign(make_config(tolerance=1e-6, **RULE)))
    points = campaign.table.matrix(campaign.table.inputs)
    assert campaign.status.state == "budget-spent"
    assert 50 - 8 < len(np.unique(points, axis=0)) == len(points) <= 50


def test_a_grid_that_was_simulated_before_is_not_run_again():
    campaign = make_campaign(config := make_config(tolerance=0.05, **RULE))
    x = Box(config.inputs.values()).from_unit(grid((2, 3)))
    y = np.array([[nearly_flat(*point).outputs["y"]] for point in x])
    campaign.imports.adopt(ImportedResults(x, y, trusted=True), campaign.checkpoint)
    assert (finish(campaign).status.state, campaign.status.simulations) == ("converged", 10)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("campaign.rule=default", "no other rule takes it"),
        ("campaign.grid=[5,8]", "for each of the 4 inputs"),
        ("campaign.grid=[5,8,0,2]", "at least one interval"),
        ("campaign.budget=490", "at most 482 points"),
        ("campaign.pool=[99,99,99,99]", "at most 4,000,000 points"),
        ("campaign.pool=[1,1,1,1]", "as many points as the budget"),
        ("campaign.lag=5", "waits for every result"),
    ],
)
def test_mistakes_are_named(override, cause):
    with pytest.raises(SimjuryError, match=cause):
        load_config("paper", [override])
