import json
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from campaigns import (
    assert_same_outcome,
    finish,
    make_campaign,
    make_config,
    make_problem,
    nearly_flat,
    run_in_store,
    steps,
    writing,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import simjury
from simjury import SimjuryError, State
from simjury.engine.problem import Result
from simjury.engine.space.variables import Input
from simjury.engine.store.lease import Lease
from simjury.engine.store.marker import has_marker, read_marker
from simjury.engine.study.store import StudyStore


class Killed(BaseException):
    pass


@pytest.mark.slow
@settings(max_examples=12)
@given(writes=st.lists(st.integers(0, 90), min_size=1, max_size=3))
def test_death_before_any_file_is_written_loses_nothing_and_changes_nothing(tmp_path_factory, writes):
    root, config = tmp_path_factory.mktemp("store"), make_config(budget=60)
    real = Lease.write
    stored, simulated = set(), []

    def simulate(x1, x2):
        assert (x1, x2) not in stored
        simulated.append((x1, x2))
        return nearly_flat(x1, x2)

    for allowed in writes:
        remaining = iter(range(allowed))

        def write(lease, path, content, remaining=remaining):
            if next(remaining, None) is None:
                raise Killed
            real(lease, path, content)

        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            patch.setattr(Lease, "write", write)
            run_in_store(root, config, simulate=simulate)
        if has_marker(root) and read_marker(root).tables:
            table = simjury.open_store(root)
            now = set(zip(table.x1.values, table.x2.values, strict=True))
            assert stored <= now
            assert len(now) == simjury.status(root).simulations
            assert np.isfinite(table.y).all()
            stored = now
    assert_same_outcome(run_in_store(root, config, simulate=simulate), finish(make_campaign(config)))


def test_a_finished_campaign_can_be_given_more_budget(tmp_path):
    first = run_in_store(tmp_path, make_config(budget=40, tolerance=1e-6))
    assert simjury.status(tmp_path).state == State.BUDGET_SPENT
    with pytest.warns(RuntimeWarning, match="has not converged"):
        simjury.load(tmp_path)
    second = run_in_store(tmp_path, make_config(budget=120, tolerance=0.01))
    assert simjury.status(tmp_path).state == State.CONVERGED
    np.testing.assert_equal(second.table.columns["y"][:40], first.table.columns["y"])
    assert len(list((tmp_path / "models").iterdir())) == 1


@pytest.mark.slow
def test_a_claim_under_an_old_floor_does_not_count(tmp_path):
    first = run_in_store(tmp_path, make_config(floor=1000.0, tolerance=1e-4, budget=120))
    second = run_in_store(tmp_path, make_config(tolerance=1e-4, budget=120))
    assert (first.status.state, second.status.state) == (State.CONVERGED, State.BUDGET_SPENT)


def test_the_suggested_floor_resumes_a_campaign_that_crossed_zero(tmp_path):
    options = {"simulate": lambda x1, x2: Result({"y": x1 - 0.4})}
    with pytest.raises(SimjuryError):
        run_in_store(tmp_path, make_config(tolerance=0.01), **options)
    status = simjury.status(tmp_path)
    assert (status.state, status.simulations >= 16, "floor" in status.message) == (State.FAILED, True, True)
    assert run_in_store(tmp_path, make_config(floor=0.06, tolerance=0.01), **options).status.state == State.CONVERGED


@pytest.mark.slow
def test_a_solver_that_never_worked_can_be_mended_in_the_same_store(tmp_path):
    with pytest.raises(SimjuryError):
        run_in_store(tmp_path, make_config(), simulate=lambda **_: Result({}, failure="typo"))
    run_in_store(tmp_path, make_config(budget=40), make_problem(make_config(), "v2"))
    assert simjury.open_store(tmp_path).status.values.tolist() == ["ok"] * 40


@pytest.mark.slow
def test_other_physics_or_ranges_are_refused_with_the_difference_and_the_store_is_untouched(tmp_path):
    config = make_config(budget=40)
    run_in_store(tmp_path, config, make_problem(config, model="import a\nk = 1"))
    before = (tmp_path / "zarr.json").read_bytes()
    wider = replace(config, inputs={**config.inputs, "x1": Input(0, 2)})
    for changed, version, model, message in (
        (config, "v2", "import a\nk = 1", "version was v1, now v2.*`import_="),
        (config, "v1", "import a\nk = 2", r"model\.py, line 2, was 'k = 1', now 'k = 2'.*`import_="),
        (wider, "v1", "import a\nk = 1", r"inputs\.x1\.max was 1, now 2.*`reuse="),
    ):
        with pytest.raises(SimjuryError, match=message):
            run_in_store(tmp_path, changed, make_problem(changed, version, model=model))
    assert (tmp_path / "zarr.json").read_bytes() == before


def test_a_converged_campaign_can_be_tightened(tmp_path):
    first = run_in_store(tmp_path, make_config(tolerance=0.5)).status
    second = run_in_store(tmp_path, make_config(tolerance=0.98 * first.claimed_error)).status
    assert second.simulations > first.simulations
    assert (second.state == State.CONVERGED) == (second.claimed_error <= second.tolerance)


@pytest.mark.slow
def test_raising_the_timeout_runs_again_what_timed_out_and_only_that(tmp_path):
    def run(timeout):
        def simulate(x1, x2):
            calls.append(x1)
            if x1 < 0.1:
                return Result({}, 1.0, "diverged")
            return Result({}, timeout, "timed out", timed_out=True) if 10 * x1 > timeout else nearly_flat(x1, x2)

        calls = []
        status = run_in_store(tmp_path, make_config(timeout=timeout, tolerance=0.01), simulate=simulate).status
        return status, simjury.open_store(tmp_path), calls

    first, before, _ = run(7)
    assert not run(7)[2] and not run(6)[2]
    second, after, calls = run(20)
    again = before.x1.values[before.status.values == "timeout"].tolist()
    assert again and calls[: len(again)] == again
    assert len(calls) == len(again) + second.simulations - first.simulations
    assert set(after.status.values) == {"ok", "failed"}
    assert second.state == State.CONVERGED and second.excluded < 0.2 < first.excluded


def test_the_store_records_its_config_and_library_versions(tmp_path):
    run_in_store(tmp_path, make_config(budget=40))
    table = simjury.open_store(tmp_path)
    assert set(table) == {
        "x1",
        "x2",
        "y",
        "status",
        "seconds",
        "started",
        "worker",
        "failure",
        "log",
        "round",
        "origin",
    }
    assert table.x2.units == "mm"
    assert (table.attrs["format"], table.attrs["solver_version"]) == (2, "v1")
    assert table.attrs["config"]["campaign"]["budget"] == 40
    assert table.attrs["versions"][0]["numpy"] == np.__version__


@pytest.mark.slow
@settings(max_examples=6)
@given(budget=st.integers(10, 60), order=st.sampled_from(["repeatable", "arrival"]), stop=st.integers(1, 12))
def test_a_record_comes_back_from_its_json_as_it_was(tmp_path_factory, budget, order, stop):
    root = tmp_path_factory.mktemp("store")
    with writing(root, make_config(budget=budget, order=order)) as (campaign, commit):
        list(islice(steps(campaign), stop))
        commit()
    store = StudyStore(root)
    assert store.record.levels == {"": campaign.state()}
    assert json.loads(json.dumps(store.record.to_json())) == store.marker.record


def test_a_damaged_record_is_named_and_the_store_is_left_alone(tmp_path):
    run_in_store(tmp_path, make_config(budget=20))
    damaged = (tmp_path / "zarr.json").read_text().replace('"checkpoint"', '"check"')
    (tmp_path / "zarr.json").write_text(damaged)
    with pytest.raises(SimjuryError, match="has a damaged record"):
        run_in_store(tmp_path, make_config(budget=20))
    assert (tmp_path / "zarr.json").read_text() == damaged


def test_failures_alone_are_kept_for_the_same_solver_and_dropped_for_a_mended_one(tmp_path):
    config = make_config(budget=20)
    with writing(tmp_path, config) as (campaign, commit):
        campaign.ask()
        campaign.tell({0: Result({}, failure="typo")})
        commit()
    with writing(tmp_path, config) as (campaign, _):
        assert campaign.status.failed == 1
    assert run_in_store(tmp_path, config, make_problem(config, "v2")).status.failed == 0
