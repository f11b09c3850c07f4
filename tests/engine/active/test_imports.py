from dataclasses import replace

import numpy as np
import pytest
from campaigns import finish, fit_planes, make_campaign, make_config, make_problem, nearly_flat, run_in_store

import simjury
from simjury import SimjuryError, State
from simjury.engine.problem import Result
from simjury.engine.space.variables import Input, Output
from simjury.engine.study.imported import ImportedResults
from simjury.engine.study.level import Level
from simjury.engine.study.sources import read_import, read_reuse

CONFIG = make_config(tolerance=0.01, budget=200)
X = np.random.default_rng(0).uniform([0, 0.1], [1, 10], (100, 2))
Y = nearly_flat(*X.T).outputs["y"][:, None]


def test_imported_results_train_the_model_after_spot_checks_and_never_check_it():
    campaign, fits = make_campaign(CONFIG), []
    campaign.imports.adopt(ImportedResults(X, Y.round(3)), campaign.checkpoint)
    finish(campaign, fit=lambda stage: fits.append(stage) or fit_planes(stage))
    origins, points = campaign.table.columns["origin"], campaign.table.matrix(CONFIG.inputs)
    repeats = (points[:, None] == X).all(axis=2).any(axis=1)
    assert campaign.status.state == State.CONVERGED
    assert (origins == "spot-check").tolist() == repeats.tolist() and repeats.sum() == 5
    assert {*map(tuple, X)} <= {*map(tuple, fits[0].x)} and len(fits[0].x) == 108
    assert not repeats[list(campaign.checkpoint.checked)].any()
    assert len(campaign.checkpoint.checked) == campaign.model.claim.checks >= campaign.settings.checks


def test_results_of_another_solver_are_rejected_and_the_campaign_can_go_on(tmp_path):
    for _ in range(2):
        with pytest.raises(SimjuryError, match=r"do not match this solver.*x1 = .* they give y = "):
            run_in_store(tmp_path, CONFIG, imported=[ImportedResults(X, 1.02 * Y)])
    assert set(simjury.open_store(tmp_path, "imported").status.values) == {"rejected"}
    without = run_in_store(tmp_path, CONFIG)
    assert (without.status.state, without.status.imported) == (State.CONVERGED, 0)
    assert run_in_store(tmp_path, CONFIG, imported=[ImportedResults(X, Y)]).status.imported == 95


def test_the_same_import_again_changes_nothing(tmp_path):
    first, again = (run_in_store(tmp_path, CONFIG, imported=[ImportedResults(X, Y)]).status for _ in range(2))
    assert first == again == simjury.status(tmp_path)
    assert first.imported == 100


def test_a_spreadsheets_rows_that_do_not_apply_are_counted_and_left_out(tmp_path):
    (tmp_path / "old.csv").write_text(
        "Runs of May\n\nX1;x2 (mm);Y;nu\n0,5;1;10,5;0,3\n2;1;12;0,3\n0,7;1;;0,3\n0;1;9;0,2\n0;2;NaN;0,3\n"
    )
    problem = make_problem(CONFIG, fixed={"nu": 0.3})
    with pytest.warns(UserWarning, match=r"4 of 5 rows are left out \(2 lie outside.*2 have an empty"):
        existing = read_import(tmp_path / "old.csv", Level(CONFIG, problem))
    assert (existing.x.tolist(), existing.y.tolist(), existing.trusted) == ([[0.5, 1]], [[10.5]], False)
    with pytest.raises(SimjuryError, match="row 2: y = 'ten' is not"):
        read_import({"x1": 0, "x2": 1, "y": ["1", "ten"]}, Level(CONFIG, problem))
    with pytest.raises(SimjuryError, match="no column 'y'"):
        read_import({"x1": 0, "x2": 1}, Level(CONFIG, problem))


@pytest.mark.slow
def test_a_new_box_reuses_the_results_inside_it_but_new_physics_does_not(tmp_path):
    old = run_in_store(tmp_path / "old", CONFIG, make_problem(CONFIG, model="k = 1")).table
    narrower = replace(CONFIG, inputs={**CONFIG.inputs, "x1": Input(0, 0.5)})
    problem = make_problem(narrower, model="k = 1")
    with pytest.warns(UserWarning, match="left out"):
        existing = read_reuse(tmp_path / "old", [Level(narrower, problem)])
    new = run_in_store(tmp_path / "new", narrower, problem, imported=existing)
    assert new.status.imported == np.sum(old.columns["x1"] <= 0.5) > 0
    assert new.status.state == State.CONVERGED and "spot-check" not in new.table.columns["origin"]
    with pytest.raises(SimjuryError, match=r"was 'k = 1', now 'k = 2'.*`import_="):
        read_reuse(tmp_path / "old", [Level(CONFIG, make_problem(CONFIG, model="k = 2"))])
    assert not read_import(tmp_path / "old", Level(CONFIG, make_problem(CONFIG, model="k = 2"))).trusted


def only_at_imported_points(x1, x2):
    return nearly_flat(x1, x2) if x1 in X else Result({}, failure="typo")


@pytest.mark.slow
@pytest.mark.parametrize("trusted", [False, True], ids=["import", "reuse"])
def test_existing_results_and_their_spot_checks_do_not_hide_a_solver_that_only_fails(tmp_path, trusted):
    existing = [ImportedResults(X, Y, trusted)]
    with pytest.raises(SimjuryError, match=r"the first 8 simulations all failed; row \d: typo"):
        run_in_store(tmp_path, CONFIG, imported=existing, simulate=only_at_imported_points)
    assert simjury.status(tmp_path).simulations < 20
    mended = run_in_store(tmp_path, CONFIG, make_problem(CONFIG, "v2"), existing).status
    assert (mended.state, mended.failed, mended.imported) == (State.CONVERGED, 0, 100)


@pytest.mark.slow
def test_with_existing_results_too_a_solver_that_fails_on_every_face_is_not_taken_for_broken():
    def simulate(x1, x2):
        return nearly_flat(x1, x2) if 0.15 <= x1 <= 0.85 and 0.199 <= x2 <= 5.02 else Result({}, failure="edge")

    for seed in range(5):
        config = make_config(budget=60, seed=seed)
        old = finish(make_campaign(config), simulate=simulate).table
        campaign = make_campaign(config)
        campaign.imports.adopt(
            ImportedResults(old.matrix(config.inputs)[old.ok], old.matrix(config.outputs)[old.ok], trusted=True),
            campaign.checkpoint,
        )
        assert finish(campaign, simulate=simulate).model


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "model", "advice"),
    [
        ({"outputs": {"y": Output(), "z": Output()}}, "k = 1", "starts from nothing, since .* has no 'z'$"),
        ({"outputs": {"y": Output(), "z": Output()}}, "k = 2", "starts from nothing, since .* has no 'z'$"),
        ({"inputs": {**CONFIG.inputs, "x3": Input(0, 1)}}, "k = 1", "starts from nothing, since .* has no 'x3'$"),
        ({"inputs": {**CONFIG.inputs, "x1": Input(2, 3)}}, "k = 1", "starts from nothing, since .* no row that"),
        ({"outputs": {"y": Output(), "z": Output(shape=(2,))}}, "k = 1", "add `reuse="),
        ({"inputs": {"x1": Input(0, 1)}}, "k = 1", "add `import_="),
    ],
)
def test_a_refusal_advises_only_an_option_that_is_then_accepted(old_store, changes, model, advice):
    config = replace(CONFIG, **changes)
    problem = make_problem(config, model=model)
    with pytest.raises(SimjuryError, match=advice) as refusal:
        run_in_store(old_store, config, problem)
    if "`reuse=" in str(refusal.value):
        assert read_reuse(old_store, [Level(config, problem)])
        return
    with pytest.raises(SimjuryError) as second:
        read_reuse(old_store, [Level(config, problem)])
    assert ("`import_=" in str(second.value)) == ("`import_=" in str(refusal.value))
    if "`import_=" in str(refusal.value):
        assert len(read_import(old_store, Level(config, problem)).x)


@pytest.fixture(scope="module")
def old_store(tmp_path_factory):
    root = tmp_path_factory.mktemp("old")
    run_in_store(root, make_config(budget=20), make_problem(CONFIG, model="k = 1"))
    return root
