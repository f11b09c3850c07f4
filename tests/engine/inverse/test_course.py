from dataclasses import replace

import numpy as np
import pytest
from campaigns import make_setup
from inverses import configured
from surrogates import random_surrogate

import simjury
from simjury.engine.inverse.campaign import InverseCampaign
from simjury.engine.inverse.course import Course, has_sound_models
from simjury.engine.inverse.reuse import stored_sheets
from simjury.engine.inverse.sampling import design
from simjury.engine.problem import Result
from simjury.engine.store.marker import read_marker


def plan(version="v1", outputs=(), **changes):
    def change(document):
        document["inverse"].update(changes)
        document["outputs"].update(outputs)

    config = configured(change)
    return InverseCampaign(config, {name: make_setup(level, version) for name, level in config.levels.items()})


def test_a_table_without_results_takes_the_new_configs_points_and_one_with_results_is_guarded(tmp_path):
    with Course(tmp_path, plan()) as course:
        course.samplings[0].tell({0: Result({"size": 1.0, "bend": 0.0, "lip": 0.0})})
        course.commit()
    with Course(tmp_path, changed := plan(simulations=40)):
        pass
    stored = simjury.open_store(tmp_path, "dear-wide", pending=True)
    assert np.array_equal(stored["grip"], design(changed.config, "dear-wide")[:, -1])
    assert simjury.status(tmp_path).simulations == 1
    with pytest.raises(simjury.SimjuryError, match="the solver of 'cheap-wide' changed"), Course(tmp_path, plan("v2")):
        pass


def test_a_solver_that_only_fails_stops_the_campaign_and_gets_another_try(tmp_path):
    with pytest.raises(simjury.SimjuryError, match="all failed; row 0: no licence"), Course(tmp_path, plan()) as course:
        course.samplings[0].tell({row: Result({}, failure="no licence") for row in range(8)})
        course.samplings[0].ask()
    assert simjury.status(tmp_path).state == "failed"
    with Course(tmp_path, plan("v2")) as course:
        assert len(course.samplings[0].ask()[0].points) == 375


CURVE = {"curve": {"shape": [2]}}


def simulate_first_table(root, plan, rows, failing=()):
    with Course(root, plan) as course:
        sampling = course.samplings[0]
        for row in rows:
            outputs = {name: np.full(output.shape, row) for name, output in sampling.table.outputs.items()}
            sampling.tell({row: Result({}, failure="diverged") if row in failing else Result(outputs)})
        course.commit()
        sampling.ask()
    return sampling.table


def test_reuse_takes_the_rows_of_a_store_with_their_arrays_and_those_of_a_model_without(tmp_path):
    simulate_first_table(tmp_path / "old", plan(outputs=CURVE), range(10))
    stored = stored_sheets(tmp_path / "old")
    scalars = {
        name: replace(sheet, columns={key: values for key, values in sheet.columns.items() if key != "curve"})
        for name, sheet in stored.items()
    }
    for name, sheets, curve in (("store", stored, 7.0), ("model", scalars, np.nan)):
        table = simulate_first_table(tmp_path / name, replace(plan(outputs=CURVE), reuse=sheets), [])
        assert table.settled == 10
        np.testing.assert_equal([table.columns["size"][7], *table.columns["curve"][7]], [7, curve, curve])


def test_reuse_is_advised_only_where_it_spares_simulations_and_never_mixes_up_other_inputs(tmp_path):
    simulate_first_table(tmp_path, plan(), range(10))
    with pytest.raises(simjury.SimjuryError, match=r"outputs of 'cheap-wide' changed.*add --reuse"):
        simulate_first_table(tmp_path, plan(outputs=CURVE), [])
    for other in (plan(outputs={"more": {}}), plan(seed=1), plan(variants=[{}])):
        assert other.count_reusable(stored_sheets(tmp_path)) == 0
        with pytest.raises(simjury.SimjuryError, match=r"give a new --store$"):
            simulate_first_table(tmp_path, other, [])


def test_reused_rows_hide_no_broken_solver_and_old_failures_do_not_pass_for_one(tmp_path):
    old_failures = range(5, 15)
    simulate_first_table(tmp_path / "old", plan(), range(20), old_failures)
    reusing = replace(plan(), reuse=stored_sheets(tmp_path / "old"))
    assert simulate_first_table(tmp_path / "new", reusing, old_failures, old_failures).failed == 10
    with pytest.raises(simjury.SimjuryError, match="first 8 simulations of 'cheap-wide' all failed; row 20"):
        simulate_first_table(tmp_path / "new", reusing, range(20, 28), range(20, 28))
    assert simulate_first_table(tmp_path / "new", reusing, []).failed == 0


class ThreeFits:
    """A plan with no simulations, whose recipe asks for three fits."""

    kind = "calibration"

    def facts(self):
        return {}

    def open(self, root, marker):
        return [], {}

    def recipe(self, samplings, fit):
        for name in ("first", "second", "third"):
            fit(name, name)
        return simjury.load("load-depth")


@pytest.mark.parametrize(("damaged", "again"), [("second", ["second", "third"]), ("inverse", [])])
@pytest.mark.filterwarnings("ignore:.*trained again")
def test_a_damaged_fit_is_made_again_with_those_that_may_rest_on_it(tmp_path, damaged, again):
    def finish():
        fits = []
        with Course(tmp_path, ThreeFits()) as course:
            course.finish(lambda name: fits.append(name) or random_surrogate())
        return fits

    finish()
    (tmp_path / read_marker(tmp_path).models[damaged]).write_bytes(b"PK")
    assert not has_sound_models(tmp_path, read_marker(tmp_path))
    if damaged == "inverse":
        with pytest.raises(simjury.SimjuryError, match=r"repeat the .* trains the model again"):
            simjury.load(tmp_path)
    assert finish() == again
    assert has_sound_models(tmp_path, read_marker(tmp_path))
