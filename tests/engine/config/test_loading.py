import pytest
from commands import CONFIG, write_problem

from simjury import SimjuryError
from simjury.engine.bundled import bundled_configs
from simjury.engine.config.loading import load_config
from simjury.engine.execute.sandbox import Sandbox


def load_problem(source, overrides=()):
    config = load_config(source, overrides)
    return config.problem.find()(config.problem.settings, config.inputs, config.outputs)


@pytest.mark.parametrize("name", sorted(bundled_configs()))
def test_bundled_configs_suit_their_problem(name):
    for config in load_config(name).levels.values():
        problem = config.problem.find()(config.problem.settings, config.inputs, config.outputs)
        assert config.inputs.keys().isdisjoint(problem.solver.fixed)
        for side in ("min", "max"):
            problem.check({key: getattr(bounds, side) for key, bounds in config.inputs.items()})


def test_overrides_are_toml_values_or_bare_words():
    config = load_config("pentagon", ["problem.loading=strip", "inputs.a_b.max = 0.7", "committee.hidden=[8,4]"])
    assert (config.problem.settings["loading"], config.inputs["a_b"].max) == ("strip", 0.7)
    assert config.committee.hidden == (8, 4)
    assert load_config("pentagon", {"campaign.seed": 3}).campaign.seed == 3


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("campain.seed=1", "campain: unknown key; did you mean 'campaign'"),
        ("campaign.tolerence=0.1", "campaign.tolerence: unknown key; did you mean 'tolerance'"),
        ("problem.loding=strip", "problem.loding: unknown key; did you mean 'loading'"),
        ("problem.loading=tip", "problem.loading should be 'indenter' or 'strip'"),
        ("problem.name=cantilver", "did you mean 'cantilever'"),
        ("inputs.a_b.min=0.9", "inputs.a_b: the range is reversed"),
        ("inputs.a_b.max=inf", "must be finite"),
        ("inputs.a_b.mx=1", "did you mean 'max'"),
        ("inputs.nu={min=0.1,max=0.2}", "problem.nu is an input too"),
        ("inputs.depth={min=1}", "inputs.depth.max is missing"),
        ("outputs.K={}", "outputs.K: the cantilever has no such quantity"),
        ("outputs.status={}", "simjury uses this name"),
        ("outputs.a/b={}", "must be a letter"),
        ("campaign.tolerance=5", "0.01 is 1%"),
        ("campaign.budget=true", "campaign.budget should be a valid integer"),
        ("campaign.budget=3", "budget must lie between"),
        ("campaign.seed.x=1", "'seed' is not a table"),
        ("problem.timout=5", "problem.timout: unknown key; did you mean 'timeout'"),
        ("problem.timeout=0", "timeout must be above 0"),
        ("problem.timeout=nan", "problem.timeout must be above 0 and at most 2,000,000, not nan"),
        ("problem.timeout=inf", "problem.timeout must be above 0 and at most 2,000,000, not inf"),
        ("campaign.seed=9223372036854775808", "campaign.seed must lie between 0 and"),
        ("problem.retry_on=(", "not a regular expression"),
        ("problem.python=a.py:f", "needs one of"),
        ("campaign", "key=value"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_key(override, message):
    with pytest.raises(SimjuryError) as error:
        load_problem("pentagon", [override])
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_a_python_file_is_relative_to_a_config_saved_on_windows(tmp_path):
    path = write_problem(tmp_path, "def simulate(x1, x2): return {'y': x1 + x2}")
    path.write_bytes(CONFIG.replace("\n", "\r\n").encode("utf-8-sig"))
    with Sandbox(load_config(path).freeze()) as sandbox:
        assert sandbox.simulate({"x1": 1, "x2": 2}).outputs == {"y": 3}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def simulat(x1, x2): ...", "did you mean 'simulat'"),
        ("def simulate(x1): ...", "does not take x1, x2"),
        ("import no_such_module", r"No module named 'no_such_module' \(model.py, line 1\)"),
        ("def simulate(:", "SyntaxError"),
    ],
)
def test_a_broken_python_file_is_explained(tmp_path, source, message):
    with pytest.raises(SimjuryError, match=message):
        Sandbox(load_config(write_problem(tmp_path, source)).freeze()).start()
