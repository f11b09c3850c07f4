import commands
import numpy as np
import pandas as pd
import pytest

import simjury
from simjury.engine.bundled import bundled_inverse_models, bundled_models
from simjury.engine.config.loading import load_config, load_with
from simjury.engine.inverse.config import build_inverse
from simjury.engine.inverse.sampling import design
from simjury.engine.space.variables import Box, floors, relative_error


@pytest.mark.slow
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
    files = [path for path in bundled_models()["pentagon"].parent.parent.rglob("*") if path.is_file()]
    assert 1e6 < sum(path.stat().st_size for path in files) < 20e6


@pytest.mark.slow
@pytest.mark.parametrize("name", bundled_inverse_models())
def test_a_shipped_inverse_model_is_its_configs_and_a_sample_of_its_rows_simulates_the_same(name):
    model, config = simjury.load(name), load_with(build_inverse, name)
    assert model.spec == config.spec
    for table, level in config.levels.items():
        columns, points = model.simulations[table].columns, design(config, table)
        assert np.array_equal(np.transpose([columns[key] for key in level.inputs]), points[columns["row"]])
        assert len(columns["row"]) > 0.99 * len(points)
        if table.startswith("cheap") or table == "dear-points":
            problem = level.problem.find()(level.problem.settings, level.inputs, level.outputs)
            result = problem.simulate({key: columns[key][-1] for key in level.inputs})
            for key in level.learnt:
                assert result[key] == pytest.approx(columns[key][-1], abs=0.003 * columns[key].std(), rel=1e-3)


@pytest.mark.slow
def test_the_examples_imprints_are_those_of_its_metals():
    folder = bundled_models()["pentagon"].parent.parent / "examples" / "imprint"
    result = simjury.simulate("vickers", pd.read_csv(folder / "metals.csv").tail(1)).iloc[0]
    with np.load(folder / "surfaces.npz") as stored:
        assert result["C_GPa"] == pytest.approx(stored["C_GPa"][-1], rel=1e-3)
        assert result["surface"] == pytest.approx(stored["surface"][-1], abs=5e-4)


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
