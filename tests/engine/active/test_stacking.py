import numpy as np
import pytest
from campaigns import INPUTS
from commands import CONFIG

from simjury.engine.active.stacking import check_features
from simjury.engine.config.loading import load_config
from simjury.engine.errors import SimjuryError
from simjury.engine.models.learner import TrainingSet, load_learner
from simjury.engine.models.settings import CommitteeSettings
from simjury.engine.space.design import scatter

LOW_FIDELITY = "[fidelities.coarse]\nproblem.python = 'model.py:coarse'\n"


def load(folder, text, overrides=()):
    (folder / "config.toml").write_text(CONFIG + text)
    config = load_config(folder / "config.toml", overrides)
    for name, fidelity in config.fidelities.items():
        check_features(name, fidelity, config.inputs, {"nu": 0.3})
    return config


def test_a_fidelity_needs_only_what_differs(tmp_path):
    text = "[fidelities.coarse]\nproblem.timeout = 5\n"
    config = load(tmp_path, text, {"campaign.seed": 7, "fidelities.coarse.campaign.budget": 900})
    (fidelity,) = config.fidelities.values()
    cheap = fidelity.config
    assert (cheap.problem.settings, cheap.problem.run.timeout) == (config.problem.settings, 5)
    assert (cheap.inputs, cheap.outputs) == (INPUTS, config.outputs)
    assert (cheap.campaign.seed, cheap.campaign.budget, cheap.campaign.tolerance) == (7, 900, 0.0025)
    assert [feature.output for feature in fidelity.features.values()] == ["y"]
    assert config.problem.run.timeout is None


def test_another_config_is_found_beside_this_one_and_keeps_its_own_folder(tmp_path):
    (tmp_path / "cheap").mkdir()
    (tmp_path / "cheap" / "c.toml").write_text(CONFIG)
    config = load(tmp_path, "[fidelities.coarse]\nconfig = 'cheap/c.toml'\ninputs.x1.max = 2.0\n")
    cheap = config.fidelities["coarse"].config
    assert (cheap.path.parent.name, cheap.inputs["x1"].min, cheap.inputs["x1"].max) == ("cheap", 0, 2)


def test_a_changed_setting_chooses_the_cheap_configs_inputs():
    config = load_config("vickers", ["problem.law=ludwik", "fidelities.cone={config='cone', problem.law='ludwik'}"])
    assert "K_MPa" in config.inputs
    assert config.fidelities["cone"].config.inputs == config.inputs


@pytest.mark.parametrize("theta", [45, 60, 90])
def test_the_bundled_plane_model_covers_both_rectangles(theta):
    config = load_config("pentagon-stacked")
    check_features("plane", config.fidelities["plane"], config.inputs, {"theta_deg": theta})
    with pytest.raises(SimjuryError, match="widen"):
        check_features("plane", config.fidelities["plane"], config.inputs, {"theta_deg": 44})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[fidelities]]\nname = 'coarse'", r"must be a table, \[fidelities.NAME\]"),
        ("[fidelities]\npython = 'model.py:coarse'", r"write \[fidelities.NAME\]"),
        ("[fidelities.'../up']\nproblem.timeout = 1", "with up to 32 of a-z"),
        ("[fidelities.coarse]", "give the cheaper `problem`"),
        ("[fidelities.coarse]\nconfig = 'config.toml'", "has fidelities of its own"),
        ("".join(LOW_FIDELITY.replace("coarse]", f"{n}]") for n in range(5)), "may list 4"),
        (LOW_FIDELITY + "campain.budget = 9", "under fidelities.coarse: campain: unknown key; did you mean 'campaign'"),
        (LOW_FIDELITY + "campaign.budget = 1", "under fidelities.coarse: campaign.budget must"),
        (LOW_FIDELITY + "features.f.output = 'yy'", "no 'yy'; did you mean 'y'"),
        (LOW_FIDELITY + "features.f = { output = 'y', at.x3 = 1 }", "at.x3: this fidelity has no such input"),
        (
            LOW_FIDELITY + "features.f = { output = 'y', at.x1 = '2 * x1' }",
            "x1 from 0 to 2, but this fidelity covers 0 to 1",
        ),
        (LOW_FIDELITY + "features.f = { output = 'y', times = '1 / x1' }", "no finite value"),
        (LOW_FIDELITY + "features.f = { output = 'y', times = 'x1^2' }", r"features.f: cannot calculate 'x1 \^ 2'"),
        (LOW_FIDELITY + "inputs.t = { min = 0, max = 1 }", "no input 't'; give its formula"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(SimjuryError, match=cause):
        load(tmp_path, text)


@pytest.mark.slow
def test_a_related_feature_helps_a_lot_and_an_unrelated_one_hurts_little():
    def rough(u):
        return np.sin(9 * u[:, :1]) * np.cos(7 * u[:, 1:])

    def worst(function, feature):
        extend = feature and (lambda u: np.c_[u, (1 + feature(u)) / 2])
        x, fresh = scatter(2, 24, 0), scatter(2, 1000, 1)
        rows = TrainingSet(x, function(x), np.zeros(1), extend=extend)
        committee = load_learner(CommitteeSettings("networks", members=4)).train(rows, seed=0, threads=1)
        fresh_inputs = extend(fresh) if extend else fresh
        members = committee.ensemble().members(fresh_inputs)[:, 0]
        spread = np.abs(members / members.mean(axis=0) - 1).max(axis=0)
        np.testing.assert_allclose(committee.disagreement(fresh_inputs)[:, 0], spread, atol=1e-9)
        return np.abs(committee.ensemble().mean(fresh_inputs) / function(fresh) - 1).max()

    def related(u):
        return np.exp(rough(u)) * (2 + u[:, :1])

    def smooth(u):
        return 2 + np.sin(2 * u[:, :1]) * u[:, 1:]

    assert worst(related, rough) < worst(related, None) / 20
    assert worst(smooth, rough) < 0.02
