import commands
import numpy as np
import pytest

import simjury
from simjury.engine.bundled import bundled_models
from simjury.engine.config import load_config
from simjury.engine.variables import Box, floors, relative_error


@pytest.mark.parametrize("name", bundled_models())
def test_a_shipped_model_is_its_configs_and_keeps_its_claim_at_fresh_simulations(name):
    model, config = simjury.load(name), load_config(name)
    problem = config.problem.find()(config.problem.settings, config.inputs, config.outputs)
    assert (model.inputs, model.outputs, model.fixed) == (config.inputs, config.learnt, problem.solver.fixed)
    assert model.claimed_error <= config.campaign.tolerance
    points = Box(model.inputs.values()).from_unit(np.random.default_rng(0).uniform(-0.3, 1.3, (8, len(model.inputs))))
    solved = [problem.simulate(dict(zip(model.inputs, point, strict=True))) for point in points]
    true = np.array([[result[output] for output in model.outputs] for result in solved])
    assert 0 < relative_error(model.evaluate(points), true, floors(model.outputs)).max() <= model.claimed_error


def test_the_shipped_models_are_small():
    assert 0 < sum(path.stat().st_size for path in bundled_models().values()) < 20e6


def test_a_bundled_name_needs_no_campaign_and_a_folder_of_that_name_does_not_hide_it(tmp_path):
    (tmp_path / "pentagon").mkdir()
    shown = commands.simjury("predict", "pentagon", "-", input="a_b,w_b,L0_b,L1_b\n0.45,2,0.25,3.5\n", cwd=tmp_path)
    assert (shown.returncode, shown.stderr) == (0, "")
    y, y_mid = map(float, shown.stdout.splitlines()[1].split(",")[-2:])
    assert (y, y_mid) == pytest.approx((7.3655, 7.4894), rel=0.005)  # from a separate solver


def test_a_bundled_model_can_be_exported_over_an_earlier_export(tmp_path):
    for _ in range(2):
        path = simjury.export("cantilever", "npz", tmp_path)
    assert simjury.load(path).claim == simjury.load("cantilever").claim
