from dataclasses import replace

import numpy as np
import pytest
from campaigns import make_problem
from inverses import configured, run_fits
from surrogates import random_surrogate

import simjury
from simjury.engine.inverse.campaign import InverseCampaign, stored_simulations
from simjury.engine.inverse.fits import FitSequence
from simjury.engine.inverse.sampling import design
from simjury.engine.problem import Result
from simjury.engine.store.marker import read_marker
from simjury.engine.study.names import Kind
from simjury.engine.study.store import StudyStore

pytestmark = pytest.mark.slow


def plan(version="v1", outputs=(), reuse=(), **changes):
    def change(document):
        document["inverse"].update(changes)
        document["outputs"].update(outputs)

    config = configured(change)
    return InverseCampaign(config, {name: make_problem(level, version) for name, level in config.levels.items()}, reuse)


def test_a_table_without_results_takes_the_new_configs_points_and_one_with_results_is_guarded(tmp_path):
    simulate_first_table(tmp_path, plan(), [0])
    simulate_first_table(tmp_path, changed := plan(simulations=40), [])
    stored = simjury.open_store(tmp_path, "dear-wide", pending=True)
    assert np.array_equal(stored["grip"], design(changed.config, "dear-wide")[:, -1])
    assert simjury.status(tmp_path).simulations == 1
    with pytest.raises(simjury.SimjuryError, match="in table 'cheap-wide', the solver's version was v1, now v2"):
        simulate_first_table(tmp_path, plan("v2"), [])


def test_a_solver_that_only_fails_stops_the_campaign_and_gets_another_try(tmp_path):
    with pytest.raises(simjury.SimjuryError, match="all failed; row 0: diverged"):
        simulate_first_table(tmp_path, plan(), range(8), failing=range(8))
    assert simjury.status(tmp_path).state == "failed"
    with StudyStore.writing(tmp_path, mended := plan("v2")):
        assert len(mended.levels[0].ask()[0].points) == 375


CURVE = {"curve": {"shape": [2]}}


def simulate_first_table(root, plan, rows, failing=()):
    with StudyStore.writing(root, plan) as commit:
        sampling = plan.levels[0]
        for row in rows:
            outputs = {name: np.full(output.shape, row) for name, output in sampling.table.outputs.items()}
            sampling.tell({row: Result({}, failure="diverged") if row in failing else Result(outputs)})
        commit("")
        sampling.ask()
    return sampling.table


def test_reuse_takes_the_rows_of_a_store_with_their_arrays_and_those_of_a_model_without(tmp_path):
    simulate_first_table(tmp_path / "old", plan(outputs=CURVE), range(10))
    stored = stored_simulations(StudyStore(tmp_path / "old"))
    scalars = [
        replace(rows, columns={key: values for key, values in rows.columns.items() if key != "curve"})
        for rows in stored
    ]
    for name, simulations, curve in (("store", stored, 7.0), ("model", scalars, np.nan)):
        table = simulate_first_table(tmp_path / name, plan(outputs=CURVE, reuse=simulations), [])
        assert table.settled == 10
        np.testing.assert_equal([table.columns["size"][7], *table.columns["curve"][7]], [7, curve, curve])


def test_reuse_is_advised_only_where_it_spares_simulations_and_never_mixes_up_other_inputs(tmp_path):
    simulate_first_table(tmp_path, plan(), range(10))
    with pytest.raises(simjury.SimjuryError, match=r"'cheap-wide', the inputs or outputs changed.*add `reuse="):
        simulate_first_table(tmp_path, plan(outputs=CURVE), [])
    for other in (plan(outputs={"more": {}}), plan(seed=1), plan(variants=[{}])):
        assert not other.can_reuse(stored_simulations(StudyStore(tmp_path)))
        with pytest.raises(simjury.SimjuryError, match=r"give a new `store=`$"):
            simulate_first_table(tmp_path, other, [])


def test_reused_rows_hide_no_broken_solver_and_old_failures_do_not_pass_for_one(tmp_path):
    old_failures = range(5, 15)
    simulate_first_table(tmp_path / "old", plan(), range(20), old_failures)
    old = stored_simulations(StudyStore(tmp_path / "old"))
    assert simulate_first_table(tmp_path / "new", plan(reuse=old), old_failures, old_failures).failed == 10
    with pytest.raises(simjury.SimjuryError, match="first 8 simulations of 'cheap-wide' all failed; row 20"):
        simulate_first_table(tmp_path / "new", plan(reuse=old), range(20, 28), range(20, 28))
    assert simulate_first_table(tmp_path / "new", plan(reuse=old), []).failed == 0


class ThreeFits(FitSequence):
    """A sequence with no simulations, whose recipe asks for three fits."""

    kind = Kind.CALIBRATION

    def facts(self):
        return {}

    def recipe(self, fit):
        for name in ("first", "second", "third"):
            fit(name, name)
        return simjury.load("load-depth")


@pytest.mark.parametrize(("damaged", "again"), [("second", ["second", "third"]), ("inverse", [])])
@pytest.mark.filterwarnings("ignore:.*trained again")
def test_a_damaged_fit_is_made_again_with_those_that_may_rest_on_it(tmp_path, damaged, again):
    def finish():
        fits = []
        run_fits(tmp_path, ThreeFits(), lambda name: fits.append(name) or random_surrogate())
        return fits

    finish()
    (tmp_path / read_marker(tmp_path).models[damaged]).write_bytes(b"PK")
    assert not StudyStore(tmp_path).has_finished(ThreeFits())
    if damaged == "inverse":
        with pytest.raises(simjury.SimjuryError, match=r"repeat the .* trains the model again"):
            simjury.load(tmp_path)
    assert finish() == again
    assert StudyStore(tmp_path).has_finished(ThreeFits())
