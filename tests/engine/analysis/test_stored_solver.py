import numpy as np
import pytest
from campaigns import writing
from transfers import calls, dear, write_dear

import simjury
from simjury.engine.analysis.stored_solver import StoredSolver
from simjury.engine.config.loading import load_config
from simjury.engine.errors import SimjuryError
from simjury.engine.space.design import grid
from simjury.engine.study.level import Level
from simjury.engine.study.sources import read_reuse

CORNERS, FINER = grid([1, 1, 1]) * [1, 2, 1], grid([2, 2, 2]) * [1, 2, 1]


def results(folder, points, store="store", overrides=(), workers=1, **options):
    with StoredSolver(
        load_config(folder / "config.toml", overrides), folder / store, workers=workers, **options
    ) as stored_solver:
        return stored_solver.results(points)[:, 0]


@pytest.mark.slow
def test_each_point_is_simulated_once_whatever_the_grid_the_seed_or_the_workers(tmp_path):
    write_dear(tmp_path)
    results(tmp_path, np.vstack([CORNERS, CORNERS]))
    y = results(tmp_path, FINER, overrides=["campaign.seed=1"], workers=2, budget=19, say=(said := []).append)
    assert y == pytest.approx(dear(*FINER.T))
    assert said == ["27 points, 19 to simulate"]
    assert len(calls(tmp_path)) == len(set(calls(tmp_path))) == 27
    assert (simjury.status(tmp_path / "store").state, len(simjury.open_store(tmp_path / "store").row)) == (
        "complete",
        27,
    )


def test_the_budget_covers_all_batches_and_refuses_before_any_of_one_is_run(tmp_path):
    with StoredSolver(load_config(write_dear(tmp_path)), tmp_path / "store", budget=26, workers=1) as stored_solver:
        stored_solver.results(CORNERS)
        with pytest.raises(SimjuryError, match="up to 27 new simulations, and the budget is 26"):
            stored_solver.results(FINER)
    assert len(calls(tmp_path)) == 8


@pytest.mark.slow
def test_a_solver_that_always_fails_is_stopped_early_and_may_be_mended(tmp_path):
    write_dear(tmp_path, before="time.sleep(0.02); 1 / 0")
    with pytest.raises(SimjuryError, match=r"simulations all failed; at a = .*ZeroDivisionError"):
        results(tmp_path, grid([4, 4, 4]))
    assert len(calls(tmp_path)) < 125
    write_dear(tmp_path)
    assert results(tmp_path, CORNERS) == pytest.approx(dear(*CORNERS.T))


def test_quick_failures_do_not_outrun_a_slow_success(tmp_path):
    claim = f"os.mkdir({str(tmp_path / 'first')!r})"  # it fails for every call but one
    wait = "\n    while len(open(log.name).readlines()) < 27: time.sleep(0.01)"
    write_dear(tmp_path, before=claim + wait)
    assert np.isfinite(results(tmp_path, FINER, workers=2)).sum() == 1


@pytest.mark.slow
def test_a_failure_is_kept_but_a_timeout_is_run_again_under_a_longer_limit(tmp_path):
    slow = f"a + b + c or os.path.exists({str(tmp_path / 'quick')!r}) or time.sleep(60)"
    write_dear(tmp_path, before=f"{slow}; 1 / (4 - a - b - c)")
    assert np.isnan(results(tmp_path, CORNERS[[0, 1, 7]], overrides=["problem.timeout=1"])).tolist() == [1, 0, 1]
    (tmp_path / "quick").touch()
    assert np.isnan(results(tmp_path, CORNERS[[0, 1, 7]], budget=1)).tolist() == [0, 0, 1]


def test_results_of_other_physics_are_refused_and_kept(tmp_path):
    write_dear(tmp_path)
    results(tmp_path, CORNERS)
    write_dear(tmp_path, alpha="0.4")
    with pytest.raises(SimjuryError, match=r"another problem \(model.py, line 8, was 'alpha = 0.3'"):
        results(tmp_path, CORNERS)
    assert simjury.status(tmp_path / "store").simulations == 8


@pytest.mark.slow
def test_another_box_needs_a_new_store_and_reuses_the_old_one_as_a_campaign_can(tmp_path):
    config, wider = load_config(write_dear(tmp_path)), ["inputs.a.max=2"]
    results(tmp_path, CORNERS)
    with pytest.raises(SimjuryError, match=r"inputs\.a\.max was 1\.0, now 2.*`reuse="):
        results(tmp_path, CORNERS, overrides=wider)
    assert results(tmp_path, FINER, "new", wider, reuse=tmp_path / "store") == pytest.approx(dear(*FINER.T))
    with StoredSolver(load_config(config.path, wider), tmp_path / "new") as stored_solver:
        assert not len(stored_solver.missing(FINER)) and len(calls(tmp_path)) == 27
    assert len(read_reuse(tmp_path / "new", [Level(stored_solver.config, stored_solver.problem)])[0].x) == 27


def test_a_campaigns_store_is_not_written_to(tmp_path):
    config = load_config(write_dear(tmp_path), {"fidelities": {}})
    with writing(tmp_path / "store", config, config.freeze()) as (_, commit):
        commit()
    before = (tmp_path / "store" / "zarr.json").read_bytes()
    with pytest.raises(SimjuryError, match=r"holds a campaign; give a new `store=`.*holds no results"):
        results(tmp_path, CORNERS)
    assert (tmp_path / "store" / "zarr.json").read_bytes() == before


@pytest.mark.slow
def test_a_campaign_does_not_take_over_an_analysis(tmp_path):
    config = load_config(write_dear(tmp_path), {"fidelities": {}})
    results(tmp_path, CORNERS)
    with pytest.raises(SimjuryError, match="holds an analysis; give a new `store=`, and add `reuse="):
        simjury.run(config.path, tmp_path / "store", set={"fidelities": {}})
    assert len(results(tmp_path, CORNERS, budget=0)) == len(CORNERS)


@pytest.mark.slow
def test_reused_results_do_not_hide_a_solver_that_only_fails(tmp_path):
    write_dear(tmp_path, before=f"time.sleep(0.02); assert not os.path.exists({str(tmp_path / 'broken')!r})")
    results(tmp_path, CORNERS, "old")
    (tmp_path / "broken").touch()
    with pytest.raises(SimjuryError, match="the first 8 simulations all failed"):
        results(tmp_path, grid([4, 4, 4]) * [1, 2, 1], reuse=tmp_path / "old")
    assert len(calls(tmp_path)) < 125
    (tmp_path / "broken").unlink()
    assert results(tmp_path, FINER, reuse=tmp_path / "old") == pytest.approx(dear(*FINER.T))


@pytest.mark.slow
def test_points_that_failed_in_the_reused_store_too_do_not_stop_an_analysis(tmp_path):
    write_dear(tmp_path, before="1 / (1 - a)")
    first = results(tmp_path, FINER, "old")
    assert np.isnan(first).sum() == 9
    np.testing.assert_equal(results(tmp_path, FINER, reuse=tmp_path / "old"), first)
